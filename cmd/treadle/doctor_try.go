package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

const maxTryRounds = 1000

// tryBuilds builds the program that args name in each way that may help, and runs them in turns.
func (f *doctorFlags) tryBuilds(cmd *cobra.Command, args []string, r *doctor.Report) error {
	if f.programErr != nil || f.cut != nil || f.signalled {
		return errors.New("--try needs a program that ends by itself, and succeeds")
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endSignals()...)
	defer signal.Stop(signals)
	variants := r.Variants()
	if runtime.GOOS != "linux" { // The controller moves nothing there.
		variants = slices.DeleteFunc(variants, func(v doctor.Variant) bool { return v == doctor.Adapt })
	}
	cmd.PrintErrf("treadle: building %d variants, and running each %d times\n", len(variants), f.rounds+1)
	programs := map[doctor.Variant]*instrument.Program{}
	for _, v := range variants {
		builder := instrument.Builder{Stock: v == doctor.Stock, Adapt: v == doctor.Adapt}
		program, err := buildUntilSignal(cmd.Context(), signals, builder, args)
		if err != nil {
			return fmt.Errorf("--try: %w", err)
		}
		defer program.Close()
		programs[v] = program
	}
	run := func(v doctor.Variant) (doctor.Run, error) {
		return runUnseen(programs[v].Command(cmd.Context(), instrument.DefaultEnv()...), signals)
	}
	for _, v := range variants {
		if _, err := run(v); err != nil { // The first run of a new file is slow, so it is not timed.
			return err
		}
	}
	return r.Try(f.rounds, variants, run)
}

// runUnseen times child, and drops its output.
func runUnseen(child *exec.Cmd, signals <-chan os.Signal) (doctor.Run, error) {
	child.Stdin = repeatableInput()
	began := time.Now()
	if err := child.Start(); err != nil {
		return doctor.Run{}, fmt.Errorf("--try: starting the program: %w", err)
	}
	if signalled, err := outlive(child, signals); signalled {
		return doctor.Run{}, errors.New("--try was stopped by a signal")
	} else if err != nil {
		return doctor.Run{}, fmt.Errorf("--try: the program ended with %w", err)
	}
	return doctor.Run{Wall: time.Since(began), CPU: child.ProcessState.UserTime() + child.ProcessState.SystemTime()}, nil
}

// repeatableInput returns standard input from its start if it is a file, and
// otherwise none, so that every run reads the same.
func repeatableInput() io.Reader {
	if _, err := os.Stdin.Seek(0, io.SeekStart); err != nil {
		return nil
	}
	return os.Stdin
}
