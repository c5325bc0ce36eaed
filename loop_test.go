package treadle_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/test/testutil"
)

// newToolkit returns a loop on a Thread that has no Config.Wake.
func newToolkit(t *testing.T) *loop {
	return &loop{Thread: start(t, treadle.Config{}), event: make(chan struct{}, 1)}
}

// goLoop starts Loop on the thread, and delivers its result.
func (l *loop) goLoop(ctx context.Context, wait, wake func()) <-chan error {
	result := make(chan error, 1)
	if err := l.Go(func() { result <- l.Loop(ctx, wait, wake) }); err != nil {
		result <- err
	}
	return result
}

func TestLoopWakesOnceForEachWaitAndOnlyWhileItRuns(t *testing.T) {
	l := newToolkit(t)
	stop := make(chan struct{})
	var senders sync.WaitGroup
	for range 3 {
		senders.Go(func() {
			for sent, ran := 0, 0; ; sent += 2 {
				select {
				case <-stop:
					if ran != sent {
						t.Errorf("%d of %d calls ran", ran, sent)
					}
					return
				default:
				}
				is(t, errors.Join(l.Go(func() { ran++ }), l.Do(func() { ran++ })), nil)
				// On one P, Go runs two goroutines that wake each other ahead of the rest, until it
				// happens to preempt one. On a busy machine that can take minutes.
				runtime.Gosched()
			}
		})
	}
	defer senders.Wait()
	defer close(stop)
	for range scaled(100) {
		var (
			running      atomic.Bool
			waits, wakes atomic.Int64
		)
		ctx, cancel := context.WithCancel(t.Context())
		ok(t, l.Do(func() {
			running.Store(true)
			defer running.Store(false)
			is(t, l.Loop(ctx, func() {
				if waits.Add(1) == 5 {
					go cancel()
				}
				l.wait()
			}, func() {
				wakes.Add(1)
				l.wake()
				if runtime.Gosched(); !running.Load() {
					t.Error("wake ran after Loop had returned")
				}
			}), context.Canceled)
		}))
		if cancel(); wakes.Load() > waits.Load() {
			t.Fatalf("%d wakes for %d waits", wakes.Load(), waits.Load())
		}
	}
}

func TestLoopEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newToolkit(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		is(t, <-l.goLoop(ctx, l.wait, l.wake), context.DeadlineExceeded)
		if n := l.wakes.Load(); n != 1 {
			t.Errorf("%d wakes in an idle hour, want only the last", n)
		}
		is(t, <-l.goLoop(ctx, faultySpot, faultySpot), context.DeadlineExceeded)
		is(t, <-l.goLoop(t.Context(), nil, l.wake), treadle.ErrNilFunc)
		is(t, <-l.goLoop(t.Context(), l.wait, nil), treadle.ErrNilFunc)
		if got := fmt.Sprint(testutil.Recovered(func() { _ = l.Loop(t.Context(), l.wait, l.wake) })); !strings.Contains(got, "Loop called outside") {
			t.Errorf("Loop off the thread: %s", got)
		}

		// The calls that are queued at Close still find the toolkit running.
		result, ran := l.goLoop(t.Context(), l.wait, l.wake), 0
		ok(t, l.Do(func() {
			for range 3 * treadle.QueueLimit {
				_ = l.Go(func() { ran += 1 - len(result) })
			}
			is(t, l.Close(), treadle.ErrDeadlock)
		}))
		if ok(t, l.Close()); <-result != nil || ran != 3*treadle.QueueLimit {
			t.Errorf("Loop failed, or ran only %d posts", ran)
		}
	})
}

func TestLoopEndsWhileAnotherRunsInItsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newToolkit(t)
		ctx, cancel := context.WithCancel(t.Context())
		is(t, <-l.goLoop(ctx, func() {
			inner, stop := context.WithTimeout(t.Context(), time.Second)
			defer stop()
			time.AfterFunc(time.Millisecond, cancel) // The inner loop uses up this wake.
			is(t, l.Loop(inner, l.wait, l.wake), context.DeadlineExceeded)
			l.wait()
		}, l.wake), context.Canceled)
	})
}

func TestFloodCannotKeepLoopFromItsEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newToolkit(t)
		ctx, cancel := context.WithCancel(t.Context())
		waits, ran := 0, 0
		var again func()
		again = func() { ran++; _ = l.Go(again) }
		result := l.goLoop(ctx, func() {
			if waits++; waits == 1 {
				again()
			} else if waits == 10 {
				cancel()
			}
			if l.wait(); ran > 16*treadle.QueueLimit {
				t.Errorf("%d calls between two waits", ran)
			}
			ran = 0
		}, l.wake)
		is(t, <-result, context.Canceled)
		ok(t, l.Close())
	})
}

func TestSlowCallsCannotKeepLoopFromItsEvents(t *testing.T) {
	l, order := newToolkit(t), ""
	release := block(t, l.Thread)
	ctx, cancel := context.WithCancel(t.Context())
	result := l.goLoop(ctx, func() { order += "w"; l.wait() }, l.wake)
	for range 3 {
		ok(t, l.Go(func() { order += "c"; time.Sleep(2 * time.Millisecond) }))
	}
	ok(t, l.Go(cancel))
	release()
	if is(t, <-result, context.Canceled); order != "cwcwcw" {
		t.Errorf("calls and waits came as %q", order)
	}
}

func TestLoopsNest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, modal := newToolkit(t), &loop{event: make(chan struct{}, 1)}
		outer := l.goLoop(t.Context(), l.wait, l.wake)
		ctx, dismiss := context.WithCancel(t.Context())
		inner := l.goLoop(ctx, modal.wait, modal.wake)
		synctest.Wait()
		before := l.wakes.Load()
		if ok(t, l.Do(nothing)); l.wakes.Load() != before || modal.wakes.Load() != 1 {
			t.Error("the wake did not go to the inner loop")
		}
		dismiss()
		is(t, <-inner, context.Canceled)
		synctest.Wait()
		ok(t, errors.Join(l.Do(nothing), l.Close(), <-outer))
	})
}

// While a window is dragged on Windows, wait does not return, and only a handler
// that it calls for each wake can poll.
func TestPollInsideWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newToolkit(t)
		result := l.goLoop(t.Context(), l.run, l.wake)
		for range 3 {
			synctest.Wait()
			ok(t, l.Do(nothing))
		}
		ok(t, errors.Join(l.Close(), <-result))
	})
}

func TestFaultsInLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newToolkit(t)
		run := func(wait func()) error { return l.Do(func() { _ = l.Loop(t.Context(), wait, l.wake) }) }
		if v := testutil.Recovered(func() { _ = run(faultySpot) }); v != "boom" || !exits(func() { _ = run(runtime.Goexit) }) {
			t.Errorf("a fault in wait did not reach the loop's caller: %v", v)
		}
		outer := async(func() error { return run(l.wait) })
		synctest.Wait()
		if v := testutil.Recovered(func() { _ = l.Do(faultySpot) }); v != "boom" || len(outer) > 0 {
			t.Errorf("recovered %v, or the panic ended the loop", v)
		}
		if !exits(func() { _ = l.Do(runtime.Goexit) }) {
			t.Error("Goexit did not end its caller")
		}
		is(t, <-outer, treadle.ErrGoexit)
		before := l.wakes.Load()
		if ok(t, l.Do(nothing)); l.wakes.Load() != before {
			t.Error("a loop that has ended was woken")
		}
	})
}

func TestLoopDoesNotAllocate(t *testing.T) {
	l := newToolkit(t)
	l.goLoop(context.Background(), l.wait, l.wake)
	neverAllocates(t, "a call", func() { ok(t, l.Do(nothing)) })
}
