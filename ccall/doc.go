// Package ccall makes calls between Go and C cheap when the program is idle
// and predictable when it is busy.
//
//	a short function that never blocks or calls back    [Leaf]
//	many calls in a row                                 [Batch]
//	a function that blocks                              [Offload]
//	events from C threads, real-time ones too           [Queue]
//	anything else                                       plain cgo
//
// Every function is called as void f(void *arg). Its arguments and results
// travel in one struct, so the C compiler handles the calling convention. The
// command "treadle bind" writes such shims, and typed Go wrappers for them.
//
// # Go pointers
//
// The rule is cgo's, one level deeper. Pointers, slices and strings in the
// argument, also within its nested structs and arrays, are pinned for as long
// as C has them. The memory they point to must hold no unpinned Go pointers,
// and the argument no map, channel, function or interface; such an argument is
// refused with [ErrGoPointer].
//
// As with cgo, C must not keep a Go pointer after the call, and a pointer
// disguised as a uintptr or inside a C union is neither seen nor protected. C
// may store a Go pointer only in the argument, and only if it points into
// memory that the argument's pointers already led to.
//
// # Builds without cgo
//
// The package builds without cgo. [NewWorkers] and [NewQueue] then return
// [errors.ErrUnsupported], and calling a C function panics with it.
package ccall

import (
	"errors"
	"fmt"
	"unsafe"
)

// A Func is the address of a C function void f(void *arg). For a function
// that is not static, write ccall.Func(C.f).
type Func unsafe.Pointer

var (
	// ErrClosed is returned for [Workers] or a [Queue] that has been closed.
	ErrClosed = errors.New("ccall: closed")

	// ErrOnWorker is returned by [Workers.Close] in a callback on one of the
	// threads that it would wait for.
	ErrOnWorker = errors.New("ccall: Workers closed from one of its own threads")

	// ErrDeadlock is returned by [Offload] in a callback on a worker, if the call
	// could never start: all the threads of the other Workers wait for this one.
	ErrDeadlock = errors.New("ccall: deadlock: the Workers' threads all wait for the caller")

	// ErrGoPointer is wrapped by the error for an argument that would give C
	// a Go pointer that cannot be pinned.
	ErrGoPointer = errors.New("ccall: argument holds a Go pointer that cannot be pinned")

	errNilFunc = errors.New("ccall: nil Func")
	errNoCgo   = fmt.Errorf("ccall: this program was built without cgo: %w", errors.ErrUnsupported)
)
