// Work at the end of the program, added to the runtime by "treadle build". The
// program still ends as it would have: whichever of an exit, a panic and a
// signal comes first decides how.

package runtime

import "internal/runtime/atomic"

var treadleEnd struct {
	hooks []func() // appended to during init only
	armed atomic.Bool
	owner atomic.Uint64 // the goroutine that runs the hooks
	done  atomic.Bool
	fatal atomic.Bool // a panic or a signal began it, and will end the process
}

// AtEnd arranges for f to run when main returns, on os.Exit, on a panic that
// nothing recovers, and on a signal that kills quietly. Call it during init.
// The last to be arranged runs first.
func (Treadle) AtEnd(f func()) {
	e := &treadleEnd
	e.hooks = append(e.hooks, f)
	if !e.armed.Load() {
		treadleWatchSignals()
		e.armed.Store(true)
	}
}

// treadleFinish runs the hooks once, and returns when they have run. If the
// process is already dying of something else, it does not return.
func treadleFinish(fatal bool) {
	e := &treadleEnd
	if !e.armed.Load() || e.owner.Load() == getg().goid {
		return
	}
	if e.owner.CompareAndSwap(0, getg().goid) {
		e.fatal.Store(fatal)
		for i := len(e.hooks) - 1; i >= 0; i-- {
			e.hooks[i]()
		}
		e.done.Store(true)
		return
	}
	for !e.done.Load() || e.fatal.Load() {
		Gosched()
		usleep(100)
	}
}

// treadleExiting is called before the process exits with a code of its choice.
func treadleExiting() {
	treadleFinish(false)
	treadleDieIfSignalled()
}
