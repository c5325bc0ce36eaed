package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

func doctorRunCommand(f *doctorFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] [-- build flags] PKG [ARGS]",
		Short: "Build a program unmodified, trace it and report",
		Long: `Run builds a main package as "go run" would, traces it from start to end, and
reports. Stop a server with Ctrl-C to get its report. Doctor's flags go before
the package; what follows the package is the program's.

With --try, it then runs the program untraced, after go build and after treadle
build in turns, and prints the ratio. Every run gets the same input: standard input if
that is a file, and otherwise none.

With --json, the program's standard output goes to standard error.`,
		Example: `  treadle doctor run ./cmd/server -port 8080
  treadle doctor run --try ./cmd/index src/
  treadle doctor run --html report.html --save trace.out main.go
  treadle doctor run -- -tags libsqlite3 ./cmd/import data.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New(`name a package to run, as in "treadle doctor run ."`)
			}
			return nil
		},
		Annotations: map[string]string{flagsComeFirst: "yes"},
		RunE:        f.run,
	}
	cmd.Flags().BoolVar(&f.try, "try", false, "measure the advice, by running the program many times")
	cmd.Flags().IntVar(&f.rounds, "rounds", 10, "with --try, time each build this `number` of times")
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command, args []string) error {
	if f.try {
		f.followUp = func(r *doctor.Report) error { return f.tryBuilds(cmd, args, r) }
	} else if cmd.Flags().Changed("rounds") {
		return errors.New("--rounds goes with --try")
	}
	return f.record(cmd, strings.Join(args, " "), func(signals <-chan os.Signal, trace *os.File) error {
		program, err := buildUntilSignal(cmd.Context(), signals, instrument.Builder{}, args)
		if err != nil {
			return err
		}
		defer program.Close()
		if program.Path == "" {
			return errors.New("-n builds nothing, so there is nothing to trace")
		}
		f.BuildArgs = program.BuildArgs
		child, path := program.Command(cmd.Context()), trace.Name()
		direct := child.Path == program.Path // A launcher given with -exec may hide each process from the other.
		if direct {
			path = unlinked(trace)
		}
		child.Env = append(child.Env, instrument.TraceEnv(path)...)
		child.Stdin, child.Stdout = os.Stdin, os.Stdout
		if f.json {
			child.Stdout = os.Stderr
		}
		if f.try {
			child.Stdin = repeatableInput()
		}
		err = f.observe(cmd.Context(), child, direct, signals)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			f.programErr = exit // A program that failed still has a trace worth reading.
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() && status.Signal() == syscall.SIGKILL {
				f.cut = errors.New("the program was killed")
			}
			return nil
		}
		return err
	})
}

// observe runs child to its end, and gathers what its trace will lack.
func (f *doctorFlags) observe(ctx context.Context, child *exec.Cmd, watch bool, signals <-chan os.Signal) (err error) {
	var observers sync.WaitGroup
	defer observers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stderr, copied := io.Pipe()
	defer copied.Close()
	observers.Go(func() { f.Crash = doctor.ReadCrash(stderr) })
	child.Stderr = io.MultiWriter(os.Stderr, copied)
	child.WaitDelay = time.Second // A process that it started may keep the pipe open.
	if err := child.Start(); err != nil {
		return fmt.Errorf("starting the program: %w", err)
	}
	if pid := child.Process.Pid; watch {
		observers.Go(func() { f.Watch = doctor.WatchProcess(ctx, pid) })
	}
	if f.signalled, err = outlive(child, signals); errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// buildUntilSignal builds the program that args name, unless a signal comes.
func buildUntilSignal(ctx context.Context, signals <-chan os.Signal, builder instrument.Builder, args []string) (*instrument.Program, error) {
	builder.Stdout, builder.Stderr = os.Stderr, os.Stderr
	if !slices.Contains(args, "-work") {
		// When they are interrupted, the go command and the C compiler leave
		// their temporary files.
		scratch, err := os.MkdirTemp(os.Getenv("GOTMPDIR"), "treadle-build-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		builder.Env = []string{"GOTMPDIR=" + scratch, "TMPDIR=" + scratch}
	}
	ctx, stop := cancelOnSignal(ctx, signals)
	program, err := builder.Program(ctx, args...)
	stop()
	if cause := context.Cause(ctx); cause != nil {
		if err == nil {
			_ = program.Close() // The signal is the news.
		}
		return nil, cause
	}
	return program, err
}

// unlinked returns a path by which a child can open file. Where /proc gives one,
// it removes the file's name, so that even SIGKILL leaves nothing behind.
func unlinked(file *os.File) string {
	path := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
	if sameFile(path, file.Name()) && os.Remove(file.Name()) == nil {
		return path
	}
	return file.Name()
}

// outlive waits for a child that has started, and passes signals on to it.
func outlive(child *exec.Cmd, signals <-chan os.Signal) (signalled bool, err error) {
	done := make(chan error, 1)
	go func() { done <- child.Wait() }()
	for {
		select {
		case err := <-done:
			return signalled, err
		case sig := <-signals:
			signalled = true
			// A terminal sends Ctrl-C and Ctrl-\ to the child too, and a
			// second one would cut short a graceful shutdown.
			if sig != os.Interrupt && sig != syscall.SIGQUIT || !inForeground() {
				_ = child.Process.Signal(sig) // It may have ended already.
			}
		}
	}
}

// inForeground guesses whether an interrupt came from a terminal.
func inForeground() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))
}
