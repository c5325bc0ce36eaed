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

// repeatAfter is when a wake is repeated that has brought no poll, although nothing else
// has happened. Shorter, and a long call collects more wakes in the toolkit's queue;
// longer, and a call that uses up a wake and then waits keeps the others for longer.
const repeatAfter = time.Second

// A reminder is a hook's timer. It arms the hook again once the thread has stayed in
// the program's code for a whole interval. It runs for two reasons, which the next
// poll cancels:
//
//	reason      meaning                               if calls wait, Wake is called
//	mayBeLost   a call may have used up the wake      after the interval
//	unanswered  Wake was called, but may have done    after the interval if a call has been
//	            nothing, as while a toolkit starts    sent since, or else after repeatAfter
//
// It keeps time on a goroutine of its own, since a sender may be in a synctest bubble.
type reminder struct {
	// Constant.
	hook        *hook
	reset, stop chan struct{} // to keepTime

	threadIdle atomic.Bool // written by the thread: it runs no call, and so no native loop

	mu         sync.Mutex // guards the rest
	mayBeLost  bool
	unanswered bool
	position   uint64 // the queue's, when Wake was last called
	timer      timerState
	interval   time.Duration
}

// A timerState says what a reminder's timer is timing. To reset the timer for each
// reason would cost each call, so one that is running is left to run out.
type timerState uint8

const (
	timerOff      timerState = iota
	timerRunning             // the interval
	timerExtended            // the interval, and then another, since a reason came meanwhile
	timerRepeat              // repeatAfter
)

func (r *reminder) init(h *hook) {
	r.hook, r.interval = h, firstReminder
	r.reset, r.stop = chanstat.Mute(make(chan struct{}, 1)), chanstat.Mute(make(chan struct{}))
}

// wakeMayBeLost comes when the thread cannot be sure that a wake is pending.
func (r *reminder) wakeMayBeLost() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mayBeLost = true
	r.timeInterval()
}

// wakeCalled comes before each call of Wake.
func (r *reminder) wakeCalled() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unanswered, r.position = true, r.hook.queue.position()
	r.timeInterval()
}

// timeInterval sees that at least a whole interval passes from now. The caller holds mu.
func (r *reminder) timeInterval() {
	if r.timer == timerRunning || r.timer == timerExtended {
		r.timer = timerExtended
	} else {
		r.setTimer(timerRunning)
	}
}

// cancel drops the reasons.
func (r *reminder) cancel() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != timerOff && r.interval > firstReminder {
		r.setTimer(timerRunning) // The long interval would hold up the next reason.
	}
	r.mayBeLost, r.unanswered, r.interval = false, false, firstReminder
}

// expire comes when the timer has run out.
func (r *reminder) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	was := r.timer
	r.timer = timerOff
	r.mayBeLost = r.mayBeLost || was == timerRepeat
	if !r.mayBeLost && !r.unanswered || r.threadIdle.Load() {
		return
	}
	if was == timerExtended {
		r.setTimer(timerRunning)
		return
	}
	h := r.hook
	h.arm()
	switch {
	case !h.queue.ready(): // The next sender fires it.
	case r.mayBeLost || r.position != h.queue.position():
		go h.listener.fire() // It takes mu, and may end its goroutine.
	default:
		r.setTimer(timerRepeat)
	}
	r.mayBeLost, r.unanswered, r.interval = false, false, min(2*r.interval, lastReminder)
}

// setTimer has keepTime start the timer anew, once the caller has released mu.
func (r *reminder) setTimer(state timerState) {
	r.timer = state
	select {
	case r.reset <- struct{}{}:
	default: // It has yet to take the last request.
	}
}

func (r *reminder) keepTime() {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	chanstat.MuteReceiver(timer.C)
	for {
		select {
		case <-r.reset:
			r.mu.Lock()
			if r.timer == timerRepeat {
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
