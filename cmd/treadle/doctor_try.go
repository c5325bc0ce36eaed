package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
	runtimereport "github.com/treadle/treadle/internal/placement/report"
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
		builder := instrument.Builder{Stock: v == doctor.Stock || v == doctor.Unchecked, Adapt: v == doctor.Adapt}
		program, err := buildUntilSignal(cmd.Context(), signals, builder, args)
		if err != nil {
			return fmt.Errorf("--try: %w", err)
		}
		defer program.Close()
		programs[v] = program
	}
	run := func(v doctor.Variant, env ...string) (doctor.Run, error) {
		if v == doctor.Unchecked {
			env = append(env, "GODEBUG="+os.Getenv("GODEBUG")+",cgocheck=0")
		}
		return runUnseen(programs[v].Command(cmd.Context(), append(instrument.DefaultEnv(), env...)...), signals)
	}

	// The first run of a new file is slow, so it is not timed. It gives the runtime's counts.
	counts := filepath.Join(filepath.Dir(programs[doctor.Treadle].Path), "counts.json")
	for _, v := range variants {
		var env []string
		if v == doctor.Treadle {
			env = []string{"TREADLE_REPORT=json:" + counts}
		}
		if _, err := run(v, env...); err != nil {
			return err
		}
	}
	if err := r.Try(f.rounds, variants, func(v doctor.Variant) (doctor.Run, error) { return run(v) }); err != nil {
		return err
	}
	r.Advice.Trial.Counts = readCounts(counts)
	return nil
}

// readCounts returns the counts in a report that are not zero. A program that
// ends by exec, or runs elsewhere through -exec, leaves none.
func readCounts(name string) map[string]int64 {
	data, _ := os.ReadFile(name)
	all, _ := runtimereport.Read(bytes.NewReader(data))
	counts := map[string]int64{}
	for _, change := range all.Changes {
		for name, n := range change.Counts {
			if n > 0 {
				counts[change.Name+"/"+name] = int64(n)
			}
		}
	}
	return counts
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
