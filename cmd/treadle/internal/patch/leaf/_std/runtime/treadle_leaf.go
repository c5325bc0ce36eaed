// The change named leaf, added to the runtime by "treadle build".
//
// Most of the cost of a cgo call is entersyscall and exitsyscall, whose work
// matters only if another thread needs the goroutine or its P during the call.
// So a call leaves them out, and marks its M instead. A thread that does need
// something finds the mark, and does the work of entersyscall on the caller's
// behalf. From then on it is an ordinary call. This is right for a call of any
// length, so nothing has to be known about the function.
//
//	m.treadleLeaf        goroutine  next state, and who sets it
//	none                 any        lazy, by the caller as it enters C
//	lazy                 _Grunning  none, by the caller as it leaves C; or
//	                                entering, by any thread. Each uses a CAS
//	entering             either     entered, by that thread; the caller waits
//	entered              _Gsyscall  none, by the caller, before exitsyscall
//
// Safety. While the state is not none, the caller runs only what it would
// between entersyscall and exitsyscall, and has recorded where its stack can be
// scanned from. So it may be put in _Gsyscall at any moment, and the CAS decides
// whether it was. A return from a callback enters C in the same way, and so does
// a thread that C owns, until it gives up its M in dropm.
//
// Progress. The runtime gets at a running goroutine through preemptone and
// suspendG, and at the P of one in a system call through setBlockOnExitSyscall.
// Each first calls treadleEnterFor, and so sees what it would in a stock program.
// A call that blocks therefore holds up nothing, and is sent no more signals than
// any other. Whoever just misses a call looks again: suspendG in its loop, sysmon
// at its next tick, and a stop of the world in treadleStopLeaves.
//
// Whenever entersyscall has more to do than change the goroutine's status, the
// call takes the normal path. Tracing starts with the world stopped, so it never
// meets a lazy call.

package runtime

import (
	"internal/goarch"
	"internal/goexperiment"
	"internal/runtime/sys"
	"unsafe"
)

const (
	treadleNone = iota
	treadleLazy
	treadleEntering
	treadleEntered
)

var treadleLeafChange treadleChange

func init() {
	treadleLeafChange.add("leaf", []treadleMetric{
		{name: "calls", unit: "calls", help: "C calls and returns from callbacks that began without telling the scheduler.",
			ofP: func(pp *p) uint64 { return pp.treadleLeafCalls }},
	})
}

// treadleEnterLazily stands in for reentersyscall if that would only change the status, and
// reports whether it did. With no pc it records its caller's frame, as entersyscall does.
//
//go:nosplit
//go:noinline
func treadleEnterLazily(pc, sp uintptr) bool {
	// From Go 1.28, Windows relies on the status to suspend no thread that is in C.
	if goexperiment.RuntimeSecret || GOOS == "windows" && treadleGoMinor >= 28 {
		return false
	}
	gp := getg()
	mp := gp.m
	pp := mp.p.ptr()
	if !treadleLeafChange.on || traceEnabled() || gp.bubble != nil || sched.gcwaiting.Load() || sched.sysmonwait.Load() || pp.runSafePointFn != 0 {
		return false
	}
	if pc == 0 {
		pc, sp = sys.GetCallerPC(), sys.GetCallerSP()
	}
	// Nothing follows frame pointers through a call to C.
	gp.syscallpc, gp.syscallsp, gp.syscallbp = pc, sp, 0
	pp.treadleLeafCalls++
	if goarch.IsAmd64|goarch.Is386 != 0 {
		// Here a plain store is a release, and StoreRelease is a locked instruction.
		*(*uint32)(unsafe.Pointer(&mp.treadleLeaf)) = treadleLazy
	} else {
		mp.treadleLeaf.StoreRelease(treadleLazy)
	}
	return true
}

// treadleExitLazily stands in for exitsyscall if it can, and reports whether it did.
// If not, the caller must call treadleAwaitEntry, and then exitsyscall.
//
//go:nosplit
func treadleExitLazily(mp *m) bool {
	if state := &mp.treadleLeaf; state.Load() != treadleLazy || !state.CompareAndSwap(treadleLazy, treadleNone) {
		return false
	}
	mp.curg.syscallsp = 0
	mp.p.ptr().syscalltick++ // or a run of short calls would look like one long one
	return true
}

// treadleInLeaf reports whether gp is in a lazy call. A traceback must then start
// where the call did, as for a system call, even if gp is still _Grunning.
func treadleInLeaf(gp *g) bool {
	mp := gp.m
	return mp != nil && mp.curg == gp && mp.treadleLeaf.Load() != treadleNone
}

//go:nosplit
func treadleAwaitEntry(mp *m) {
	if mp.treadleLeaf.Load() != treadleNone {
		systemstack(func() { treadleEndEntered(mp) })
	}
}

// treadleEndEntered is called, on the system stack, when the state is not lazy.
//
//go:nosplit
func treadleEndEntered(mp *m) {
	for mp.treadleLeaf.Load() == treadleEntering {
		osyield()
	}
	mp.treadleLeaf.Store(treadleNone)
}

// treadleEnterFor does the work of entersyscall for mp, if that is in a lazy
// call. It must not be preempted, since mp may be waiting for it.
//
//go:nosplit
//go:nowritebarrierrec
func treadleEnterFor(mp *m) {
	if mp == nil || mp.treadleLeaf.Load() != treadleLazy || !mp.treadleLeaf.CompareAndSwap(treadleLazy, treadleEntering) {
		return
	}
	mp.oldp, mp.syscalltick = mp.p, mp.p.ptr().syscalltick
	casgstatus(mp.curg, _Grunning, _Gsyscall)
	mp.treadleLeaf.Store(treadleEntered)
}

// treadleStopLeaves takes the Ps of calls that began just as the world was told
// to stop. Sysmon cannot be left to do so, because it sleeps during a stop.
func treadleStopLeaves() {
	lock(&sched.lock)
	for _, pp := range allp {
		if thread, ok := setBlockOnExitSyscall(pp); ok {
			thread.gcstopP()
			thread.resume()
			if sched.stopwait == 0 {
				notewakeup(&sched.stopnote)
			}
		}
	}
	unlock(&sched.lock)
}
