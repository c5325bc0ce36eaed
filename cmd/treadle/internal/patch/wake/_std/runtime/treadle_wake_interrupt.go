// How a marked goroutine is stopped, for the change named wake.
//
// It is preempted as sysmon would do it, with a signal. That can arrive some microseconds
// late, and cut short a system call that the thread has begun meanwhile. So the sender
// counts itself in m.treadleWake.signals and then looks whether the thread is in Go, while
// the thread leaves Go and then looks at the count. One of them sees the other, unless
// the call is lazy and its mark is still in the CPU's store buffer. That is far rarer than
// the same race with Go's own signals.

package runtime

import "internal/runtime/atomic"

const (
	// treadleGroupCount is how many groups the Ps are dealt into. A search looks at each group
	// and at the Ps of one, so it is shortest near the square root of their number.
	treadleGroupCount = 16

	// A marked goroutine that wakes others makes room for them once in treadleYieldGap
	// nanoseconds, and up to treadleYields times in a row. More often would slow a producer
	// whose channel has a buffer. Less often would leave more wake-ups to sysmon.
	treadleYieldGap = 50e3
	treadleYields   = 4

	// treadleFirstRetry is how many nanoseconds a goroutine that came back from a call waits before
	// another marked one is stopped for it. A shorter time stops more of them for nothing.
	treadleFirstRetry = 30e3

	// treadleShortCall is how many nanoseconds a marked goroutine is given to come back from
	// C or a system call. With more, a P waits longer for one that sleeps. With less, one that
	// makes short calls changes threads for nothing.
	treadleShortCall = 20e3
)

// A treadleGroup lets a thread with no P and no lock find the Ps that need it.
type treadleGroup struct {
	computing atomic.Int32   // its Ps in that state
	deadline  atomic.Int64   // no later than those of its Ps; 0 for none
	first     atomic.Uintptr // a list of Ps, to which only sysmon adds
	_         [104]byte
}

var treadleGroups [treadleGroupCount]treadleGroup

//go:nosplit
func treadleGroupOf(pp *p) *treadleGroup { return &treadleGroups[uint32(pp.id)%treadleGroupCount] }

// treadleWakeM is a field of m.
type treadleWakeM struct {
	signals atomic.Uint32 // twice the threads that are about to send one, plus 1 if any has
	urgent  bool          // it has just queued a goroutine that came back from a call, and should not wait
	lostP   int64         // when a marked goroutine in a call lost its P, or 0
}

//go:nosplit
func treadleSetState(pp *p, old, new uint32) bool {
	if !pp.treadleWake.state.CompareAndSwap(old, new) {
		return false
	}
	if count := &treadleGroupOf(pp).computing; new == treadleComputing {
		count.Add(1)
	} else if old == treadleComputing {
		count.Add(-1)
	}
	return true
}

//go:nosplit
func treadleSetOther(pp *p) {
	for !treadleSetState(pp, pp.treadleWake.state.Load(), treadleOther) {
	}
}

// treadleSaturated reports whether a woken goroutine would find no P that is looking for work.
func treadleSaturated() bool { return sched.npidle.Load() == 0 && sched.nmspinning.Load() == 0 }

// treadleInterruptSome stops up to n marked goroutines, and returns how many.
//
//go:nowritebarrierrec
func treadleInterruptSome(n int32) (stopped int32) {
	groups := uint32(min(gomaxprocs, treadleGroupCount))
	start, probes := cheaprandn(groups), int64(0)
	for i := uint32(0); i < groups && stopped < n; i++ {
		group := &treadleGroups[(start+i)%groups]
		for pp := puintptr(group.first.Load()).ptr(); pp != nil && stopped < n && group.computing.Load() > 0; pp = pp.treadleWake.next.ptr() {
			if probes++; pp.treadleWake.state.Load() == treadleComputing && treadleInterrupt(pp, treadleComputing) {
				stopped++
			}
		}
	}
	if probes > 0 {
		treadleWakeCounts.probes.Add(probes)
	}
	return stopped
}

// treadleInterrupt stops the goroutine on pp, if that is still in the given state. Like
// sysmon, it reads the P without owning it.
//
//go:nowritebarrierrec
func treadleInterrupt(pp *p, state uint32) bool {
	mp := pp.m.ptr()
	if mp == nil || !treadleSetState(pp, state, treadleAsked) {
		return false
	}
	treadleWakeCounts.interrupts.Add(1)
	signals := &mp.treadleWake.signals
	signals.Add(2)
	sent := preemptone(pp)
	if sent {
		for n := signals.Load(); !signals.CompareAndSwap(n, n|1); n = signals.Load() {
		}
	}
	signals.Add(-2)
	if gp := mp.curg; !sent && gp != nil {
		gp.preempt = true // for exitsyscall
		treadleSetDeadline(pp, nanotime()+treadleShortCall)
	}
	return true
}

