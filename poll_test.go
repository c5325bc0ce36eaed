package treadle_test

import (
	"context"
	"errors"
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

// A loop stands for a native event loop, in which wakes merge into one.
type loop struct {
	*treadle.Thread
	event chan struct{}
	wakes atomic.Int64
}

func (l *loop) wait() { <-l.event }

func (l *loop) wake() {
	l.wakes.Add(1)
	select {
	case l.event <- struct{}{}:
	default:
	}
}

// handleEvents uses up a wake without waiting, as glfw.PollEvents does.
func (l *loop) handleEvents() {
	select {
	case <-l.event:
	default:
	}
}

func newLoop(t *testing.T) *loop {
	l := &loop{event: make(chan struct{}, 1)}
	l.Thread = start(t, treadle.Config{Wake: l.wake})
	return l
}

// until waits before it polls, which is the order that can lose a wake-up.
func (l *loop) until(done func() bool) {
	for !done() {
		<-l.event
		l.Poll()
	}
}

func (l *loop) run() { l.until(l.Closed) }

func TestEventLoopLosesNoWakeUp(t *testing.T) {
	l := newLoop(t)
	ok(t, l.Go(l.run))
	ran, n := 0, scaled(2000)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range n {
				is(t, errors.Join(l.Go(func() { ran++ }), l.Do(func() { ran++ })), nil)
			}
		})
	}
	if wg.Wait(); ran != 8*n {
		t.Errorf("%d of %d calls ran", ran, 8*n)
	}
}

func TestNestedLoopSeesEarlierCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoop(t)
		ok(t, l.Go(l.run))
		// All of these are queued before the outer loop uses up their one wake.
		depth, done := 0, make(chan struct{})
		ok(t, l.Do(func() {
			dismissed := false
			for range 3 {
				is(t, l.Go(func() { depth++; l.until(func() bool { return dismissed }) }), nil)
			}
			is(t, l.Go(func() { dismissed = true; close(done) }), nil)
		}))
		if <-done; depth != 3 {
			t.Errorf("depth = %d, want 3", depth)
		}
	})
}

func TestPolledCallMayUseUpAWake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, done := newLoop(t), make(chan struct{})
		ok(t, l.Go(l.run))
		synctest.Wait()
		ok(t, l.Do(func() {
			is(t, l.Go(func() { close(done) }), nil)
			<-l.event // As glfw.PollEvents would.
		}))
		if time.Sleep(10 * time.Millisecond); l.Stats().Queued != 0 {
			t.Error("the post still waits")
		}
		<-done
	})
}

func TestPollRunsOnlyWhatIsQueued(t *testing.T) {
	th := start(t, treadle.Config{})
	ran := 0
	var again func()
	again = func() { ran++; _ = th.Go(again) }
	ok(t, th.Do(func() {
		th.Poll()
		for range 2 * treadle.QueueLimit {
			_ = th.Go(again)
		}
		if th.Poll(); ran != 2*treadle.QueueLimit {
			t.Errorf("Poll ran %d posts, want %d", ran, 2*treadle.QueueLimit)
		}
	}))
}

func TestFaultsUnderPoll(t *testing.T) {
	l := newLoop(t)
	running := make(chan struct{})
	outer := async(func() error { return l.Do(func() { close(running); l.run() }) })
	<-running
	if v := testutil.Recovered(func() { _ = l.Do(faultySpot) }); v != "boom" || len(outer) > 0 {
		t.Errorf("recovered %v, or the panic ended the loop", v)
	}
	if !exits(func() { _ = l.Do(runtime.Goexit) }) {
		t.Error("Goexit did not end its caller")
	}
	is(t, <-outer, treadle.ErrGoexit)
	if !exits(func() { _ = l.Do(runtime.Goexit) }) {
		t.Error("a later Goexit did not end its caller")
	}
}

