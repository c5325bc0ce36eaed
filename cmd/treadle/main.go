// Treadle measures and removes what Go programs lose to OS threads and cgo.
// Run "treadle help" for its subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/mainthread"
)

// root is the command itself. Each subcommand has a file, and adds itself.
var root = &cobra.Command{
	Use:   "treadle",
	Short: "Measure and remove what Go programs lose to OS threads and cgo",
	Example: `  treadle bench                    what Treadle gains on this machine
  treadle doctor run ./cmd/server  what a program loses to threads and cgo
  treadle topo                     the machine's cores and caches`,
	Version:       fmt.Sprintf("%s %s %s/%s", instrument.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH),
	SilenceErrors: true,
	SilenceUsage:  true,
}

// exitCode is an error that ends the command with that code and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	if len(os.Args) > 1 && os.Args[1] == instrument.GuardArg {
		os.Exit(report(instrument.ServeGuard(os.Stdin, os.Stdout)))
	}
	if shim = instrument.LeaveShim(); instrument.IsShim() {
		os.Exit(report(beGo(context.Background(), os.Args[1:])))
	}
	serveGoVet()

	// The benchmarks need the main thread served.
	var code int
	mainthread.Init(func() { code = execute(os.Args[1:]) })
	os.Exit(code)
}

func execute(args []string) int {
	measure.Serve()
	refuseTypos(root)
	root.SetArgs(withTwoDashes(root, args))
	return report(root.Execute())
}

// report prints an error that has a message, and returns the exit code.
func report(err error) int {
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "treadle:", err)
		return 1
	}
	return 0
}
