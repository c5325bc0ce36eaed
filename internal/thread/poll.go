package thread

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

const (
	// loopSlice is for how long Loop serves calls before it goes back to the toolkit.
	// Longer delays input, and shorter pays for a native wake-up more often.
	loopSlice = time.Millisecond

	// loopEntries bounds a slice where the clock stands still. With fewer, it would
	// end slices of the quickest calls early.
	loopEntries = 16 * QueueLimit
)

// unlimited stands for no limit on the entries or the time of a poll.
const unlimited = math.MaxInt64

// Poll runs the entries that were queued when it began.
func (t *Thread) Poll() {
	t.mustServe("Poll")
	t.poll(t.queue.end()-t.queue.head.Load(), unlimited, nil)
	t.hintIfClosed()
}

// PollFor runs entries until none is left or budget has passed, and reports
// whether any is left.
func (t *Thread) PollFor(budget time.Duration) (more bool) {
	t.mustServe("PollFor")
	t.poll(unlimited, min(budget, unlimited-1), (*Thread).linger)
	t.hintIfClosed()
	return t.queue.ready()
}

// hintIfClosed says why a closed thread does not end, if the loop that has just polled
// does not return. Only the program can end that loop.
func (t *Thread) hintIfClosed() {
	if t.queue.closed() && t.draining && t.closedHint == nil && t.queue.drained() {
		t.closedHint = time.AfterFunc(WarnAfter, func() {
			Warn("treadle: %s is closed, and has waited %v for a call that polls to return: leave the event loop once Closed reports true\n", t.describe(), WarnAfter)
		})
	}
}

func (t *Thread) mustServe(method string) {
	if !t.nested() && (!t.main || !t.adopt()) {
		panic(fmt.Sprintf("treadle: %s called outside a call on its thread, which is %s", method, t.describe()))
	}
}

// poll runs at most that many entries, and with a budget stops when it has passed.
// While there is time, it tries await on an empty queue, which reports a new entry.
func (t *Thread) poll(entries uint64, budget time.Duration, await func(*Thread) bool) {
	// A deferred call may poll while a Goexit from an earlier poll is under way.
	unwinding, returned := t.unwinding, false
	t.unwinding = false
	t.polls++
	defer func() {
		t.polls--
		if t.unwinding = unwinding || !returned; !returned && t.main && t.coroutines == 0 {
			crash(&fault{errMainExited, debug.Stack()})
		}
	}()
	t.locks.topUp() // The toolkit may unlock too.
	t.beginPoll()
	// Nested polls move the head too.
	end := t.queue.head.Load() + entries
	if budget != unlimited {
		t.runFor(end, budget, await)
	} else {
		for t.queue.head.Load() < end && t.runNext() {
		}
	}
	t.checkThread() // The caller goes on to use the toolkit.
	t.endPoll()
	returned = true
}

// runFor runs entries up to position end, within the budget.
func (t *Thread) runFor(end uint64, budget time.Duration, await func(*Thread) bool) {
	if !t.queue.ready() {
		return
	}
	began := rt.Nanotime()
	t.waited(began - t.polledUntil)
	if at := t.waker.calledAt.Swap(0); at != 0 {
		t.spin.woken(began - at) // A toolkit's wake-up is the hand-off that a spin avoids.
	}
	for t.runNext() {
		t.polledUntil = rt.Nanotime()
		spent := time.Duration(t.polledUntil - began)
		if spent >= budget || t.queue.head.Load() >= end || !t.queue.ready() && (budget-spent < stealTime || !await(t)) {
			return
		}
	}
}

// lingerOrYield is how Loop awaits the next call of a run. With one P a spin cannot
// help, and a wait in C would keep that P from the callers until the runtime noticed.
// PollFor does not yield, since that could take longer than any budget.
func (t *Thread) lingerOrYield() bool {
	if t.linger() {
		return true
	}
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.Gosched()
	}
	return t.queue.ready()
}

// runNext runs the next entry, and reports whether there was one. An entry not yet
// published holds up those behind it, but its sender has still to fire the waker.
func (t *Thread) runNext() bool {
	t.checkThread()
	e, ok := t.queue.pop()
	if ok {
		t.run(e)
	}
	return ok
}

// An eventLoop is a call of Loop.
type eventLoop struct {
	ctx     context.Context
	wake    func()
	waiting bool
}

// Loop serves calls between waits, until ctx ends or the queue is closed and empty.
func (t *Thread) Loop(ctx context.Context, wait, wake func()) error {
	t.mustServe("Loop")
	if wait == nil || wake == nil || ctx == nil {
		return precheck(ctx, wait == nil || wake == nil)
	}
	l, outer := &eventLoop{ctx: ctx, wake: wake}, t.innermostLoop
	t.polls++
	t.setLoop(l)
	defer func() { t.polls--; t.setLoop(outer) }()
	defer context.AfterFunc(ctx, t.waker.loop.fire)()

	for ctx.Err() == nil {
		t.poll(loopEntries, loopSlice, (*Thread).lingerOrYield)
		if l.ended(t) {
			break
		}
		l.waiting = true
		t.expectLoop(l)
		wait()
		l.waiting = false
		t.waker.loop.disarm()
	}
	return t.endLoop(ctx.Err())
}

func (l *eventLoop) ended(t *Thread) bool { return l.ctx.Err() != nil || t.queue.drained() }

// setLoop gives wake-ups to l, which may be nil.
func (t *Thread) setLoop(l *eventLoop) {
	if t.innermostLoop = l; l == nil {
		t.waker.loop.set(nil)
		return
	}
	if t.waker.loop.set(l.wake); l.waiting {
		t.expectLoop(l) // A loop inside its wait has ended.
	}
}

// expectLoop makes sure that l's wait ends when there is something to do.
func (t *Thread) expectLoop(l *eventLoop) {
	if t.waker.loop.expect(); l.ended(t) {
		t.waker.loop.fire()
	}
}

// Descriptor returns the descriptor or handle of the thread's flag, which it
// makes on first use.
func (t *Thread) Descriptor() (uintptr, error) {
	w := &t.waker
	w.flagMu.Lock()
	defer w.flagMu.Unlock()
	if w.ended {
		return 0, ErrClosed
	}
	flag := w.readable.Load()
	if flag == nil {
		var err error
		if flag, err = sys.NewFlag(); err != nil {
			return 0, fmt.Errorf("treadle: making the thread's descriptor: %w", err)
		}
		w.flag.set(flag.Set)
		w.readable.Store(flag)
		t.expectFlag()
	}
	return flag.Descriptor(), nil
}

func (t *Thread) expectFlag() {
	if t.waker.flag.expect(); t.queue.closed() {
		t.waker.flag.fire()
	}
}

// closeFlag comes when a dedicated thread has run its last call.
func (w *waker) closeFlag() {
	w.flagMu.Lock()
	defer w.flagMu.Unlock()
	w.ended = true
	if flag := w.readable.Swap(nil); flag != nil {
		w.flag.set(nil)
		flag.Close()
	}
}