func TestWakeFiresOnlyBetweenInitAndExit(t *testing.T) {
	for range scaled(100) {
		var alive atomic.Bool
		th := start(t, treadle.Config{
			Init: func() error { alive.Store(true); return nil },
			Exit: func() { alive.Store(false) },
			Wake: func() {
				if runtime.Gosched(); !alive.Load() {
					t.Error("Wake ran without a native loop to wake")
				}
			},
		})
		sender := async(func() (err error) {
			for ; err == nil; runtime.Gosched() {
				err = th.Go(nothing)
			}
			return err
		})
		ok(t, errors.Join(th.Do(nothing), th.Close(), th.Close()))
		is(t, <-sender, treadle.ErrClosed)
	}
}

func TestPollSeesPastCancelledCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, stalled := newLoop(t), make(chan struct{})
		ok(t, l.Go(func() { <-stalled; l.run() }))
		early, giveUp := context.WithCancel(t.Context())
		for range treadle.QueueLimit + 3 { // The last wait for room.
			go func() { is(t, l.DoContext(early, nothing), context.Canceled) }()
		}
		synctest.Wait()
		giveUp()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		time.AfterFunc(time.Millisecond, func() { close(stalled) })
		ok(t, l.DoContext(ctx, nothing))
	})
}

func TestGoexitInWakeLosesNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var th *treadle.Thread
		th = start(t, treadle.Config{Wake: func() {
			if th.IsCurrent() {
				runtime.Goexit()
			}
		}})
		ran := 0
		count := func() { ran++ }
		is(t, th.Do(func() {
			for _, f := range []func(){nothing, count, count} {
				is(t, <-async(func() error { return th.Go(f) }), nil)
			}
			th.PollFor(0) // It leaves two calls behind, and so fires Wake.
		}), treadle.ErrGoexit)
		if ok(t, th.Close()); ran != 2 {
			t.Errorf("%d posts ran, want 2", ran)
		}
	})
}

// Whichever call uses up the wake, a loop that starts later is woken.
func TestWakeUsedUpBeforeTheLoopBegins(t *testing.T) {
	for _, queuedFirst := range []bool{true, false} {
		for _, polled := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				l, done := newLoop(t), make(chan struct{})
				if polled {
					ok(t, l.Go(l.run))
				}
				release := block(t, l.Thread)
				last := func() { ok(t, l.Go(func() { close(done) })) }
				ok(t, errors.Join(l.Go(l.handleEvents), l.Go(l.handleEvents), l.Go(l.run)))
				if queuedFirst {
					last()
				}
				if release(); !queuedFirst {
					time.Sleep(time.Second)
					last()
				}
				<-done
			})
		}
	}
}

func TestWakeUsedUpLongBeforeTheLoopBegins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoop(t)
		ok(t, l.Go(nothing))
		time.Sleep(time.Second)
		ok(t, l.Do(l.handleEvents))
		time.Sleep(time.Second)
		ok(t, l.Go(l.run))
		time.Sleep(time.Second)
		ok(t, l.Do(nothing))
	})
}

func TestCallMayUseUpAWakeAndThenWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoop(t)
		ok(t, l.Go(func() { time.Sleep(time.Minute); l.handleEvents(); l.run() }))
		time.Sleep(time.Second)
		began := time.Now()
		ok(t, l.Do(nothing))
		if took, wakes := time.Since(began), l.wakes.Load(); took > time.Minute+time.Second || wakes > 65 {
			t.Errorf("the call took %v, and %d wakes", took, wakes)
		}
	})
}

// A Wake may do nothing until its toolkit has started. A later call must still wake it.
func TestWakeSwallowedAtStartUp(t *testing.T) {
	for _, pause := range []time.Duration{time.Microsecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			l := &loop{event: make(chan struct{}, 1)}
			var ready atomic.Bool
			l.Thread = start(t, treadle.Config{Wake: func() {
				if ready.Load() {
					l.wake()
				}
			}})
			ok(t, l.Go(func() { time.Sleep(50 * time.Millisecond); ready.Store(true); l.run() }))
			time.Sleep(50*time.Millisecond - time.Microsecond)
			ok(t, l.Go(nothing))
			time.Sleep(time.Microsecond + pause)
			synctest.Wait()
			ok(t, l.Do(nothing))
		})
	}
}

func TestWakeFiresAboutOnceForEachPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLoop(t)
		want := func(what string, most int64) {
			t.Helper()
			if n := l.wakes.Swap(0); n > most {
				t.Errorf("%s: %d wakes, want at most %d", what, n, most)
			}
		}
		for range 100 {
			ok(t, l.Do(nothing))
			time.Sleep(time.Second)
		}
		want("calls with no loop", 1)

		ok(t, l.Go(l.run))
		for _, f := range []func(){nothing, func() { time.Sleep(3 * time.Millisecond) }} {
			release := block(t, l.Thread)
			l.wakes.Store(0)
			for range treadle.QueueLimit {
				ok(t, l.Go(f))
			}
			time.Sleep(time.Second)
			want("posts to a busy loop", 3)
			release()
			time.Sleep(time.Minute)
			want("serving them", 4)
		}

		// A toolkit that takes one wake from its queue for each Poll must keep up.
		left := 100
		var again func()
		again = func() {
			if left--; left > 0 {
				is(t, l.Go(again), nil)
			}
		}
		ok(t, l.Go(again))
		time.Sleep(time.Second)
		want("a chain of posts", 100)
	})
}

func TestCloseWakesALoopThatHasJustWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, looked := newLoop(t), make(chan struct{})
		ok(t, l.Go(func() {
			for l.wait(); !l.Closed(); l.wait() {
				<-looked
				l.Poll()
			}
		}))
		synctest.Wait()
		closed := async(l.Close)
		synctest.Wait()
		close(looked)
		ok(t, <-closed)
	})
}

func TestPanicInWakeGoesToOnPanic(t *testing.T) {
	for _, viaLoop := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			l := &loop{event: make(chan struct{}, 1)}
			var failures atomic.Int32
			wake := func() {
				if failures.Add(-1) >= 0 {
					faultySpot()
				}
				l.wake()
			}
			var stacks []string
			config := treadle.Config{Wake: wake, OnPanic: func(_ any, stack []byte) { stacks = append(stacks, string(stack)) }}
			run := l.run
			if viaLoop {
				config.Wake, run = nil, func() { is(t, l.Loop(context.Background(), l.wait, wake), nil) }
			}
			l.Thread = start(t, config)
			ok(t, l.Go(run))
			time.Sleep(time.Second)
			failures.Store(3)
			ran := false
			ok(t, l.Do(func() { ran = true })) // Only a new try can wake the loop.
			if ok(t, l.Close()); !ran || len(stacks) != 1 || !strings.Contains(stacks[0], "faultySpot") {
				t.Errorf("ran = %v, and OnPanic got %q", ran, stacks)
			}
		})
	}
}

func TestPollWhileAGoexitUnwinds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, unwinding := newLoop(t), make(chan struct{})
		outer := async(func() error {
			return l.Do(func() {
				defer l.Poll()
				defer l.Poll()
				defer func() { <-unwinding }()
				l.run()
			})
		})
		synctest.Wait()
		var callers sync.WaitGroup
		for range 2 { // The second is served by a deferred Poll.
			callers.Go(func() {
				err := l.Do(runtime.Goexit)
				t.Errorf("Goexit did not end its caller, who got %v", err)
			})
			synctest.Wait()
		}
		close(unwinding)
		callers.Wait()
		is(t, <-outer, treadle.ErrGoexit)
	})
}

func TestPollFor(t *testing.T) {
	th, ran := start(t, treadle.Config{}), 0
	var chain func()
	slow := func() { ran++; time.Sleep(2 * time.Millisecond) }
	chain = func() {
		if ran++; ran < 100 {
			_ = th.Go(chain)
		}
	}
	ok(t, th.Do(func() {
		check := func(budget time.Duration, wantMore bool, wantRan int) {
			if more := th.PollFor(budget); more != wantMore || ran != wantRan {
				t.Errorf("PollFor(%v) = %v after %d calls, want %v after %d", budget, more, ran, wantMore, wantRan)
			}
		}
		check(time.Hour, false, 0)
		for range 3 {
			_ = th.Go(slow)
		}
		check(time.Millisecond, true, 1)
		check(0, true, 2)
		check(-1, false, 3)
		_ = th.Go(chain)
		check(time.Hour, false, 100)
	}))
}
