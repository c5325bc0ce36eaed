// A thread that waits for the network while marked goroutines have the Ps, for the change
// named wake. Go has one waiting there only while a P is idle.
//
// It takes the place of that thread, by the same swap of sched.lastpoll, and needs nothing
// from the OS that Go does not use already. It runs no goroutine and no timer. So whenever it
// gives the place up it calls wakep, and an ordinary thread takes over. One that goes idle with
// an earlier timer interrupts it with netpollBreak, as it would any other.

package runtime

import "internal/runtime/atomic"

// treadlePollFor is how many nanoseconds the thread waits before it asks whether it is still
// needed. More would delay the report of a deadlock, and less costs more wake-ups.
const treadlePollFor = 10 * forcePreemptNS

var treadlePoller struct {
	started atomic.Uint32
	polling atomic.Bool // A new timer is no reason to interrupt it, unless a P is idle.
	sleeper treadleSleeper
}

// treadleStartPoller starts the thread, the first time that it could be needed. That takes a P.
func treadleStartPoller() {
	if p := &treadlePoller; p.started.Load() == 0 && treadleShouldPoll() && p.started.CompareAndSwap(0, 1) {
		newm(treadlePoll, nil, -1)
	}
}

func treadleShouldPoll() bool {
	return treadleWakeChange.on && treadleWake.active.Load() && sched.npidle.Load() == 0 &&
		netpollinited() && netpollAnyWaiters() && sched.lastpoll.Load() != 0
}

// treadleWakePoller is called when there is a marked goroutine that could be interrupted.
func treadleWakePoller() {
	if treadleShouldPoll() {
		treadlePoller.sleeper.wakeBy(0)
	}
}

//go:nowritebarrierrec
func treadlePoll() {
	for p := &treadlePoller; ; {
		for treadleShouldPoll() && sched.lastpoll.Swap(0) != 0 && treadlePollOnce() {
		}
		if sched.npidle.Load() != 0 {
			wakep()
		}
		p.sleeper.until.Store(maxWhen)
		incidlelocked(1)
		p.sleeper.sleep(-1)
		incidlelocked(-1)
	}
}

// treadlePollOnce reports whether the thread should go on. If it finds no goroutine to
// interrupt, the Ps are doing better by polling for themselves.
func treadlePollOnce() bool {
	treadlePoller.polling.Store(true)
	sched.pollUntil.Store(nanotime() + treadlePollFor)
	list, delta := netpoll(treadlePollFor)
	treadlePoller.polling.Store(false)
	sched.pollUntil.Store(0)
	sched.lastpoll.Store(nanotime())
	n := list.size - sched.npidle.Load()
	treadleWakeCounts.polled.Add(int64(list.size))
	injectglist(&list)
	netpollAdjustWaiters(delta)
	return n <= 0 || treadleInterruptSome(n) > 0
}
