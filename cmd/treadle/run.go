package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func init() {
	root.AddCommand(goLike(&cobra.Command{
		Use:   "run " + instrumentedFlags + " [go run flags] package [arguments]",
		Short: "Run an unmodified program on the runtime that build gives it",
		Long: "Run takes the arguments of \"go run\". Input, output, signals and the exit code\n" +
			"are the program's own.\n\n" + instrumentedHelp,
		Example: `  treadle run ./cmd/server -port 8080
  TREADLE_ADAPT=vote TREADLE_REPORT=text treadle run --adapt main.go`,
	}, runInstrumented))
}

func runInstrumented(ctx context.Context, b *instrument.Builder, args []string) error {
	ctx, stop := untilEndSignal(ctx)
	program, err := b.Program(ctx, args...)
	interrupted := context.Cause(ctx)
	stop() // From here on a signal has its usual effect.
	if err != nil {
		return err
	}
	if interrupted != nil {
		return errors.Join(interrupted, program.Close())
	}
	return exited(program.Exec())
}
