//go:build cgo

package ccall_test

import (
	"context"
	"os"
	"runtime"
	"runtime/cgo"
	"strings"
	"testing"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) { os.Exit(testutil.NoLeaks(m.Run())) }

// patient returns a context that only bounds a hang.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testutil.Patience)
	t.Cleanup(cancel)
	return ctx
}

func newWorkers(t *testing.T, c ccall.WorkersConfig) *ccall.Workers {
	t.Helper()
	w, err := ccall.NewWorkers(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func newQueue(t *testing.T, bytes int) *ccall.Queue {
	t.Helper()
	q, err := ccall.NewQueue(bytes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, q.Close()) })
	return q
}

// newGate returns a gate that opens at the end of the test, if not before.
func newGate(t *testing.T) *cfixture.Gate {
	g := new(cfixture.Gate)
	t.Cleanup(func() { g.Open.Store(1) })
	return g
}

// callback returns the argument with which cfixture.CallGo calls f.
func callback(t *testing.T, f func()) cgo.Handle {
	h := cgo.NewHandle(f)
	t.Cleanup(h.Delete)
	return h
}

// effort returns n, or a quarter of it under -short.
func effort(n int) int {
	if testing.Short() {
		return n / 4
	}
	return n
}

func skipIfInstrumented(t *testing.T) {
	if ccall.Checked {
		t.Skip("the sanitizers that turn checked mode on make things allocate")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// inChild runs body in a fresh process, where it must succeed.
func inChild(t *testing.T, body func(), env ...string) string {
	t.Helper()
	out, code := testutil.InChild(t, body, env...)
	if code != 0 {
		t.Fatalf("exit code %d:\n%s", code, out)
	}
	return out
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// growStack makes the goroutine's stack move.
//
//go:noinline
func growStack(depth int) {
	var frame [512]byte
	if depth > 0 {
		growStack(depth - 1)
	}
	runtime.KeepAlive(&frame)
}
