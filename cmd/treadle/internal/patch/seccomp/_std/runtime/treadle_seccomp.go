// Seccomp filters, added to the runtime by "treadle build".
//
// An extra call is a system call that Go would not make: clock_gettime for CPU time, pread64 for a
// CPU quota, ppoll for a short timer, and sched_getaffinity within pthread_getattr_np. A filter that
// lists the calls of one program may lack them, and may kill for them. A process cannot read its
// filters, or try a call safely. It can tell whose they are:
//
//	a container's   it is the only one, and process 1 has it too. It is meant for any program, and
//	                those of Docker, containerd and Podman allow these calls
//	a launcher's    the changes that make extra calls start switched off
//	the program's   extra calls end before it is installed
//
// Safety. A caller sets its thread's flag and then looks at treadleFiltered. The installer sets
// that, and then waits for the flags. So one of them sees the other.

package runtime

import (
	"internal/runtime/atomic"
	"unsafe"
)

var (
	// treadleSeccompRisk says why extra calls may be forbidden from the start, or is "".
	treadleSeccompRisk = treadleFindSeccompRisk()

	// treadleFiltered is set for good when the program installs a filter.
	treadleFiltered atomic.Bool
)

// treadleExtraCall calls f, unless the program has installed a filter. The caller cannot change threads.
func treadleExtraCall(f func()) {
	busy := &getg().m.treadleInExtraCall
	if busy.Store(true); !treadleFiltered.Load() {
		f()
	}
	busy.Store(false)
}

// BeforeFilter is called by package syscall before it installs a filter. That may be in the child of a
// fork, where the stack cannot grow and a flag that was set stays set. In case the runtime was not told
// of the fork, the wait is a second at most.
//
//go:nosplit
func (Treadle) BeforeFilter() {
	if getg().stackguard0 == stackFork {
		return
	}
	treadleFiltered.Store(true)
	waits := 0
	for mp := (*m)(atomic.Loadp(unsafe.Pointer(&allm))); mp != nil; mp = mp.alllink {
		for ; mp.treadleInExtraCall.Load() && waits < 1000; waits++ {
			usleep(1000)
		}
	}
}
