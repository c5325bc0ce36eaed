// GOMAXPROCS as the program sees it, added to the runtime by "treadle build".
// The program reads the value that it would have without the controller: a pool
// of workers that was sized during a trial on one CPU would stay small for good.
// A value that the program sets is a ceiling for the controller.

package runtime

import "internal/runtime/atomic"

var treadleProcs struct {
	shown   atomic.Int32 // the value before the controller lowered it, or 0
	chosen  atomic.Int32 // what the program set, or 0 for the default
	lowered int32        // what the controller set; its own
}

func treadleIsController() bool { return getg().goid == treadleAgent.goid.Load() }

func treadleGOMAXPROCS(n int) int {
	p := &treadleProcs
	if treadleIsController() {
		if n > 0 {
			if chosen := int(p.chosen.Load()); chosen > 0 {
				n = min(n, chosen)
			}
			p.shown.CompareAndSwap(0, gomaxprocs)
			p.lowered = int32(n)
		}
		return treadleStockGOMAXPROCS(n)
	}
	shown := p.shown.Load()
	if n > 0 {
		p.chosen.Store(int32(n))
		p.shown.Store(0)
	}
	// Never less than the truth: sync.Pool indexes an array of this size by P.
	// The controller may lower or raise it while this call is preempted.
	actual := treadleStockGOMAXPROCS(n)
	if n <= 0 {
		shown = max(shown, p.shown.Load())
	}
	return max(actual, int(shown))
}

func treadleSetDefaultGOMAXPROCS() {
	p := &treadleProcs
	if !treadleIsController() {
		p.chosen.Store(0)
	}
	if chosen := p.chosen.Load(); chosen > 0 {
		treadleStockGOMAXPROCS(int(chosen))
	} else {
		treadleStockSetDefaultGOMAXPROCS()
	}
	p.shown.Store(0)
}

// treadleSettleProcs stops showing an old value once the controller's is no
// longer in force, or no longer lower. The controller calls it.
func treadleSettleProcs() {
	p := &treadleProcs
	if gomaxprocs != p.lowered || gomaxprocs >= p.shown.Load() {
		p.shown.Store(0)
	}
}
