package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

const maxTryRounds = 1000

// tryAdvice builds the program that args name both ways, and runs them in turns.
func (f *doctorFlags) tryAdvice(cmd *cobra.Command, args []string, advice *doctor.Advice) error {
	if f.programErr != nil || f.cut != nil || f.signalled {
		return errors.New("--try needs a program that ends by itself, and succeeds")
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endSignals()...)
	defer signal.Stop(signals)
	cmd.PrintErrf("treadle: building both ways, and running each %d times\n", f.rounds+1)
	var runs [2]func() error
	for i, builder := range []instrument.Builder{{Stock: true}, {}} {
		program, err := buildUntilSignal(cmd.Context(), signals, builder, args)
		if err != nil {
			return fmt.Errorf("--try: %w", err)
		}
		defer program.Close()
		runs[i] = func() error { return runUnseen(cmd.Context(), program, signals) }
	}
	return advice.Try(f.rounds, runs[0], runs[1])
}

// runUnseen runs the program with the defaults of treadle build, and drops its output.
func runUnseen(ctx context.Context, program *instrument.Program, signals <-chan os.Signal) error {
	child := program.Command(ctx, instrument.DefaultEnv()...)
	child.Stdin = repeatableInput()
	signalled, err := outlive(child, signals)
	if signalled {
		return errors.New("--try was stopped by a signal")
	} else if err != nil {
		return fmt.Errorf("--try: the program ended with %w", err)
	}
	return nil
}

// repeatableInput returns standard input from its start if it is a file, and
// otherwise none, so that every run reads the same.
func repeatableInput() io.Reader {
	if _, err := os.Stdin.Seek(0, io.SeekStart); err != nil {
		return nil
	}
	return os.Stdin
}
