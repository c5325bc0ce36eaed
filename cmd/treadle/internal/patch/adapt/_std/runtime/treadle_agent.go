// The controller's goroutine, added to the runtime by --adapt. The
// program must not be able to tell that it is there, so it is a system goroutine
// and it uses no timer. While any timer is pending the runtime reports no
// deadlock, and reads the clock each time it switches goroutines.

package runtime

import "internal/runtime/atomic"

var treadleAgent struct {
	// treadleControl sets running and then reads claimed; TreadleClaim does
	// the reverse. So at least one of them sees the other.
	running atomic.Bool
	claimed atomic.Int32

	note note // on which it sleeps; woken once at most, by a claim

	// Hold adds to holds and then reads awake; treadleWakeUnlessHeld does the reverse.
	holds atomic.Int32

	// awake is set from Control until the controller or the program ends, except in its sleeps.
	awake atomic.Bool
}

// Go runs f on a system goroutine, which is one that starts in this package.
func (Treadle) Go(f func()) { go treadleRun(f) }

func treadleRun(f func()) { f() }

// Control runs f as the controller, unless the program has its own.
func (Treadle) Control(f func()) {
	treadleAgent.awake.Store(true)
	go treadleControl(f)
}

func treadleControl(f func()) {
	a := &treadleAgent
	a.running.Store(true)
	if a.claimed.Load() == 0 {
		f()
	}
	a.awake.Store(false)
	a.running.Store(false)
}

// InLibrary reports whether the process is a C program's, which has loaded this one.
func (Treadle) InLibrary() bool { return islibrary || isarchive }

func (Frame) TreadleClaim() {
	a := &treadleAgent
	if a.claimed.CompareAndSwap(0, 1) {
		notewakeup(&a.note)
	}
	for a.running.Load() {
		Gosched()
		usleep(50)
	}
}

// Hold waits for the controller to sleep, and keeps it asleep until Release, so
// that a test does not count the controller's allocations as its own.
// It gives up after a second: the controller may be waiting for a lock whose
// holder is asleep in the caller's synctest bubble, where time stands still.
func (Treadle) Hold() {
	a := &treadleAgent
	a.holds.Add(1)
	for end := nanotime() + 1e9; a.awake.Load() && nanotime() < end; {
		Gosched()
		usleep(50)
	}
}

// Release ends one Hold.
func (Treadle) Release() { treadleAgent.holds.Add(-1) }

// treadleWakeUnlessHeld ends a sleep. A claim overrides a hold, since the holder
// may be the one that is waiting for the controller to end.
func treadleWakeUnlessHeld() {
	a := &treadleAgent
	for a.awake.Store(true); a.holds.Load() > 0 && a.claimed.Load() == 0; a.awake.Store(true) {
		a.awake.Store(false)
		notetsleep(&a.note, 1e6)
	}
}

// Sleep pauses the controller for ns nanoseconds, and reports whether it should go on.
func (t Treadle) Sleep(ns int64) bool { return t.SleepWhileIdle(ns, ns, 0) }

// SleepWhileIdle is Sleep, repeated while the program makes under rate channel operations
// a second. That costs far less than waking the scheduler. The pauses double up to longest.
func (t Treadle) SleepWhileIdle(ns, longest int64, rate uint64) bool {
	a := &treadleAgent
	treadleSleepAsIdle(func() {
		ops, _ := t.Counts()
		// To notetsleep, less than zero is for ever.
		for ; !notetsleep(&a.note, max(ns, 1)); ns = min(2*ns, longest) {
			before := ops
			if ops, _ = t.Counts(); ops-before >= (rate*uint64(ns)+1e9-1)/1e9 {
				break
			}
		}
	})
	return a.claimed.Load() == 0
}

// treadleSleepAsIdle calls sleep with no P, on a thread that checkdead takes for idle.
// It gives up the P in the same order as stoplockedm.
//
//go:nosplit
func treadleSleepAsIdle(sleep func()) {
	entersyscallblock()
	systemstack(func() {
		treadleAgent.awake.Store(false)
		incidlelocked(1)
		sleep()
		treadleWakeUnlessHeld()
		incidlelocked(-1)
	})
	exitsyscall()
}