// treadleTakeSignal has any signal that was meant for Go code arrive now. A system call does that.
//
//go:nowritebarrierrec
func treadleTakeSignal() {
	for mp := getg().m; ; {
		n := mp.treadleWake.signals.Load()
		if n > 1 || mp.signalPending.Load() != 0 {
			osyield()
		}
		if n <= 1 && mp.treadleWake.signals.CompareAndSwap(n, 0) {
			return
		}
	}
}

// treadleMakeRoom is called when a marked or locked goroutine on mp has woken another. It stops in
// goready, or if it holds a lock there, at its next call of a function.
func treadleMakeRoom(mp *m, woken *g) {
	pp := mp.p.ptr()
	if mp.lockedg != 0 && mp.curg != nil {
		// One that is locked costs two thread switches to stop, and is most likely answering
		// calls. So this counts as a wait.
		mp.curg.treadleMark = 0
		treadleSwitched(pp)
		return
	}
	if mp.curg == nil || woken.treadleMark != 0 || !treadleWakeChange.on || !treadleSaturated() {
		return
	}
	w, now := &pp.treadleWake, nanotime()
	if w.nextYield <= now && treadleSetState(pp, treadleComputing, treadleAsked) {
		w.nextYield = max(w.nextYield, now-treadleYields*treadleYieldGap) + treadleYieldGap
		w.yields++
		mp.curg.preempt = true
		mp.curg.stackguard0 = stackPreempt
	}
}

// treadleYieldIfAsked is the end of goready.
func treadleYieldIfAsked() {
	if gp := getg(); gp.preempt && canPreemptM(gp.m) && gp.m.p.ptr().treadleWake.state.Load() == treadleAsked {
		mcall(gopreempt_m)
	}
}

// treadleLostP is called as pp is taken from mp, which is in C or in a system call.
func treadleLostP(mp *m, pp *p) {
	if pp.treadleWake.state.Load() >= treadleComputing {
		mp.treadleWake.lostP = nanotime()
	}
}

// treadleReturnsLast is called, under sched.lock, when gp has come back from a call and found
// no P. It reports whether it has queued gp with the marked goroutines. That is the place of
// one that has not waited, but was only caught in one of many short calls.
func treadleReturnsLast(gp *g) bool {
	w, active := &getg().m.treadleWake, treadleWake.active.Load()
	w.urgent = active && treadleReturnChange.on && nanotime()-w.lostP > treadleShortCall
	gp.treadleMark, w.lostP = 0, 0
	if !active || w.urgent {
		if GOOS == "linux" && treadleAnyComputing() {
			// It keeps its thread, since Linux is quick to wake one that mostly sleeps.
			gp.lockedm.set(getg().m)
			getg().m.lockedg.set(gp)
		}
		return false
	}
	gp.treadleMark = treadleKnown
	treadlePutLast(gp)
	sched.needspinning.Store(1) // as wakep would
	return true
}

// treadleEndKeptThread is called once such a goroutine has a P.
func treadleEndKeptThread(gp *g) {
	if mp := getg().m; mp.lockedInt == 0 && mp.lockedExt == 0 {
		gp.lockedm, mp.lockedg = 0, 0
	}
}

// treadleReturned follows, once the lock is released.
func treadleReturned() {
	// On Darwin a signal is sent under a lock that sleeps on the thread's note, which the scheduler may now wake.
	const signalUsesNote = GOOS == "darwin" || GOOS == "ios"
	mp := getg().m
	if mp.treadleWake.urgent && (!signalUsesNote || mp.lockedg == 0) && treadleInterruptSome(1) > 0 {
		treadleWakeCounts.returns.Add(1)
	}
	if signalUsesNote {
		mp.treadleWake.urgent = false // so treadleRetry is not called
	}
}

// treadleRetry is called as that thread parks. The kernel may not be running the thread that it
// interrupted, so it tries others for as long as goroutines are waiting. It leaves its note set.
//
//go:nowritebarrierrec
func treadleRetry() {
	mp := getg().m
	mp.treadleWake.urgent = false
	for wait := int64(treadleFirstRetry); wait < treadleLookPeriod && !notetsleep(&mp.park, wait) && !sched.runq.empty(); wait *= 2 {
		treadleInterruptSome(1)
	}
}
