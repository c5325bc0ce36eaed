package thread

// This file wakes a thread that waits in a native event loop, where the queue's
// own wake-up cannot reach it. There are three listeners, one for each way in
// which a program can ask for that. Each has a bit in waker.armed:
//
//	bit    meaning                                  who changes it
//	set    the next sender must call the listener   a sender, or the arming side, clears it and calls
//	clear  it has been called, or need not be       the thread sets it, and then looks at the queue
//
// A sender publishes and then reads the bit; the thread sets the bit and then
// looks at the queue. At least one sees the other's write, so no wake-up is lost.
// Only the one that clears the bit calls, so there is one call for each arming.
//
//	listener  armed                            why that is enough
//	loop      before each of Loop's waits      Loop knows when it waits.
//	flag      when a Poll empties the queue    Only Poll resets the descriptor, so no call can use it up.
//	hook      once for each Poll, and by the   See below.
//	          reminder
//
// Config.Wake is the hard case. Any call may use up a wake, by handling native
// events, and any call may start a loop that waits before it polls. To fire
// before each call would be safe, but would fill the toolkit's queue and crowd
// out input. So whenever the thread passes control to the program's code:
//
//	since Poll began    the queue   the thread
//	not armed           is empty    arms the hook
//	not armed           has calls   fires, at the end of Poll; before a call, sets the reminder
//	armed, not fired    is empty    does nothing
//	any other case                  sets the reminder; at the end of Poll with no calls, arms again
//
// The reminder arms the hook, and fires it if calls wait, unless the thread comes
// back first, as it nearly always does. It also follows each wake that no Poll has
// answered, since Wake may have done nothing while the toolkit was starting, or
// the running call may have used it up and begun to wait.

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

const (
	// A listener that fails is called again after firstRetry, which doubles up to
	// retryDoublings times, to about a second. Then the failure is also printed.
	firstRetry     = time.Millisecond
	retryDoublings = 10
)

type waker struct {
	armed atomic.Uint32 // the listeners' bits

	hook, loop, flag listener

	calledAt  atomic.Int64 // when a listener was last called, until the thread has seen that
	hookArmed atomic.Bool  // since the last Poll began

	flagMu   sync.Mutex // guards making and closing readable
	readable atomic.Pointer[sys.Flag]
	ended    bool
}

// A listener is a function that ends a native wait.
type listener struct {
	thread *Thread
	bit    uint32

	mu   sync.RWMutex // held for reading during wake
	wake func()

	failures atomic.Int32 // in a row
	reported atomic.Bool  // one of those has been
	retrying atomic.Bool
}

func (w *waker) init(t *Thread) {
	for i, l := range w.listeners() {
		l.thread, l.bit = t, 1<<i
	}
}

func (w *waker) listeners() [3]*listener { return [...]*listener{&w.loop, &w.flag, &w.hook} }

// fire comes after a sender has published an entry or closed the queue.
func (w *waker) fire() {
	if w.armed.Load() != 0 {
		w.fireSlow()
	}
}

func (w *waker) fireSlow() {
	// A Goexit in one listener must not keep the others from being called.
	defer w.hook.fire()
	defer w.loop.fire()
	w.flag.fire()
}

// set installs wake, or removes it if nil, and leaves the listener unarmed. It
// waits for calls in flight, since the native loop may be about to end.
func (l *listener) set(wake func()) {
	l.disarm()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wake = wake
	l.recovered()
}

func (l *listener) arm()          { l.thread.waker.armed.Or(l.bit) }
func (l *listener) isArmed() bool { return l.thread.waker.armed.Load()&l.bit != 0 }
func (l *listener) disarm() (was bool) {
	return l.isArmed() && l.thread.waker.armed.And(^l.bit)&l.bit != 0
}

// fire calls the listener if it is armed.
func (l *listener) fire() {
	if l.disarm() {
		l.call()
	}
}

// expect arms the listener, and fires it if a call is waiting already.
func (l *listener) expect() {
	if l.arm(); l.thread.queue.ready() {
		l.fire()
	}
}

// call calls the listener. A panic in it never reaches the caller, whose own call
// has been queued and will run.
func (l *listener) call() {
	// Only set makes this fail, and a new listener is armed after it.
	if !l.mu.TryRLock() {
		return
	}
	defer l.mu.RUnlock()
	if l.wake == nil {
		return
	}
	returned := false
	defer func() {
		if !returned {
			l.failed(recover())
		} else if l.failures.Load() != 0 {
			l.recovered()
		}
	}()
	l.thread.waker.calledAt.Store(rt.Nanotime())
	l.wake()
	returned = true
}

func (l *listener) recovered() {
	l.failures.Store(0)
	l.reported.Store(false)
}

// failed follows a panic in the listener, or a Goexit if value is nil. It has the
// thread report the first of a series, and tries again, since the loop still waits.
func (l *listener) failed(value any) {
	t, before := l.thread, l.failures.Add(1)-1
	if value != nil && !l.reported.Swap(true) {
		t.reportLater(&fault{value, debug.Stack()})
	} else if before == retryDoublings {
		Warn("treadle: %s cannot be woken, because its wake function keeps failing: %v\n%s", t.describe(), value, debug.Stack())
	}
	if l.retrying.CompareAndSwap(false, true) {
		time.AfterFunc(firstRetry<<min(before, retryDoublings), func() {
			l.retrying.Store(false)
			l.call()
		})
	}
}

// setHook installs Config.Wake, or removes it if nil.
func (t *Thread) setHook(wake func()) {
	w := &t.waker
	w.hook.set(nil)
	if t.reminder != nil {
		close(t.reminder.stop)
		t.reminder = nil
	}
	if wake != nil {
		r := startReminder(t)
		t.reminder = r
		w.hook.set(func() { r.called(); wake() })
		w.armHook()
	}
}

func (w *waker) armHook() {
	w.hookArmed.Store(true)
	w.hook.arm()
}

// beginPoll comes first in a Poll. The wake that led to it has been used.
func (t *Thread) beginPoll() {
	if w := &t.waker; t.reminder != nil {
		t.reminder.cancel()
		w.hook.disarm()
		w.hookArmed.Store(false)
	}
}

// beforeEntry comes when an entry has been taken, if there is a hook. It must
// not call the hook, since a Goexit there would lose the entry.
func (t *Thread) beforeEntry() {
	w := &t.waker
	t.reminder.idle.Store(false)
	if !w.hookArmed.Load() && !t.queue.ready() {
		w.armHook()
	}
	if !w.hook.isArmed() || t.queue.ready() {
		t.reminder.set()
	}
}

// endPoll comes last in a Poll, whose caller may be about to wait.
func (t *Thread) endPoll() {
	w := &t.waker
	if flag := w.readable.Load(); flag != nil && !t.queue.ready() {
		flag.Reset()
		t.expectFlag()
	}
	if l := t.innermostLoop; l != nil && l.waiting {
		t.expectLoop(l) // The wait has used up its wake, and may go on.
	}
	if t.reminder == nil {
		return
	}
	if !w.hookArmed.Load() {
		t.reminder.cancel()
		w.hookArmed.Store(true)
		w.hook.expect()
		return
	}
	if !t.queue.ready() {
		t.reminder.cancel()
		w.hook.arm()
	}
	if t.queue.ready() { // Its wake may have been used up.
		t.reminder.set()
	}
}
