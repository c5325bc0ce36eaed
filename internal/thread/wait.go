package thread

import (
	"context"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/rt"
)

// precheck returns the error for a call that is not to be queued at all.
func precheck(ctx context.Context, nilFunc bool) error {
	switch {
	case nilFunc:
		return ErrNilFunc
	case ctx == nil:
		return errNilContext
	}
	return ctx.Err()
}

// Do runs f on the thread and waits for it.
func (t *Thread) Do(ctx context.Context, f func()) error {
	if err := precheck(ctx, f == nil); err != nil {
		return err
	}
	if t.nested() {
		t.beginInline()
		f()
		t.endInline()
		return nil
	}
	c := t.calls.get()
	c.fn = f
	t.submit(ctx, c)
	return t.calls.settle(c)
}

// submit queues c and returns when its outcome is known.
func (t *Thread) submit(ctx context.Context, c *call) {
	if t.tracing.Load() {
		defer t.traceCall(c).ended(c)
	}
	t.spin.checkTurn(&c.turn)
	if !t.queue.push(entry{call: c}) {
		c.refuse(ErrClosed)
	} else if !t.notify() && t.spin.forResult(c) {
		return
	}
	t.refuseIfMoved(c)
	c.park(ctx)
}

func (c *call) wait() { c.park(context.Background()) }

// park blocks until c has finished. If ctx ends first, or the wait could never
// end, it tries to finish c by refusing it.
func (c *call) park(ctx context.Context) {
	if c.state.Add(parked)&finished != 0 {
		return
	}
	if w := currentWaiter(); w != nil {
		w.beginWait(c)
		defer w.endWait()
	}
	if done := ctx.Done(); done != nil {
		select {
		case <-c.token:
			return
		case <-done:
			c.refuse(ctx.Err())
		}
	}
	<-c.token
}

// notify makes sure that the thread will see what the caller has published,
// and reports whether it was asleep.
//
// The sender publishes and then reads asleep; the thread sets asleep and then
// looks at the queue. At least one of them sees the other's write. Whoever
// clears asleep decides: a sender owes one wake-up, and the thread needs none.
func (t *Thread) notify() (woke bool) {
	if woke = t.asleep.Load() && t.asleep.CompareAndSwap(true, false); woke {
		t.wake()
	}
	t.waker.fire()
	return woke
}

// wake sends the wake-up that is owed, now or late. A Pool gathers for itself.
func (t *Thread) wake() {
	if now := rt.Nanotime(); t.host == nil && t.gatherer.pays(now, rt.G()) {
		go t.gatherFn()
	} else {
		t.wakeUps <- now
	}
}

// gather wakes the thread once the goroutines that are runnable here have run.
func (t *Thread) gather() {
	before := t.queue.position()
	took := timedYield()
	t.gatherer.yielded(took, int64(t.queue.position()-before))
	t.wakeUps <- rt.Nanotime()
}

// idle waits until there may be something to do.
func (t *Thread) idle() {
	if t.linger() {
		return
	}
	began := rt.Nanotime()
	sent := t.sleep()
	now := rt.Nanotime()
	if t.waited(now - began); sent != 0 {
		t.spin.woken(now - sent)
	}
	affinity.Watch()
}

// linger spins on the empty queue if that has been paying, and reports whether
// an entry is ready. If not, callers have stopped spinning too.
func (t *Thread) linger() bool { return t.spin.forWork(&t.queue) }

// waited books ns for which the thread was asleep, here or in a native wait.
func (t *Thread) waited(ns int64) { t.spin.slept(ns) }

// sleep parks the thread until a sender has something for it, and returns when
// the wake-up was sent, or 0 if none was needed.
func (t *Thread) sleep() (sent int64) {
	t.asleep.Store(true)
	if (t.queue.ready() || t.queue.drained()) && t.asleep.CompareAndSwap(true, false) {
		return 0
	}
	t.parks.Add(1)
	return <-t.wakeUps
}
