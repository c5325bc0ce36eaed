package thread

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// loopSlice is for how long Loop serves calls before it goes back to the toolkit.
	// Longer delays input, and shorter pays for a native wake-up more often.
	loopSlice = time.Millisecond

	// loopEntries bounds a slice where the clock stands still. With fewer, it would end
	// slices of the quickest calls early. With more, a flood would delay input there.
	loopEntries = 16 * QueueLimit
)

// unlimited stands for no limit on the entries or the time of a poll.
const unlimited = math.MaxInt64

// An eventLoop runs entries for a program that has its own loop on the thread, and so
// is inside a call, or inside main. Like its server, it belongs to the thread alone.
type eventLoop struct {
	// Constant.
	server *server
	queue  *queue
	spin   *spinner
	waker  *waker

	depth       int         // polls and calls of Loop in progress
	innermost   *loopCall   // nil outside Loop
	polledUntil int64       // when the last poll with a budget ran its last entry
	warning     *time.Timer // see warnIfClosed
}

// A loopCall is one call of Loop.
type loopCall struct {
	ctx     context.Context
	wake    func()
	waiting bool // it is inside its wait function
}

// Poll runs the entries that were queued when it began.
func (t *Thread) Poll() {
	l := t.eventLoop("Poll")
	l.poll(t.queue.end()-t.queue.head.Load(), unlimited, false)
	l.warnIfClosed()
}

// PollFor runs entries until none is left or budget has passed, and reports
// whether any is left.
func (t *Thread) PollFor(budget time.Duration) (more bool) {
	l := t.eventLoop("PollFor")
	l.poll(unlimited, min(budget, unlimited-1), false) // A yield could outlast any budget.
	l.warnIfClosed()
	return t.queue.ready()
}

// Loop serves calls between waits, until ctx ends or the queue is closed and empty.
func (t *Thread) Loop(ctx context.Context, wait, wake func()) error {
	l := t.eventLoop("Loop")
	if wait == nil || wake == nil || ctx == nil {
		return precheck(ctx, wait == nil || wake == nil)
	}
	return l.run(&loopCall{ctx: ctx, wake: wake}, wait)
}

// eventLoop panics, in the name of that method, unless the caller may use the result.
func (t *Thread) eventLoop(method string) *eventLoop {
	if t.inside() == nil && (t.main == nil || !t.main.serveUnconfigured()) {
		panic(fmt.Sprintf("treadle: %s called outside a call on its thread, which is %s", method, t.id.name))
	}
	return &t.server.loop
}

func (l *eventLoop) run(c *loopCall, wait func()) error {
	outer := l.innermost
	l.depth++
	l.setInnermost(c)
	defer func() { l.depth--; l.setInnermost(outer) }()
	defer context.AfterFunc(c.ctx, l.waker.loop.fire)()

	for c.ctx.Err() == nil {
		l.poll(loopEntries, loopSlice, true)
		if l.isOver(c) {
			break
		}
		c.waiting = true
		l.armLoop(c)
		wait()
		c.waiting = false
		l.waker.loop.disarm()
	}
	if m := l.server.thread.main; m != nil {
		return m.endLoop(c.ctx.Err())
	}
	return c.ctx.Err()
}

func (l *eventLoop) isOver(c *loopCall) bool { return c.ctx.Err() != nil || l.queue.drained() }

// setInnermost gives wake-ups to c, which may be nil.
func (l *eventLoop) setInnermost(c *loopCall) {
	if l.innermost = c; c == nil {
		l.waker.loop.set(nil)
		return
	}
	if l.waker.loop.set(c.wake); c.waiting {
		l.armLoop(c) // A loop inside its wait has ended.
	}
}

// armLoop makes sure that c's wait ends when there is something to do.
func (l *eventLoop) armLoop(c *loopCall) {
	if l.waker.loop.armOrFire(); l.isOver(c) {
		l.waker.loop.fire()
	}
}

// poll runs at most that many entries, and with a budget stops when it has passed.
func (l *eventLoop) poll(entries uint64, budget time.Duration, mayYield bool) {
	s := l.server
	// A deferred call may poll while a Goexit from an earlier poll is under way.
	unwinding, returned := s.unwinding, false
	s.unwinding = false
	l.depth++
	defer func() {
		l.depth--
		if s.unwinding = unwinding || !returned; !returned && s.thread.main != nil && s.coroutines == 0 {
			crash(&fault{errMainExited, debug.Stack()})
		}
	}()
	s.locks.topUp() // The toolkit may unlock too.
	if s.hook != nil {
		s.hook.beforePoll()
	}
	// Nested polls move the head too.
	end := l.queue.head.Load() + entries
	if budget != unlimited {
		l.runFor(end, budget, mayYield)
	} else {
		for l.queue.head.Load() < end && s.runNext() {
		}
	}
	s.checkThread() // The caller goes on to use the toolkit.
	l.rearm()
	returned = true
}

// runFor runs entries up to position end, within the budget.
func (l *eventLoop) runFor(end uint64, budget time.Duration, mayYield bool) {
	if !l.queue.ready() {
		return
	}
	began := rt.Nanotime()
	l.spin.slept(began - l.polledUntil)
	if at := l.waker.calledAt.Swap(0); at != 0 {
		l.spin.woken(began - at) // A toolkit's wake-up is the hand-off that a spin avoids.
	}
	for l.server.runNext() {
		l.polledUntil = rt.Nanotime()
		spent := time.Duration(l.polledUntil - began)
		if spent >= budget || l.queue.head.Load() >= end {
			return
		}
		if !l.queue.ready() && (budget-spent < stealTime || !l.awaitNext(mayYield)) {
			return
		}
	}
}

// awaitNext waits briefly for the next call of a run, and reports whether it has come.
// With one P a spin cannot help, and a wait in C would keep that P from the callers
// until the runtime noticed. So it yields, if it may.
func (l *eventLoop) awaitNext(mayYield bool) bool {
	if won := l.spin.forWork(l.queue); won || !mayYield {
		return won
	}
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.Gosched()
	}
	return l.queue.ready()
}

// rearm arms the listeners, as the thread goes back to a toolkit that may wait.
func (l *eventLoop) rearm() {
	l.waker.descriptor.afterPoll()
	if c := l.innermost; c != nil && c.waiting {
		l.armLoop(c) // The wait has used up its wake, and may go on.
	}
	if h := l.server.hook; h != nil {
		h.afterPoll()
	}
}

// warnIfClosed says why a closed thread does not end, if the loop that has just polled
// does not return. Only the program can end that loop.
func (l *eventLoop) warnIfClosed() {
	if l.queue.closed() && l.server.draining && l.warning == nil && l.queue.drained() {
		name := l.server.thread.id.name
		l.warning = time.AfterFunc(WarnAfter, func() {
			Warn("treadle: %s is closed, and has waited %v for a call that polls to return: leave the event loop once Closed reports true\n", name, WarnAfter)
		})
	}
}

func (l *eventLoop) cancelWarning() {
	if l.warning != nil {
		l.warning.Stop()
		l.warning = nil
	}
}
