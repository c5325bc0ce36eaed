//go:build cgo && (amd64 || arm64) && (linux || darwin || freebsd) && !purego

package ccall

// #cgo go1.28,!darwin CFLAGS: -DTREADLE_WRAP
// #cgo go1.28,!darwin LDFLAGS: -Wl,--wrap=_cgo_wait_runtime_init_done
// #include "catch.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/treadle/treadle/internal/cstack"
	"github.com/treadle/treadle/internal/rt"
)

// Invariant: catchFailures has seen a stack before any call runs on it, and a call
// that catch.c abandons goes straight to leafFailed, which ends the process.

var _ [unsafe.Sizeof(cstack.Stack{})]byte = [C.sizeof_treadle_stack]byte{}

var catching sync.Once

// catchFailures makes a fault or a callback on s abandon the call, and a hang be reported.
func catchFailures(s *cstack.Stack) {
	C.treadle_add_stack((*C.treadle_stack)(unsafe.Pointer(s)), cstack.Size+cstack.Headroom)
	catching.Do(func() {
		initSignals()
		C.treadle_catch_failures(C.uintptr_t(cstack.Unwind()), C.int64_t(stuckAfter))
	})
}

// leafFailed reports an abandoned call. The caller is still pinned, and stays so
// unless symbols are to be read: C may have left a lock held that starting a
// thread needs, and the report must not wait for one.
func leafFailed(f Func, s *cstack.Stack) {
	what := failure(s)
	if checked {
		s.Failure = 0 // Other goroutines may use s until the report is ready.
		runtime.LockOSThread()
		rt.Unpin()
	}
	report := "ccall: Leaf function " + describe(f) + " " + what
	// A pinned goroutine's panic is fatal: nothing can recover from it.
	rt.Pin()
	panic(report)
}

func failure(s *cstack.Stack) string {
	if s.Failure == C.TREADLE_CALLED_BACK {
		return calledBack
	}
	sig := syscall.Signal(s.Failure)
	what := fmt.Sprintf("raised signal %d (%v)", int(sig), sig)
	if s.PC != 0 {
		what += fmt.Sprintf(" at pc=%#x", s.PC)
	}
	if sig != syscall.SIGSEGV && sig != syscall.SIGBUS {
		return what
	}
	if s.InGuard(s.Address) {
		return "overflowed its stack of ccall.LeafStack bytes; use Offload or plain cgo"
	}
	return what + fmt.Sprintf(" addr=%#x; if the C library handles such faults itself, call it through plain cgo", s.Address)
}
