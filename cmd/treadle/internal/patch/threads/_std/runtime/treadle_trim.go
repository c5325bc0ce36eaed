// The change named trim, added to the runtime by "treadle build".
//
// A burst of blocking C calls leaves a thread for each, and Go keeps them all, with whatever
// C touched of their stacks. Ending one is never provably safe: it may be the parent of a
// child with Pdeathsig, or have a destructor in a library that was unloaded. So the thread
// stays, and once it has been idle for a while it gives back the unused part of its stack.
//
// Safety. It does so itself, below its own frames, and within the bounds that the C library
// reports. Nothing lives there: it has returned from all its calls, and signals use another
// stack. If it is woken meanwhile, its note stays set for mPark.

package runtime

import (
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

const (
	// treadleKeptThreads is how many idle threads are no sign of a burst, and so are never woken for this.
	treadleKeptThreads = 8

	// treadleTrimAfter is how many nanoseconds a thread is idle first. If that is shorter, bursts
	// that come often pay for their pages again.
	treadleTrimAfter = 5e9

	// treadleStackInUse is how much is kept below the caller's frame, for the calls that it makes.
	treadleStackInUse = 16 << 10
)

var (
	treadleTrimChange treadleChange
	treadleTrimmed    atomic.Uint64
)

func init() {
	treadleTrimChange.unfit = treadleSeccompRisk
	treadleTrimChange.add("trim", []treadleMetric{
		{name: "stacks", unit: "threads", help: "Times that an idle thread gave back the memory of its stack.", read: treadleTrimmed.Load},
	})
}

// treadleTrimWhenIdle is called by a thread that is on the idle list, before it parks. On other
// systems than Linux, giving memory back can make it unusable or leave it resident.
//
//go:nowritebarrierrec
func treadleTrimWhenIdle() {
	mp := getg().m
	if GOOS != "linux" || !treadleTrimChange.on || !iscgo || mp == &m0 || mp.treadleTrimmedAt == mp.ncgocall ||
		notetsleep(&mp.park, treadleTrimAfter) {
		return
	}
	mp.treadleTrimmedAt = mp.ncgocall

	// The bounds in g0 are an estimate, which can reach into another thread's memory.
	var bounds [2]uintptr
	treadleExtraCall(func() {
		if inGo := treadleGoStackBounds(); inGo != nil {
			bounds[0], bounds[1] = inGo()
		} else if _cgo_getstackbound != nil {
			asmcgocall(_cgo_getstackbound, unsafe.Pointer(&bounds))
		}
	})
	sp := sys.GetCallerSP()
	low, high := alignUp(bounds[0], physPageSize), alignDown(sp-treadleStackInUse, physPageSize)
	if bounds[0] != 0 && low < high && sp < bounds[1] {
		treadleDropPages(unsafe.Pointer(low), high-low)
		treadleTrimmed.Add(1)
	}
}
