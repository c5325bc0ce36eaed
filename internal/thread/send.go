package thread

// This file is the sender's side of a Thread. frame.go adds the typed calls.

import (
	"context"
	"runtime/debug"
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
	if s := t.inside(); s != nil {
		s.beginInline()
		f()
		s.endInline()
		return nil
	}
	c := t.calls.get()
	c.fn = f
	t.submit(ctx, c)
	return t.calls.settle(c)
}

// submit queues c and returns when its outcome is known.
func (t *Thread) submit(ctx context.Context, c *call) {
	if t.tracer.on.Load() {
		defer t.tracer.traceCall(c).ended(c)
	}
	t.parker.spin.checkTurn(&c.turn)
	if !t.queue.push(entry{call: c}) {
		c.refuse(ErrClosed)
	} else if !t.notify() && t.parker.spin.forResult(c) {
		return
	}
	if t.id.hasMoved() { // The caller would wait for itself.
		c.refuseWith(nil, &fault{errMoved, debug.Stack()})
	}
	c.park(ctx)
}

// notify makes sure that the thread will see what the caller has published,
// wherever it waits, and reports whether it was asleep in the parker.
func (t *Thread) notify() (woke bool) {
	woke = t.parker.unpark()
	t.waker.fire()
	return woke
}

// Go queues f without waiting for it to run.
func (t *Thread) Go(f func()) error {
	if f == nil || t.tracer.on.Load() || t.lastRound.Load() {
		return t.postSlow(f, t.post)
	}
	return t.post(f)
}

// TryGo is Go, but returns ErrFull where that would wait.
func (t *Thread) TryGo(f func()) error {
	if f == nil || t.tracer.on.Load() || t.lastRound.Load() {
		return t.postSlow(f, t.tryPost)
	}
	return t.tryPost(f)
}

func (t *Thread) postSlow(f func(), post func(func()) error) error {
	if t.lastRound.Load() && t.IsCurrent() {
		post = t.main.postInLastRound
	}
	switch {
	case f == nil:
		return ErrNilFunc
	case t.tracer.on.Load():
		return t.tracer.tracePost(f, &t.server, post)
	}
	return post(f)
}

func (t *Thread) post(f func()) error {
	if t.queue.tryPost(f) {
		t.notify()
		return nil
	}
	if t.IsCurrent() {
		return t.server.post(f)
	}
	if t.parker.spin.forRoom(&t.queue, f) {
		t.notify()
		return nil
	}
	c := t.calls.get()
	if t.queue.postOrWait(f, c) {
		t.notify()
		c.wait()
	} else {
		c.err = ErrClosed
	}
	return t.calls.settle(c)
}

func (t *Thread) tryPost(f func()) error {
	if !t.queue.tryPost(f) {
		if t.IsCurrent() {
			return t.server.post(f)
		}
		if err := t.queue.postIfRoom(f); err != nil {
			return err
		}
	}
	t.notify()
	return nil
}

// reportLater has the thread report a fault that happened elsewhere, and that
// no caller waits for.
func (t *Thread) reportLater(f *fault) {
	if t.queue.push(entry{post: func() { t.server.report(f) }}) {
		t.notify()
	} else {
		Warn("treadle: panic while waking %s, which is closing: %v\n%s", t.id.name, f.value, f.stack)
	}
}
