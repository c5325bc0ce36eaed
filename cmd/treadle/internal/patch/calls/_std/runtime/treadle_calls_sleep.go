// The change named sleep, added to the runtime by "treadle build".
//
// A thread keeps its P in a call until sysmon has seen it there twice, which for a sleep
// of under 10 ms may be never. Here a thread whose function is known to sleep takes its own
// P, as sysmon would, and hands it off. There are no more Ps than GOMAXPROCS says.
//
// Handing off a P wakes a thread to look for work, even if there is no sign of any. That costs
// more than a short sleep saves, and the P is most likely wanted by another thread whose sleep
// is ending, which takes it from the idle list. So here handoffp wakes none unless it has a cause.
//
// Safety. It has these causes, which are those of the two wake-ups that it skips:
//
//	another P has goroutines to spare   whoever queued them found no idle P, and so set needspinning
//	the network or a timer is unwatched treadleNetworkNeedsThread, treadleOthersHaveTimers
//	a finalizer or a cleanup is due     treadleFinalizersWait
//
// Its own queue and timers, the global queue, the collector and the tracer are checked as always.
//
// To start a thread, handoffp borrows the P for a moment. Nobody may take it from the borrower as from a
// thread in a call. So releasing is set while the goroutine's scan bit is held, and whoever gets that
// bit next looks at releasing before it looks at the P.

package runtime

import "internal/runtime/atomic"

// A thread that finds no idle P yields its CPU up to treadleAwaitYields times, for up to treadleAwaitTime
// nanoseconds, if a P was released within that time. Less lets a convoy form. More wastes CPU time where
// goroutines hold all the Ps.
const (
	treadleAwaitYields = 6
	treadleAwaitTime   = 500e3
)

var (
	treadleSleepChange treadleChange
	treadleExactWaits  atomic.Uint64

	// treadleReleased is about when a P was last released.
	treadleReleased struct {
		_ [128]byte
		atomic.Int64
		_ [128]byte
	}
)

func init() {
	treadleSleepChange.add("sleep", []treadleMetric{
		{name: "released", unit: "calls", help: "C calls and system calls that gave up their P at once.",
			ofP: func(pp *p) uint64 { return pp.treadleReleases }},
		{name: "exact", unit: "events", help: "Waits for a timer that were meanwhile not rounded up to a millisecond.", read: treadleExactWaits.Load},
	})
}

// treadleRelease hands off the P of mp, which is the caller's and has just left Go.
func treadleRelease(mp *m) {
	pp := mp.p.ptr()
	if pp == nil || treadleTakeLater(pp) {
		return
	}
	thread, ok := setBlockOnExitSyscall(pp)
	if !ok {
		return // Another thread is at work on it.
	}
	if thread.mp != mp {
		thread.resume()
		return
	}
	mp.treadleStay.releasing.Store(true)
	thread.takeP()
	thread.resume()
	pp.treadleReleases++
	if now := nanotime(); now-treadleReleased.Load() > treadleAwaitTime/8 {
		treadleReleased.Store(now)
	}
	handoffp(pp)
	mp.treadleStay.releasing.Store(false)
}

// treadleAwaitP is called by a thread that is about to come back from a call, and has no P. If others
// are releasing theirs, one will be free in a moment, and its holder may be waiting for this CPU. To
// queue for it would have it handed to a sleeping thread, and the next to come back would queue too.
func treadleAwaitP(now int64) {
	if now-treadleReleased.Load() > treadleAwaitTime || treadleAnyComputing() {
		return
	}
	for i := 0; i < treadleAwaitYields && sched.npidle.Load() == 0 && nanotime()-now < treadleAwaitTime; i++ {
		osyield()
	}
}

func treadleReleasedLately(now int64) bool { return now-treadleReleased.Load() < forcePreemptNS }

func treadleIsReleasing() bool { return getg().m.treadleStay.releasing.Load() }

func treadleNetworkNeedsThread() bool { return netpollAnyWaiters() && sched.lastpoll.Load() != 0 }

// treadleOthersHaveTimers may say true of a P that is running. The caller holds sched.lock.
func treadleOthersHaveTimers(pp *p) bool {
	for i := range timerpMask {
		word := atomic.Load(&timerpMask[i])
		if i == int(pp.id/32) {
			word &^= 1 << (pp.id % 32)
		}
		if word != 0 {
			return true
		}
	}
	return false
}

// treadleTendCalls is sysmon's part. It reports whether sysmon should go on ticking though
// every P is idle. Otherwise each thread that came back from a sleep would have to wake it.
func treadleTendCalls(now int64) bool {
	released := treadleReleasedLately(now)
	if released || treadleQuota.overdrawn.Load() {
		treadleTendQuota(now)
	}
	return treadleTendCrowd(now) || released
}
