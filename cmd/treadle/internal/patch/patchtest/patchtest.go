// Package patchtest builds and runs the programs with which the changes are tested.
// It builds with whatever GOTOOLCHAIN and GOFLAGS say, which is how CI repeats the
// tests on other releases and under the race detector.
package patchtest

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/trace"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
	"github.com/treadle/treadle/internal/placement/report"
	"github.com/treadle/treadle/internal/test/testutil"
)

// NeedGo skips a test that cannot build programs.
func NeedGo(t *testing.T) {
	t.Helper()
	if testing.Short() || os.Getenv("TREADLE_TEST_EXEC") != "" {
		t.Skip("builds programs, which is slow and needs a native go command")
	}
}

// NeedCgo skips a test that cannot build programs that call C.
func NeedCgo(t *testing.T) {
	t.Helper()
	NeedGo(t)
	if out, err := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(out)) != "1" {
		t.Skip("needs cgo", err)
	}
}

// NeedLinux skips a test on any other system.
func NeedLinux(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("its program uses Linux's system calls")
	}
}

// NeedDeadlocks skips a test if every program links C, which turns off deadlock detection.
func NeedDeadlocks(t *testing.T) {
	t.Helper()
	if Race() {
		t.Skip("the runtime reports no deadlocks under -race")
	}
}

// Race reports whether programs are built with the race detector, which shuffles the run queues.
func Race() bool { return strings.Contains(os.Getenv("GOFLAGS"), "-race") }

// A Program is built once, and run many times.
type Program struct{ built *instrument.Program }

// Build builds the main package in dir, with the flags of treadle build.
func Build(t *testing.T, dir string, flags ...string) Program {
	t.Helper()
	NeedGo(t)
	b := instrument.Builder{Dir: dir}
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		b.Env = []string{"GOWORK=off"}
	}
	built, err := b.Program(t.Context(), append(slices.Clip(flags), ".")...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { built.Close() })
	return Program{built}
}

// Path is the executable.
func (p Program) Path() string { return p.built.Path }

// Command returns a command with the arguments in args, which is killed if it hangs.
func (p Program) Command(t *testing.T, args string, env ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), testutil.Patience)
	t.Cleanup(cancel)
	cmd := p.built.Command(ctx, slices.Concat(instrument.DefaultEnv(), env, []string{"GORACE=atexit_sleep_ms=0"})...)
	cmd.Args = append(cmd.Args, strings.Fields(args)...)
	return cmd
}

// A Result is what a run printed and reported.
type Result struct {
	Stdout, Stderr string
	Counts         map[string]map[string]uint64 // by change
	Err            error
}

// Try runs the program to its end.
func (p Program) Try(t *testing.T, args string, env ...string) Result {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report")
	cmd := p.Command(t, args, append(slices.Clip(env), "TREADLE_REPORT=json:"+file)...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	r := Result{stdout.String(), stderr.String(), map[string]map[string]uint64{}, err}
	for _, c := range ReadReport(t, file).Changes {
		r.Counts[c.Name] = c.Counts
	}
	return r
}

// Run is Try for a run that must succeed and print want.
func (p Program) Run(t *testing.T, args, want string, env ...string) Result {
	t.Helper()
	r := p.Try(t, args, env...)
	if r.Err != nil || r.Stdout != want {
		t.Errorf("%s %v: got %v, the counts %v and\n%s%s\nwant\n%s", args, env, r.Err, r.Counts, r.Stdout, r.Stderr, want)
	}
	return r
}

// Finish runs cmd, sends it sig if it says that it is ready, and returns its
// standard error and how it ended.
func Finish(t *testing.T, cmd *exec.Cmd, sig os.Signal) (stderr, state string) {
	t.Helper()
	var messages strings.Builder
	cmd.Stderr = &messages
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if lines.Text() == "ready" {
			if err := cmd.Process.Signal(sig); err != nil {
				t.Error(err)
			}
		}
	}
	_ = cmd.Wait() // The state says more.
	return messages.String(), cmd.ProcessState.String()
}

// ReadReport reads a report in the JSON form.
func ReadReport(t *testing.T, name string) *report.Report {
	t.Helper()
	f, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := report.Read(f)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// TraceLogs checks that an execution trace is valid, and returns its logged messages.
func TraceLogs(t *testing.T, name string) (logs []string) {
	t.Helper()
	f, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := trace.NewReader(f)
	for err == nil {
		var e trace.Event
		if e, err = r.ReadEvent(); err == nil && e.Kind() == trace.EventLog {
			logs = append(logs, e.Log().Message)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Error(err)
	}
	return logs
}
