package ccall

/*
#cgo !windows CFLAGS: -pthread
#cgo !windows LDFLAGS: -pthread
#cgo noescape treadle_call
#cgo nocallback treadle_call
#include <stdlib.h>
#include "private.h"
*/
import "C"

import (
	"syscall"
	"time"
	"unsafe"
)

// This file is the package's door to C; nocgo.go is its twin. private.h
// describes the functions.
//
// Invariant: a Go address passed as an integer or as a char * has been pinned
// and checked by the caller, which knows its true type. cgo would judge it by
// the whole object that it points into.

const haveCgo = true

var (
	callWithErrno = C.treadle_call
	callIndirect  = Func(C.treadle_indirect)
	pushFunc      = C.treadle_push
)

// These fail to compile unless the Go and C types are the same size.
var (
	_ [unsafe.Sizeof(record{})]byte  = [C.sizeof_treadle_record]byte{}
	_ [unsafe.Sizeof(outcome{})]byte = [C.sizeof_treadle_outcome]byte{}
)

func cCallLeaf(f Func, arg unsafe.Pointer) syscall.Errno {
	return syscall.Errno(C.treadle_call((*C.char)(arg), C.uintptr_t(uintptr(f))))
}

func cCall(f Func, arg unsafe.Pointer) syscall.Errno {
	return syscall.Errno(C.treadle_call_any(C.uintptr_t(uintptr(arg)), C.uintptr_t(uintptr(f))))
}

func cRun(spans []span) bool {
	first := (*C.treadle_span)(unsafe.Pointer(&spans[0]))
	return bool(C.treadle_run(first, C.size_t(len(spans))))
}

// cCheckPointers panics if one of the pointers leads to an unpinned Go pointer.
func cCheckPointers(pointers []unsafe.Pointer) {
	pointers = pointers[:len(pointers):len(pointers)] // cgo looks at the whole capacity
	C.treadle_nothing(&pointers[0])
}

// cNothing crosses to C and back. To the race detector, that comes after every
// cgo call that has begun.
func cNothing() { C.treadle_nothing(nil) }

func cDefaultStack() int { return int(C.treadle_default_stack()) }

func cTrim() { C.treadle_trim() }

func cAlloc(n int) unsafe.Pointer { return C.treadle_alloc(C.size_t(n)) }

func cFree(p unsafe.Pointer) { C.free(p) }

// A cPool is the C side of Workers.
type cPool struct{ p *C.treadle_pool }

func cOpenPool(c WorkersConfig, notifier uintptr) (cPool, error) {
	r := C.treadle_pool_open(C.int(c.Min), C.int(c.Max), C.int64_t(c.IdleTimeout), C.size_t(c.StackSize), C.uintptr_t(notifier))
	if r.err != 0 {
		return cPool{}, syscall.Errno(r.err)
	}
	return cPool{r.pool}, nil
}

func (p cPool) submit(f Func, arg unsafe.Pointer, watched bool) outcome {
	return goOutcome(C.treadle_pool_submit(p.p, C.uintptr_t(uintptr(f)), C.uintptr_t(uintptr(arg)), C.bool(watched)))
}

func (p cPool) watch(limit time.Duration) outcome {
	return goOutcome(C.treadle_pool_watch(p.p, C.int64_t(limit)))
}

func goOutcome(o C.treadle_outcome) outcome {
	return outcome{job: uintptr(o.job), errno: int32(o.err), refused: int32(o.refused)}
}

func (p cPool) cancel(job uintptr) bool { return bool(C.treadle_pool_cancel(p.p, C.uintptr_t(job))) }

func (p cPool) isQueued(job uintptr) bool {
	return bool(C.treadle_pool_is_queued(p.p, C.uintptr_t(job)))
}

func cOwnJob() runningJob {
	s := C.treadle_own_job()
	return runningJob{cPool{s.pool}, uintptr(s.job)}
}

func (p cPool) collect(out []outcome) int {
	first := (*C.treadle_outcome)(unsafe.Pointer(&out[0]))
	return int(C.treadle_pool_collect(p.p, first, C.int(len(out))))
}

func (p cPool) stats() WorkersStats {
	n := C.treadle_pool_counts(p.p)
	return WorkersStats{Threads: int(n.threads), Running: int(n.running), Queued: int(n.queued)}
}

func (p cPool) close() { C.treadle_pool_close(p.p) }

func (p cPool) free() { C.treadle_pool_free(p.p) }
