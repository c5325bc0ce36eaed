// GOMAXPROCS under a controller, added to the runtime by --adapt.
//
// While the process is narrow, the controller holds GOMAXPROCS: the runtime does not
// follow the mask, and the controller may lower the number of Ps. The program goes on
// reading and setting its own value. A pool of workers that was sized on one CPU
// would otherwise stay small for good.
//
// Every change, the program's or the controller's, is made whole under one semaphore.
// A change can wait for a collection to end, and without the semaphore one that was
// decided on first could take effect last. Reading takes no lock, since sync.Pool does
// it while pinned. It sees the program's value because own is set before the Ps are
// lowered, and cleared after they are raised.

package runtime

import "internal/runtime/atomic"

var treadleProcs = struct {
	sema      uint32
	own       atomic.Int32 // the program's value during a hold, or else 0
	automatic bool         // the runtime chose that
	cpus      int32        // how many are allowed
}{sema: 1}

func treadleGOMAXPROCS(n int) int {
	p := &treadleProcs
	if n <= 0 {
		// Never less than the truth: sync.Pool indexes an array of this size by P.
		lock(&sched.lock) // The Ps change under this lock, so the two readings agree.
		n := max(gomaxprocs, p.own.Load())
		unlock(&sched.lock)
		return int(n)
	}
	semacquire(&p.sema)
	was := treadleStockGOMAXPROCS(n)
	if p.own.Load() != 0 {
		was, p.automatic = int(p.own.Swap(int32(n))), false
	}
	semrelease(&p.sema)
	return was
}

func treadleSetDefaultGOMAXPROCS() {
	p := &treadleProcs
	semacquire(&p.sema)
	if p.own.Load() == 0 {
		treadleStockSetDefaultGOMAXPROCS()
	} else {
		n := defaultGOMAXPROCS(p.cpus) // This thread's mask may be narrow.
		treadleStockGOMAXPROCS(int(n))
		p.own.Store(n)
		p.automatic = true
	}
	semrelease(&p.sema)
}

// The methods of Frame are found, and described, by package chanstat.

func (Frame) TreadleProcs() int { return treadleStockGOMAXPROCS(0) }

func (Frame) TreadleHoldProcs(limit, cpus int) {
	p := &treadleProcs
	semacquire(&p.sema)
	if p.cpus = int32(cpus); p.own.Load() == 0 {
		lock(&sched.lock)
		p.own.Store(gomaxprocs)
		p.automatic, sched.customGOMAXPROCS = !sched.customGOMAXPROCS, true
		unlock(&sched.lock)
	}
	treadleStockGOMAXPROCS(min(int(p.own.Load()), limit))
	semrelease(&p.sema)
}

func (Frame) TreadleReleaseProcs() {
	p := &treadleProcs
	semacquire(&p.sema)
	if n := p.own.Load(); n != 0 {
		// Sysmon looks once a second, and the next hold may be milliseconds away.
		if p.automatic && debug.updatemaxprocs != 0 {
			n = defaultGOMAXPROCS(0)
		}
		treadleStockGOMAXPROCS(int(n))
		lock(&sched.lock)
		sched.customGOMAXPROCS = !p.automatic
		p.own.Store(0)
		unlock(&sched.lock)
	}
	semrelease(&p.sema)
}
