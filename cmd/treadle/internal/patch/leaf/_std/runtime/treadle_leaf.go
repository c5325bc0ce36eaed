// The change named leaf, added to the runtime by "treadle build".
//
// Most of the cost of a cgo call is entersyscall and exitsyscall, whose work
// matters only if another thread needs the goroutine or its P during the call.
// A call to a function that the user has named leaves them out, and marks its M
// instead. A thread that does need something finds the mark, and does the work
// of entersyscall on the caller's behalf. From then on it is an ordinary call.
//
//	m.treadleLeaf.state  goroutine  next state, and who sets it
//	none                 any        lazy, by the caller as it enters C
//	lazy                 _Grunning  none, by the caller as it leaves C; or
//	                                entering, by any thread. Each uses a CAS
//	entering             either     entered, by that thread; the caller waits
//	entered              _Gsyscall  none, by the caller, before exitsyscall
//
// Safety. While the state is not none, the caller runs only what it would
// between entersyscall and exitsyscall, and has recorded where its stack can be
// scanned from. So it may be put in _Gsyscall at any moment, and the CAS decides
// whether it was. The frame recorded is cgocall's caller, which cgo generated and
// which holds the arguments. Cgocall's own points only to that, to C and to its M.
// A callback leaves C and enters it again, in the same way.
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
	"internal/runtime/atomic"
	"unsafe"
)

const (
	treadleNone = iota
	treadleLazy
	treadleEntering
	treadleEntered
)

// treadleLeaf is a field of m.
type treadleLeaf struct {
	state atomic.Uint32
	since int64 // when the state became entered
}

// treadleEnterLeaf stands in for entersyscall if it can, and reports whether it
// did. pc and sp are those of cgocall's caller. Cgocall first tries the usual
// cases itself, since even this call would cost a tenth of a short leaf.
//
//go:nosplit
func treadleEnterLeaf(pc, sp uintptr) bool {
	watch := treadleSiteAt(pc).watch.Load()
	if watch == treadleNotLeaf || !treadleCanBeLazy(getg()) {
		return false
	}
	treadleBeLazy(getg(), pc, sp)
	if watch > 0 {
		treadleEnterFor(getg().m) // so that it is timed
	}
	return true
}

// treadleCanBeLazy reports whether entersyscall would only change the status.
//
//go:nosplit
func treadleCanBeLazy(gp *g) bool {
	return !goexperiment.RuntimeSecret && !traceEnabled() && gp.bubble == nil &&
		!sched.gcwaiting.Load() && !sched.sysmonwait.Load() && gp.m.p.ptr().runSafePointFn == 0
}

//go:nosplit
func treadleBeLazy(gp *g, pc, sp uintptr) {
	// Nothing follows frame pointers through a call to C.
	gp.syscallpc, gp.syscallsp, gp.syscallbp = pc, sp, 0
	gp.m.p.ptr().treadleLeafCalls++
	if goarch.IsAmd64|goarch.Is386 != 0 {
		// Here a plain store is a release, and StoreRelease is a locked instruction.
		*(*uint32)(unsafe.Pointer(&gp.m.treadleLeaf.state)) = treadleLazy
	} else {
		gp.m.treadleLeaf.state.StoreRelease(treadleLazy)
	}
}

// treadleExitLeaf stands in for exitsyscall if it can, and reports whether it did.
// If not, the caller must call treadleAwaitEntry, and then exitsyscall.
//
//go:nosplit
func treadleExitLeaf(mp *m) bool {
	if state := &mp.treadleLeaf.state; state.Load() != treadleLazy || !state.CompareAndSwap(treadleLazy, treadleNone) {
		return false
	}
	mp.curg.syscallsp = 0
	mp.p.ptr().syscalltick++ // or a run of short calls would look like one long one
	return true
}

// treadleInLeaf reports whether gp is in a leaf call. A traceback must then start
// where the call did, as for a system call, even if gp is still _Grunning.
func treadleInLeaf(gp *g) bool {
	mp := gp.m
	return mp != nil && mp.curg == gp && mp.treadleLeaf.state.Load() != treadleNone
}

//go:nosplit
func treadleAwaitEntry(mp *m) {
	if mp.treadleLeaf.state.Load() != treadleNone {
		systemstack(treadleEndEntered)
	}
}

func treadleEndEntered() {
	mp := getg().m
	leaf := &mp.treadleLeaf
	for leaf.state.Load() != treadleEntered {
		osyield()
	}
	leaf.state.Store(treadleNone)
	treadleFindSite(mp.curg.syscallpc).noteStay(nanotime() - leaf.since)
}

// treadleEnterFor does the work of entersyscall for mp, if that is in a lazy
// call. It must not be preempted, since mp may be waiting for it.
//
//go:nosplit
//go:nowritebarrierrec
func treadleEnterFor(mp *m) {
	if mp == nil {
		return
	}
	leaf := &mp.treadleLeaf
	if leaf.state.Load() != treadleLazy || !leaf.state.CompareAndSwap(treadleLazy, treadleEntering) {
		return
	}
	leaf.since = nanotime()
	mp.oldp, mp.syscalltick = mp.p, mp.p.ptr().syscalltick
	casgstatus(mp.curg, _Grunning, _Gsyscall)
	leaf.state.Store(treadleEntered)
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
