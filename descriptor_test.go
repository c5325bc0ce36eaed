//go:build unix || windows

package treadle_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/test/testutil"
)

func descriptor(t *testing.T, th *treadle.Thread) uintptr {
	t.Helper()
	fd, err := th.Descriptor()
	ok(t, err)
	return fd
}

func TestDescriptorIsReadableWhileCallsWait(t *testing.T) {
	var fd uintptr
	want := func(when string, want bool) {
		t.Helper()
		if got, err := readable(fd, 0); got != want || err != nil {
			t.Errorf("%s: readable = %v, %v", when, got, err)
		}
	}
	th := start(t, treadle.Config{Exit: func() { want("in Exit", true) }})
	ok(t, th.Do(func() {
		_ = th.Go(nothing)
		fd, _ = th.Descriptor()
		want("made while a call waits", true)
		th.Poll()
		want("after Poll", false)

		_ = th.Go(func() { want("with a call behind this one", true) })
		_ = th.Go(func() { _ = th.Go(nothing) })
		th.PollFor(0)
		want("after part of the queue", true)
		th.Poll()
		want("with a call that came during Poll", true)
		th.Poll()
		want("after all", false)
		if again, _ := th.Descriptor(); again != fd {
			t.Error("the descriptor changed")
		}

		_ = th.Close()
		want("closed", true)
		th.Poll()
		want("closed and polled", true)
	}))
	ok(t, th.Close())
	_, err := th.Descriptor()
	is(t, err, treadle.ErrClosed)
}

// The runtime may take the number at once for something else, but not every time.
func TestDescriptorEndsWithItsThread(t *testing.T) {
	for range 100 {
		th := start(t, treadle.Config{})
		fd := descriptor(t, th)
		ok(t, th.Close())
		if _, err := readable(fd, 0); err != nil {
			return
		}
	}
	t.Error("the descriptor is still open")
}

func TestDescriptorLosesNoWakeUp(t *testing.T) {
	th := start(t, treadle.Config{})
	fd := descriptor(t, th)
	ok(t, th.Go(func() {
		for ; !th.Closed(); th.Poll() {
			if woke, err := readable(fd, testutil.Patience); !woke {
				t.Errorf("the loop slept on: %v", err)
				return
			}
		}
	}))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range scaled(1000) {
				is(t, errors.Join(th.Go(nothing), th.Do(nothing)), nil)
			}
		})
	}
	wg.Wait()
}
