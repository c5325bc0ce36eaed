package thread

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/placement/chanstat"
)

// The reminder waits firstReminder, and twice as long each time that the thread has
// neither polled nor gone idle, up to lastReminder. Shorter, and a busy loop collects
// wakes in the toolkit's queue; longer, and one whose wake was used up answers late.
const (
	firstReminder = time.Millisecond
	lastReminder  = 512 * time.Millisecond
)

// repeatAfter is when a wake is repeated that has brought no Poll, although nothing else
// has happened. Shorter, and a long call collects more wakes in the toolkit's queue;
// longer, and a call that uses up a wake and then waits keeps the others for longer.
const repeatAfter = time.Second

// A reminder arms the hook again once the thread has stayed in the program's code
// for a whole interval. It has three reasons to; see waker.go.
//
//	reason      set by                fires the hook too, if
//	due         the thread            a call waits
//	unanswered  whoever calls it      a call waits that was sent after that
//	repeating   the reminder          a call waits
//
// It keeps time on a goroutine of its own, since a sender may be in a synctest
// bubble. That sleeps while there is no reason.
type reminder struct {
	thread      *Thread
	start, stop chan struct{}
	idle        atomic.Bool // the thread runs no call, and so no native loop

	mu              sync.Mutex
	due, unanswered bool
	repeating       bool   // and then the interval being timed is repeatAfter
	position        uint64 // the queue's, when the hook was last called
	running         bool   // an interval is being timed
	renewed         bool   // a reason has come since it began
	interval        time.Duration
}

func startReminder(t *Thread) *reminder {
	r := &reminder{thread: t, interval: firstReminder}
	r.start, r.stop = chanstat.Mute(make(chan struct{}, 1)), chanstat.Mute(make(chan struct{}))
	go r.run()
	return r
}

// set comes when the thread cannot be sure that a wake is pending.
func (r *reminder) set() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.due = true
	r.schedule()
}

// called comes before each call of the hook.
func (r *reminder) called() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered, r.position = true, r.thread.queue.position()
	r.schedule()
}

// cancel leaves a first interval to run out, which is cheaper than stopping it each
// time. A longer one would hold up the next reason.
func (r *reminder) cancel() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running && r.interval > firstReminder {
		r.restart()
	}
	r.due, r.unanswered, r.repeating, r.interval = false, false, false, firstReminder
}

// schedule sees that a whole interval is timed from now. The caller holds mu.
func (r *reminder) schedule() {
	if r.renewed = r.running && !r.repeating; !r.renewed {
		r.running, r.repeating = true, false
		r.restart()
	}
}

// restart has run time the interval anew, once mu is released.
func (r *reminder) restart() {
	select {
	case r.start <- struct{}{}:
	default: // It has yet to take the last request.
	}
}

func (r *reminder) run() {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	chanstat.MuteReceiver(timer.C)
	for {
		select {
		case <-r.start:
			r.mu.Lock()
			if r.repeating {
				timer.Reset(repeatAfter)
			} else {
				timer.Reset(r.interval)
			}
			r.mu.Unlock()
		case <-timer.C:
			r.expire()
		case <-r.stop:
			return
		}
	}
}

func (r *reminder) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.due = r.due || r.repeating
	r.running, r.repeating = false, false
	if !r.due && !r.unanswered || r.idle.Load() {
		return
	}
	if r.renewed {
		r.schedule()
		return
	}
	t := r.thread
	t.waker.armHook()
	switch {
	case !t.queue.ready():
	case r.due || r.position != t.queue.position():
		go t.waker.hook.fire() // It takes mu, and may end its goroutine.
	default:
		r.running, r.repeating = true, true
		r.restart()
	}
	r.due, r.unanswered, r.interval = false, false, min(2*r.interval, lastReminder)
}
