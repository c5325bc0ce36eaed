package thread

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

// A waker wakes a thread that waits in a native event loop, where the parker cannot
// reach it. It has a listener for each way in which a program can ask for that:
//
//	listener    calls             is armed                        see
//	loop        Loop's wake       before each of Loop's waits     eventloop.go
//	descriptor  sys.Flag's Set    when a poll empties the queue   descriptor.go
//	hook        Config.Wake       about once for each poll        hook.go
//
// Each has a bit in armed, which means that the next sender must call it. A sender
// publishes and then reads the bit; the thread sets the bit and then looks at the
// queue. At least one sees the other's write, so no wake-up is lost. Only the one
// that clears the bit calls, so there is one call for each arming.
type waker struct {
	armed atomic.Uint32

	// Constant.
	id     *identity
	queue  *queue
	report func(*fault) // receives a listener's panic

	hook, loop listener
	descriptor descriptor

	calledAt atomic.Int64 // when a listener was last called; the thread clears it
}

// The listeners' bits in waker.armed.
const (
	loopBit = 1 << iota
	descriptorBit
	hookBit
)

func (w *waker) init(id *identity, q *queue, report func(*fault)) {
	w.id, w.queue, w.report = id, q, report
	w.loop = listener{waker: w, bit: loopBit}
	w.descriptor.listener = listener{waker: w, bit: descriptorBit}
	w.hook = listener{waker: w, bit: hookBit}
}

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
	w.descriptor.listener.fire()
}

// A listener is a function that ends a native wait. Any goroutine may fire it.
type listener struct {
	// Constant.
	waker *waker
	bit   uint32

	mu   sync.RWMutex // guards wake, and is held for reading during a call of it
	wake func()

	// Written by whoever calls wake.
	failures atomic.Int32 // in a row
	reported atomic.Bool  // one of those has been
	retrying atomic.Bool  // a timer will call wake again
}

// set installs wake, or removes it if nil, and leaves the listener unarmed. It
// waits for calls in flight, since the native loop may be about to end.
func (l *listener) set(wake func()) {
	l.disarm()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wake = wake
	l.forgetFailures()
}

func (l *listener) arm()          { l.waker.armed.Or(l.bit) }
func (l *listener) isArmed() bool { return l.waker.armed.Load()&l.bit != 0 }
func (l *listener) disarm() (wasArmed bool) {
	return l.isArmed() && l.waker.armed.And(^l.bit)&l.bit != 0
}

// armOrFire arms the listener, and fires it if a call is waiting already.
func (l *listener) armOrFire() {
	if l.arm(); l.waker.queue.ready() {
		l.fire()
	}
}

// fire calls the listener if it is armed.
func (l *listener) fire() {
	if l.disarm() {
		l.call()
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
			l.forgetFailures()
		}
	}()
	l.waker.calledAt.Store(rt.Nanotime())
	l.wake()
	returned = true
}

const (
	// firstRetry is when a listener that has failed is called again. Sooner would
	// spend CPU on a toolkit that is still starting, and later would delay the call.
	firstRetry = time.Millisecond

	// retryDoublings is how often that time doubles, to about a second, at which the
	// failure is printed. With fewer, a slow start would print it. With more, the
	// loop would sleep on for longer once it could be woken.
	retryDoublings = 10
)

// failed follows a panic in the listener, or a Goexit if value is nil. It has the
// thread report the first of a series, and tries again, since the loop still waits.
func (l *listener) failed(value any) {
	before := l.failures.Add(1) - 1
	if value != nil && !l.reported.Swap(true) {
		l.waker.report(&fault{value, debug.Stack()})
	} else if before == retryDoublings {
		Warn("treadle: %s cannot be woken, because its wake function keeps failing: %v\n%s", l.waker.id.name, value, debug.Stack())
	}
	if l.retrying.CompareAndSwap(false, true) {
		time.AfterFunc(firstRetry<<min(before, retryDoublings), func() {
			l.retrying.Store(false)
			l.call()
		})
	}
}

func (l *listener) forgetFailures() {
	l.failures.Store(0)
	l.reported.Store(false)
}
