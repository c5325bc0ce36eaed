//go:build unix

// Added to the runtime by "treadle build": a signal that would kill the program
// waits until the hooks of AtEnd have run.
//
// The handler may not wake a goroutine, so it wakes a thread that does. Like
// sysmon, that thread needs no P and does not count as running. It also kills
// the program if the hooks take too long, as does a second signal.

package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

const treadleGrace = 3e9 // nanoseconds

// On Darwin, a signal handler may not call notewakeup.
const treadlePolls = GOOS == "darwin" || GOOS == "ios"

var treadleSignal struct {
	number atomic.Uint32
	note   note
	parked atomic.Bool // g is set, and waiting
	g      guintptr
}

func treadleWatchSignals() {
	go treadleAwaitSignal()
	systemstack(func() {
		lock(&sched.lock)
		sched.nmsys++ // First, or a deadlock could be missed meanwhile.
		id := mReserveID()
		unlock(&sched.lock)
		newm(treadleSignalThread, nil, id)
	})
}

// treadleDelay is called by the signal handler, and reports whether something
// else will now kill the program with sig.
//
//go:nowritebarrierrec
func treadleDelay(sig uint32) bool {
	s := &treadleSignal
	if !treadleEnd.armed.Load() || !s.number.CompareAndSwap(0, sig) {
		return false
	}
	if !treadlePolls {
		notewakeup(&s.note)
	}
	return true
}

// treadleDelayPipe is treadleDelay for a write to a broken pipe, where a second
// one is no sign of impatience. It runs on the system stack, where hooks cannot.
func treadleDelayPipe() bool {
	return treadleDelay(_SIGPIPE) || treadleSignal.number.Load() == _SIGPIPE
}

// treadleAfterPipe keeps that write from returning.
func treadleAfterPipe() {
	if treadleSignal.number.Load() == _SIGPIPE {
		treadleFinish(true)
		treadleDieIfSignalled()
	}
}

//go:nowritebarrierrec
func treadleSignalThread() {
	s := &treadleSignal
	if !treadlePolls {
		notesleep(&s.note)
	}
	for s.number.Load() == 0 {
		usleep(50_000)
	}
	// From here on the thread counts as running: the end is not a deadlock.
	lock(&sched.lock)
	sched.nmsys--
	unlock(&sched.lock)
	for deadline := nanotime() + treadleGrace; nanotime() < deadline; usleep(1000) {
		if s.parked.Load() {
			s.parked.Store(false)
			var list gList
			list.push(s.g.ptr())
			injectglist(&list)
		}
	}
	dieFromSignal(s.number.Load())
}

func treadleAwaitSignal() {
	treadleSignal.g.set(getg())
	gopark(treadleParked, nil, waitReasonZero, traceBlockSystemGoroutine, 1)
	treadleFinish(true)
	treadleDieIfSignalled()
}

func treadleParked(*g, unsafe.Pointer) bool {
	treadleSignal.parked.Store(true)
	return true
}

func treadleDieIfSignalled() {
	if sig := treadleSignal.number.Load(); sig != 0 {
		systemstack(func() { dieFromSignal(sig) })
	}
}
