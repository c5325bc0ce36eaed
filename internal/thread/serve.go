package thread

import (
	"fmt"
	"runtime/debug"

	"github.com/treadle/treadle/internal/rt"
)

var (
	errMoved = fmt.Errorf("treadle: the call has left its OS thread, because calls have undone its %d locks with runtime.UnlockOSThread", LockReserve)
	errLost  = fmt.Errorf("%w: calls have undone its %d locks with runtime.UnlockOSThread", ErrClosed, LockReserve)
)

// serve runs the call setup, if not nil, and if the thread has then started, the
// queue until it is closed and empty. The caller is locked to the thread. Except
// on the main thread, serve may end by Goexit instead of returning.
func (t *Thread) serve(setup *call) {
	t.serving.Store(true)
	defer t.serving.Store(false)
	tornDown := false
	// A Goexit ends this function, and the next run of it takes up the work.
	work := func() {
		t.unwinding = false
		defer t.checkThread()
		if c := setup; c != nil {
			setup = nil
			t.invoke(c.fn, c)
			t.locks.topUp()
		}
		if t.started {
			t.drain()
		}
		tornDown = true
		t.checkThread()
		t.run(entry{post: t.tearDown})
	}
	if !rt.CanPin && !t.main {
		relock(0, LockReserve)
		rerunOnGoexit(func() { relock(LockReserve, LockReserve); work() }, &tornDown)
	}
	for !tornDown {
		t.inCoroutine(work)
	}
}

// inCoroutine runs f, which serves calls, and returns even if one calls Goexit.
func (t *Thread) inCoroutine(f func()) {
	if t.main { // It holds the reserve at all times, and that is too many to count.
		relock(LockReserve, 1)
		defer relock(1, LockReserve)
	}
	t.coroutines++
	defer func() { t.coroutines--; t.watchdog.Load().noteServer() }()
	survivingGoexit(func() {
		defer t.server.Store(t.server.Swap(rt.G()))
		t.watchdog.Load().noteServer()
		f()
	})
}

// drain runs entries as they come, until the queue is closed and empty.
func (t *Thread) drain() {
	t.draining = true
	for {
		t.checkThread()
		if e, ok := t.queue.pop(); ok {
			t.run(e)
			continue
		}
		if t.queue.drained() {
			break
		}
		if t.reminder != nil {
			t.reminder.idle.Store(true)
			t.reminder.cancel()
		}
		t.idle()
	}
	if t.draining = false; t.closedHint != nil {
		t.closedHint.Stop()
		t.closedHint = nil
	}
}

// run runs one entry and delivers its outcome.
func (t *Thread) run(e entry) {
	f, c := e.post, e.call
	if c != nil {
		if !c.claim() {
			t.queue.skipped.Add(1)
			t.callEnded(c, false)
			return
		}
		f = c.fn
	}
	if t.reminder != nil {
		t.beforeEntry()
	}
	if c != nil {
		t.invoke(f, c)
	} else if !t.runPost(f) { // It was panic(nil), under GODEBUG=panicnil=1.
		t.unattended(&fault{nil, debug.Stack()})
	}
	t.ran(c == nil)
	t.locks.topUp()
}

// runPost runs f, and reports whether it returned or its panic has been dealt with.
// It takes one deferred call where invoke takes two, which a stream of posts notices.
func (t *Thread) runPost(f func()) (settled bool) {
	defer func() {
		if settled {
			return
		}
		if v := recover(); v != nil {
			t.unattended(&fault{v, t.faultStack()})
			settled = true
		}
	}()
	f()
	return true
}

// invoke runs f and reports to c, however f ends.
func (t *Thread) invoke(f func(), c *call) {
	var outcome *fault
	defer func() { t.complete(c, outcome) }()
	if t.try(f, &outcome); outcome == nil && !t.IsCurrent() {
		outcome = &fault{errMoved, debug.Stack()}
	}
}

func (t *Thread) complete(c *call, outcome *fault) {
	if outcome == goexit && t.unwinding {
		c.err = ErrGoexit
	} else if outcome != nil {
		c.fault = outcome
	}
	t.callEnded(c, true)
	t.deliver(c)
}

// checkThread comes before each entry, so that none begins on the wrong thread.
func (t *Thread) checkThread() {
	if !t.IsCurrent() {
		t.abandon()
	}
}

// beginInline and endInline surround a call that runs inline. A frame loop may make
// any number of those within one entry, and each may undo a lock as an entry may.
func (t *Thread) beginInline() { t.locks.topUp() }

func (t *Thread) endInline() {
	if !t.IsCurrent() {
		panic(errMoved)
	}
}

// refuseIfMoved keeps a serving goroutine that has left its thread, and so no longer
// runs its own calls inline, from waiting for itself.
func (t *Thread) refuseIfMoved(c *call) {
	if g := t.server.Load(); g != 0 && g == rt.G() && !t.IsCurrent() {
		c.refuseWith(nil, &fault{errMoved, debug.Stack()})
	}
}

// abandon stops serving for good, because the goroutine has left its thread.
func (t *Thread) abandon() {
	if t.main || t.polls > 0 {
		// Init, or the call around Poll, can never return, and cannot be refused.
		crash(&fault{errLost, debug.Stack()})
	}
	t.unregister()
	t.stopListening()
	t.queue.close()
	for !t.queue.drained() {
		if e, ok := t.queue.pop(); !ok {
			t.sleep()
		} else if e.call != nil {
			e.call.refuse(errLost)
		} else {
			t.unattended(&fault{errLost, debug.Stack()})
		}
	}
	t.ended(errLost)
	select {} // A coroutine can end only on the thread where it began.
}
