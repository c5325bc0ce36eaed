// What the change named sleep needs to know of the one named wake. A thread that computes does
// not give its CPU back for a time slice of the kernel's, so one that is making a call must not
// let it in.

package runtime

// treadleTakeLater is called by a thread that is about to sleep in a call with pp. If only marked
// goroutines want that P, it has sysmon take it once the thread is asleep, and says so.
func treadleTakeLater(pp *p) bool {
	if !treadleWake.active.Load() || !sched.runq.empty() || runqempty(pp) && treadleWake.queue.empty() {
		return false
	}
	now := nanotime()
	if treadleHasWork(pp, now) || !treadleSetState(pp, treadleOther, treadleAsleep) {
		return false
	}
	treadleSetDeadline(pp, now+treadleShortCall)
	return true
}

// treadleAnyComputing reports whether some P runs a marked goroutine that could be interrupted.
func treadleAnyComputing() bool {
	for i := 0; treadleWake.active.Load() && i < min(int(gomaxprocs), treadleGroupCount); i++ {
		if treadleGroups[i].computing.Load() > 0 {
			return true
		}
	}
	return false
}
