package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func init() {
	var adapt bool
	var tune []string
	cmd := &cobra.Command{
		Use:   "exec [--adapt] [--tune LIST] COMMAND [ARG]...",
		Short: "Run make, GoReleaser or a script so that its go commands build with Treadle",
		Long: `Exec runs a command with a "go" of its own first in PATH. There, go build, go test,
go install and go run are treadle's, and the other go commands are as usual.

A toolchain or target that Treadle cannot patch is an error. So is a build by a go
command that the tool starts by another path, such as /usr/local/go/bin/go.

Input, output, signals and the exit code are the command's own.`,
		Example: `  treadle exec make -j8 release
  treadle exec --tune threads=8 goreleaser release
  go version -m dist/server | grep treadle`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`exec needs a command to run, as in "treadle exec make"`)
			}
			return nil
		},
		Annotations:           map[string]string{flagsComeFirst: "yes"},
		DisableFlagsInUseLine: true,
		RunE: func(_ *cobra.Command, args []string) error {
			return exited(newBuilder().Exec(adapt, tune, args))
		},
	}
	cmd.Flags().BoolVar(&adapt, "adapt", false, "add the affinity controller to each program")
	cmd.Flags().StringArrayVar(&tune, "tune", nil, "build in this `LIST` as the default of TREADLE_TUNE")
	cmd.Flags().SetInterspersed(false)
	root.AddCommand(cmd)
}

// shim is that of the "treadle exec" under which this process runs, if any.
var shim *instrument.Shim

// beGo is the go command that "treadle exec" puts in PATH.
func beGo(ctx context.Context, args []string) error {
	if shim == nil {
		return errors.New(`this is treadle under the name "go", which works only through "treadle exec"`)
	}
	b := newBuilder()
	var do goCommand
	verb, rest := instrument.SplitGo(args)
	switch verb {
	case "build":
		do = interruptible((*instrument.Builder).Build)
	case "install":
		do = interruptible((*instrument.Builder).Install)
	case "test":
		do = interruptible((*instrument.Builder).Test)
	case "generate":
		do = interruptible((*instrument.Builder).Generate)
	case "run":
		do = runInstrumented
	case "tool":
		return quietly(exited(b.Tool(ctx, rest...)))
	default:
		return exited(instrument.Go(args...))
	}
	return quietly(do(ctx, b, rest))
}
