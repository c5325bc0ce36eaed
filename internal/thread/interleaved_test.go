//go:build interleave

package thread

// These scenarios run the package's own code through its interleavings. They need
// the overlay that TestThreadProtocols in internal/test/interleave makes, under
// which each atomic operation is a step, and the ring has two slots.

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal/test/interleave"
)

// A world is what one run of a scenario has done.
type world struct {
	late     bool   // wake-ups are gathered
	ran      string // a letter for each function, in the order in which they ran
	accepted string // those that were neither refused nor cancelled
	senders  int    // that have not returned
	faults   error
}

// explore runs scenario with wake-ups at once, and with late ones.
func explore(t *testing.T, preemptions int, scenario func(*world)) {
	for _, late := range []bool{false, true} {
		schedules, err := interleave.Explore(preemptions, func() error {
			w := &world{late: late}
			scenario(w)
			return w.faults
		})
		if err != nil {
			t.Fatalf("late wake-ups %v: %v", late, err)
		}
		t.Logf("late wake-ups %v: %d schedules", late, schedules)
	}
}

func (w *world) require(ok bool, format string, args ...any) {
	if !ok {
		w.faults = errors.Join(w.faults, fmt.Errorf(format, args...))
	}
}

func (w *world) gatherCredit() int64 {
	if w.late {
		return maxGatherCredit
	}
	return 0
}

// thread returns a Thread that an actor serves, as drain and run would if they did
// not need an OS thread. It is asleep, unless the scenario goes on before a Rest.
func (w *world) thread(backlog int) *Thread { return w.serve(newThread(1), backlog) }

func (w *world) serve(t *Thread, backlog int) *Thread {
	t.server.configure(Config{NoSpin: true, Backlog: backlog})
	t.parker.gatherer.credit = w.gatherCredit()
	interleave.Go(func() {
		for {
			switch e, ok := t.queue.pop(); {
			case !ok && t.queue.drained():
				return
			case !ok:
				t.parker.idle()
			case e.call == nil:
				e.post()
			case e.call.claim():
				e.call.fn()
				t.server.complete(e.call, nil)
			default:
				t.server.callEnded(e.call, false)
			}
		}
	})
	return t
}

// pool returns a Pool whose workers are all asleep.
func (w *world) pool(size int) *Pool[int] {
	p := &Pool[int]{config: PoolConfig[int]{Min: size, Max: size}}
	p.init(1)
	p.gatherer.credit = w.gatherCredit()
	for range size {
		worker := &worker[int]{pool: p}
		worker.thread = w.serve((&Thread{worker: worker}).init(1), 0)
		p.workers, p.idle = append(p.workers, worker), append(p.idle, worker)
		interleave.Rest()
	}
	return p
}

// send starts an actor that sends a function for each letter, in order. It may be
// refused with any of the errors.
func (w *world) send(letters string, method func(func()) error, refusals ...error) {
	w.senders++
	interleave.Go(func() {
		for _, letter := range strings.Split(letters, "") {
			switch err := method(func() { w.ran += letter }); {
			case err == nil:
				w.accepted += letter
			case !errors.Is(errors.Join(refusals...), err):
				w.require(false, "%s was refused: %v", letter, err)
			}
		}
		w.senders--
	})
}

// finish runs the actors, and checks that exactly the accepted functions have run,
// without the help of shut. Letters that follow each other have one sender.
func (w *world) finish(shut func()) {
	interleave.Rest()
	w.require(w.senders == 0, "%d senders wait for ever", w.senders)
	w.require(len(w.ran) == len(w.accepted), "%q ran, and %q was accepted", w.ran, w.accepted)
	for _, letter := range w.accepted {
		_, after, found := strings.Cut(w.ran, string(letter))
		w.require(found && !strings.ContainsRune(after, letter-1), "%q ran, and %q was accepted", w.ran, w.accepted)
	}
	if shut != nil {
		shut()
		interleave.Rest()
	}
}

// do makes a call that must have run by the time that it returns.
func (w *world) do(ctx context.Context, method func(context.Context, func()) error) func(func()) error {
	return func(f func()) error {
		done := false
		err := method(ctx, func() { f(); done = true })
		w.require(done == (err == nil), "a call returned %v, and had run: %v", err, done)
		return err
	}
}

