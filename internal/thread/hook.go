package thread

import "sync/atomic"

// A hook decides when Config.Wake is armed. That is harder than for the other listeners,
// because the thread cannot see the loop that Wake is for:
//
//   - Any call may use up a wake, by handling native events.
//   - Any call may start a loop that waits before it polls.
//
// To call Wake before each entry would be safe, but would fill the toolkit's queue and
// crowd out input. So the listener is armed about once for each poll, and this holds
// whenever the thread passes control to the program's code:
//
//	The listener is armed and the queue is empty; or a poll has just ended by
//	calling Wake; or the reminder is running.
//
// The reminder arms the listener later, and fires it if calls wait. Nearly always the
// thread comes back first, and cancels it.
//
// The methods are for the thread alone, but for arm, which the reminder calls too.
type hook struct {
	// Constant.
	listener *listener
	queue    *queue

	armedThisPoll atomic.Bool // the listener has been armed since the last poll began
	reminder      reminder
}

func newHook(l *listener, wake func()) *hook {
	h := &hook{listener: l, queue: l.waker.queue}
	h.reminder.init(h)
	l.set(func() { h.reminder.wakeCalled(); wake() })
	return h
}

func startHook(l *listener, wake func()) *hook {
	h := newHook(l, wake)
	go h.reminder.keepTime()
	h.arm()
	return h
}

func (h *hook) stop() {
	h.listener.set(nil)
	close(h.reminder.stop)
}

func (h *hook) arm() {
	h.armedThisPoll.Store(true)
	h.listener.arm()
}

// beforePoll comes first in a poll. The wake that led to it has been used.
func (h *hook) beforePoll() {
	h.reminder.cancel()
	h.listener.disarm()
	h.armedThisPoll.Store(false)
}

// beforeEntry comes when an entry has been taken. It must not call Wake, since a
// Goexit there would lose the entry.
func (h *hook) beforeEntry() {
	h.reminder.threadIdle.Store(false)
	if !h.armedThisPoll.Load() && !h.queue.ready() {
		h.arm()
	}
	if !h.listener.isArmed() || h.queue.ready() {
		h.reminder.wakeMayBeLost()
	}
}

// afterPoll comes last in a poll, whose caller may be about to wait.
func (h *hook) afterPoll() {
	if !h.armedThisPoll.Load() { // This poll's one wake is still to be had.
		h.reminder.cancel()
		h.armedThisPoll.Store(true)
		h.listener.armOrFire()
		return
	}
	if !h.queue.ready() {
		h.reminder.cancel()
		h.listener.arm()
	}
	if h.queue.ready() { // Its wake may have been used up.
		h.reminder.wakeMayBeLost()
	}
}

// beforeIdle comes when the thread is to wait in the parker, and so in no native loop.
func (h *hook) beforeIdle() {
	h.reminder.threadIdle.Store(true)
	h.reminder.cancel()
}
