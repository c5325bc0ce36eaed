package report

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/treadle/treadle/internal/test/testutil"
)

func TestQueueNeverWaitsForItsReader(t *testing.T) {
	const lines, width = 3 * maxQueued / 1000, 1000
	r, w := io.Pipe()
	q := &Queue{Out: w, Go: func(f func()) { go f() }}
	for i := range lines {
		fmt.Fprintf(q, "%0*d\n", width-1, i)
	}
	go func() { w.CloseWithError(q.Flush()) }()
	data, err := io.ReadAll(r)
	got := strings.Fields(string(data))
	if want := fmt.Sprint(lines-len(got), " lines were dropped"); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	for i, line := range got {
		if len(line) != width-1 || i > 0 && line <= got[i-1] {
			t.Fatalf("line %d is cut, or out of order: %s", i, line)
		}
	}
	if len(data) < maxQueued {
		t.Errorf("only %d bytes were kept", len(data))
	}
}

func TestFlushReturnsWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	q := &Queue{Out: w, Go: func(f func()) { go f() }}
	fmt.Fprintln(q, "lost")
	if err := q.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// refilling is an output during each write to which more is queued.
type refilling struct {
	q    *Queue
	stop atomic.Bool
}

func (r *refilling) Write(p []byte) (int, error) {
	if r.stop.Load() {
		return len(p), nil
	}
	return r.q.Write(p)
}

func TestFlushDoesNotWaitForLaterText(t *testing.T) {
	out := new(refilling)
	out.q = &Queue{Out: out, Go: func(f func()) { go f() }}
	defer out.stop.Store(true)
	_, _ = out.q.Write([]byte("a sample\n"))
	var flushed atomic.Bool
	go func() { flushed.Store(out.q.Flush() == nil) }()
	testutil.Eventually(t, "Flush to return", flushed.Load)
}
