// Package testutil holds what the tests of several packages share.
package testutil

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen at once.
// It only bounds a hang, so it allows for a loaded machine and an emulator.
const Patience = 30 * time.Second

// Eventually fails the test if cond does not become true within Patience.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	if !poll(cond) {
		t.Fatalf("gave up waiting for: %s", what)
	}
}

func poll(cond func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 20 * time.Microsecond; !cond(); pause = min(2*pause, 10*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Recovered runs f and returns the value it panics with, or nil.
func Recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

// NoLeaks returns code, the result of a package's tests, unless they left a
// goroutine behind that this module started. Call it last in TestMain.
func NoLeaks(code int) int {
	var leaked []byte
	clean := func() bool {
		leaked = nil
		buf := make([]byte, 1<<20)
		for g := range bytes.SplitSeq(buf[:runtime.Stack(buf, true)], []byte("\n\n")) {
			if bytes.Contains(g, []byte("created by github.com/treadle/treadle")) {
				leaked = g
			}
		}
		return leaked == nil
	}
	if code == 0 && !poll(clean) {
		fmt.Fprintf(os.Stderr, "FAIL: the tests leaked a goroutine:\n%s\n", leaked)
		return 1
	}
	return code
}

const childEnv = "TREADLE_TEST_CHILD"

// InChild runs body in a fresh process, by starting the test binary again for
// this test alone, and returns that process's output and exit code. A test or
// subtest may call it once. Under an emulator, TREADLE_TEST_EXEC names the
// command that runs the binary.
func InChild(t *testing.T, body func(), env ...string) (output string, code int) {
	t.Helper()
	if os.Getenv(childEnv) == t.Name() {
		body()
		t.SkipNow() // The child is done, and fails if body called t.Error.
	}
	exe, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	run := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	args := append(strings.Fields(os.Getenv("TREADLE_TEST_EXEC")), exe, "-test.run="+run, fmt.Sprint("-test.short=", testing.Short()))
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok { // A child that hangs must not outlive the test binary.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*9/10)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// The race detector sleeps for a second at exit unless told otherwise.
	cmd.Env = append(append(os.Environ(), childEnv+"="+t.Name(), "GORACE=atexit_sleep_ms=0"), env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		t.Fatalf("child process: %v\n%s", errors.Join(ctx.Err(), err), out)
	}
	return string(out), cmd.ProcessState.ExitCode()
}
