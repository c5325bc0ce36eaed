package main

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

const instrumentedFlags = "[--adapt] [--tune LIST]"

const instrumentedHelp = `The program gets a runtime that runs woken goroutines ahead of those that compute,
and is quicker with C calls, locked threads and cgo.Handle. Neither its module nor
the Go installation is changed. The first build recompiles the standard library.

  --adapt          add a counter to every channel, and a controller that moves the
                   program to the CPUs where it makes the most progress
  --tune LIST      build in a default for TREADLE_TUNE, which is read after it

The program reads these when it starts:

  TREADLE_TUNE     off, or a list such as -wake,-handoff, to switch off changes
                   to the runtime. They are wake, return, leaf, sleep, crowd,
                   trim, handoff and handle.
                   threads=N in the list starts N threads with the program
  TREADLE_ADAPT    with --adapt:
                   measure  try placements and keep those that win (the default)
                   vote     go to one CPU while most channels are busy
                   off      count, and move nothing
  TREADLE_REPORT   text or json, to standard error; text:FILE or json:FILE.
                   Gives what each change did; with --adapt, also the
                   controller's decisions and the hottest channels
  TREADLE_TRACE    a file for an execution trace of the whole run`

func init() {
	root.AddCommand(goLike(&cobra.Command{
		Use:   "build " + instrumentedFlags + " [--diff] [go build flags] [packages]",
		Short: "Build an unmodified program on a runtime that is quicker with threads and cgo",
		Long: "Build takes the arguments of \"go build\". With --diff it builds nothing, and\n" +
			"prints all its changes to the standard library as a patch.\n\n" + instrumentedHelp,
		Example: `  treadle build -o server ./cmd/server
  TREADLE_REPORT=text ./server
  treadle build --diff | less`,
	}, interruptible((*instrument.Builder).Build)))
}

// A goCommand does what one of the go command's verbs does, with the patch.
type goCommand func(context.Context, *instrument.Builder, []string) error

// interruptible returns a command that cleans up after itself if a signal ends it.
func interruptible(do func(*instrument.Builder, context.Context, ...string) error) goCommand {
	return func(ctx context.Context, b *instrument.Builder, args []string) error {
		ctx, stop := untilEndSignal(ctx)
		defer stop()
		return do(b, ctx, args...)
	}
}

func newBuilder() *instrument.Builder {
	return &instrument.Builder{Under: shim, Stdout: os.Stdout, Stderr: os.Stderr}
}

// goLike completes a command whose arguments are the go command's.
func goLike(cmd *cobra.Command, do goCommand) *cobra.Command {
	cmd.DisableFlagParsing, cmd.DisableFlagsInUseLine = true, true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && (args[0] == "-h" || args[0] == "-help" || args[0] == "--help") {
			return cmd.Help()
		}
		return quietly(do(cmd.Context(), newBuilder(), args))
	}
	return cmd
}

// quietly passes on the exit code of a command that has spoken for itself.
func quietly(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitCode(exit.ExitCode())
	}
	return err
}

// exited passes on the exit code of a program that had this process's input and output.
func exited(code int, err error) error {
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}
