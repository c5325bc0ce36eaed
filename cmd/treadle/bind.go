package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/bind"
)

func init() {
	var o bind.Options
	cmd := &cobra.Command{
		Use:   "bind FILE",
		Short: "Write Go wrappers for C functions, by name, pattern or prototype",
		Long: `Bind reads FILE and writes FILE.go, with a cgo shim and typed Go wrappers for
each C function that FILE lists. A line gives names, patterns or a prototype,
after the words that choose the wrappers:

  cgo       Name(...), an ordinary call, safe for any function
  leaf      Name(...), for short functions that never block or call back
  batch     AddName(batch, ...), for many calls in one crossing
  offload   OffloadName(ctx, workers, ...), for functions that block
  errno(V)  also return errno as an error, when the result is V

"const" lines take constants and enums, and "error" lines turn return codes into
errors. A prototype can say what a header cannot: "T name[n]" makes a slice whose
length is parameter n, "out T *name" a result, "callback(data)" a Go function,
and "kept" an argument that C holds on to. The C compiler supplies every type,
and checks it against the headers again in each build.`,
		Example: `  # zlib.bind
  #cgo LDFLAGS: -lz
  #include <zlib.h>
  cgo *
  const Z_*
  cgo uLong crc32(uLong crc, const Bytef buf[len], uInt len);

  treadle bind zlib.bind           # or, in Go: //go:generate treadle bind zlib.bind
  treadle bind --check zlib.bind   # in CI: fail if zlib.bind.go is out of date`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(`bind takes one file of declarations; see "treadle bind --help"`)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Input, o.Stdout, o.Stderr = args[0], cmd.OutOrStdout(), cmd.ErrOrStderr()
			if o.Check && o.Output == "-" {
				return errors.New("--check needs an output file to compare with")
			}
			// The first signal lets bind remove its temporary files. A second one ends it.
			ctx, stop := untilEndSignal(cmd.Context())
			defer stop()
			context.AfterFunc(ctx, stop)
			err := bind.Run(ctx, o)
			if faults, ok := errors.AsType[bind.SourceError](err); ok {
				// Editors find file:line only at the start of a line.
				fmt.Fprintln(o.Stderr, faults)
				return exitCode(1)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.Output, "output", "o", "", "write to this `file`, or - for standard output (default FILE.go)")
	flags.StringVarP(&o.Package, "package", "p", "", "the Go package's `name` (default: that of the Go files beside the output)")
	flags.BoolVar(&o.Check, "check", false, "write nothing, and fail if the output is out of date")
	root.AddCommand(cmd)
}