func onAny(method func(context.Context, func(int) error) error) func(context.Context, func()) error {
	return func(ctx context.Context, f func()) error {
		return method(ctx, func(int) error { f(); return nil })
	}
}

func cancelledMeanwhile() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	interleave.Go(cancel)
	return ctx
}

var always = context.Background()

func TestInterleavedSleepAndWake(t *testing.T) {
	explore(t, 2, func(w *world) {
		th := w.thread(0)
		w.send("a", th.Go)
		w.send("x", th.Go)
		w.finish(th.shut)
	})
}

func TestInterleavedClose(t *testing.T) {
	explore(t, 2, func(w *world) {
		th := w.thread(0)
		w.send("a", w.do(always, th.Do), ErrClosed)
		interleave.Go(th.shut)
		w.finish(nil)
	})
}

// The second call uses the first one's record, and so finds what that left over.
func TestInterleavedCancellation(t *testing.T) {
	explore(t, 2, func(w *world) {
		th := w.thread(0)
		th.parker.spin.callerLimit.Store(1) // Callers look once before they park.
		first, second := w.do(cancelledMeanwhile(), th.Do), w.do(always, th.Do)
		w.send("ab", func(f func()) error {
			method := first
			first = second
			return method(f)
		}, context.Canceled)
		w.finish(th.shut)
	})
}

func TestInterleavedOverflow(t *testing.T) {
	if QueueLimit != 2 {
		t.Fatal("the overlay has not made the ring small")
	}
	explore(t, 2, func(w *world) {
		th := w.thread(0)
		// The thread's own posts never wait, so one could overtake the one before.
		w.send("abcd", func(f func()) error {
			if th.queue.tryPost(f) {
				th.notify()
				return nil
			}
			return th.server.post(f)
		})
		w.finish(th.shut)
	})
	explore(t, 1, func(w *world) {
		th := w.thread(0)
		w.send("abc", th.Go)
		w.send("x", w.do(always, th.Do))
		w.finish(th.shut)
	})
	for backlog := range 2 {
		explore(t, 1, func(w *world) {
			th := w.thread(backlog)
			w.send("abc", th.Go, ErrClosed)
			interleave.Go(th.shut)
			w.finish(nil)
		})
	}
}

func TestInterleavedBacklog(t *testing.T) {
	explore(t, 1, func(w *world) {
		th := w.thread(1)
		w.send("ab", th.Go)
		w.send("xy", th.TryGo, ErrFull)
		w.finish(th.shut)
		w.require(th.queue.quota.used == 0, "%d posts still count", th.queue.quota.used)
	})
}

// The first call ends only after the second, which may wait behind it.
func TestInterleavedPoolLongCall(t *testing.T) {
	explore(t, 1, func(w *world) {
		p := w.pool(2)
		w.send("a", w.do(always, func(ctx context.Context, f func()) error {
			return onAny(p.Do)(ctx, func() {
				interleave.Await("the long call", func() bool { return w.ran == "x" })
				f()
			})
		}))
		w.send("x", w.do(always, onAny(p.Do)))
		w.finish(p.shut)
	})
}

func TestInterleavedPoolCancellation(t *testing.T) {
	explore(t, 1, func(w *world) {
		p := w.pool(1)
		w.send("a", w.do(cancelledMeanwhile(), onAny(p.Do)), context.Canceled)
		w.send("xy", w.do(always, onAny(p.Do)))
		interleave.Rest()
		w.require(len(p.idle) == 1, "the worker was not given back")
		w.finish(p.shut)
	})
}

func TestInterleavedPoolClose(t *testing.T) {
	explore(t, 1, func(w *world) {
		p := w.pool(1)
		w.send("a", w.do(always, onAny(p.Do)), ErrClosed)
		w.send("x", func(f func()) error {
			return p.Lease(always, func(Lease[int]) error { f(); return nil })
		}, ErrClosed)
		interleave.Go(p.shut)
		w.finish(nil)
	})
}

func TestInterleavedPoolEach(t *testing.T) {
	explore(t, 1, func(w *world) {
		p := w.pool(1)
		w.send("ab", w.do(always, onAny(p.Each)))
		w.send("xy", w.do(always, onAny(p.Do)))
		w.finish(p.shut)
	})
}
