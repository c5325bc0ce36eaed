package cfixture

/*
#cgo noescape fx_add_unchecked
#cgo nocallback fx_add_unchecked
#include "fixture.h"
*/
import "C"

import (
	"runtime/cgo"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/treadle/treadle/ccall"
)

// Invariant: each argument type has the layout that its function in fixture.c reads.

// The functions, each with the type of its argument.
var (
	Nothing  = ccall.Func(C.fx_nothing)   // any
	Add      = ccall.Func(C.fx_add)       // AddArgs
	Count    = ccall.Func(C.fx_count)     // CountArgs
	Sleep    = ccall.Func(C.fx_sleep)     // time.Duration
	Spin     = ccall.Func(C.fx_spin)      // time.Duration: of the thread's CPU time, except on Windows
	Wait     = ccall.Func(C.fx_gate)      // Gate
	Fail     = ccall.Func(C.fx_fail)      // int32: sets errno to it, unless it is 0
	Write    = ccall.Func(C.fx_write)     // [2]int32: writes a byte to a descriptor, and gets the result
	Sum      = ccall.Func(C.fx_sum)       // SumArgs
	Mix      = ccall.Func(C.fx_mix)       // MixArgs
	Recurse  = ccall.Func(C.fx_stack)     // int64: uses about that much stack, in small frames
	BigFrame = ccall.Func(C.fx_big_frame) // int64: touches the far end of one frame of that size
	Abort    = ccall.Func(C.fx_abort)     // any
	Trap     = ccall.Func(C.fx_trap)      // any: runs an instruction that traps
	Overrun  = ccall.Func(C.fx_overrun)   // int64: overwrites that many bytes, from its return address up
	Frame    = ccall.Func(C.fx_frame)     // uintptr: gets an address on the function's stack
	CallGo   = ccall.Func(C.fx_call_go)   // cgo.Handle of a func()
	CallPush = ccall.Func(C.fx_push)      // PushArgs
)

// AddArgs gets Sum = A + B.
type AddArgs struct{ A, B, Sum int64 }

// CountArgs gets the call's place among all calls of Count, and its thread.
type CountArgs struct {
	_           [0]atomic.Int64 // for alignment
	Seq, Thread int64
}

// A Gate blocks its callers until Open is not 0.
type Gate struct{ Entered, Open, Left atomic.Int32 }

// SumArgs gets the sum of Data's bytes.
type SumArgs struct {
	Data []byte
	Sum  uint
}

// MixArgs gets Out = 2 * In, by way of the C library's formatting, which uses
// vector registers and a good deal of stack.
type MixArgs struct{ In, Out float64 }

// PushArgs gets the result of a push.
type PushArgs struct {
	Push, Context unsafe.Pointer
	Msg           *byte
	N, Result     int
}

// Opaque is an incomplete C type.
type Opaque = C.struct_fx_opaque

// AddByCgo sums 0 to n-1 with a plain cgo call for each, at its cheapest: by value.
func AddByCgo(n int) (sum int64) {
	for i := range int64(n) {
		sum = int64(C.fx_add_values(C.int64_t(sum), C.int64_t(i)))
	}
	return sum
}

// AddByCgoNoCallback is AddByCgo with #cgo noescape and #cgo nocallback.
func AddByCgoNoCallback(n int) (sum int64) {
	for i := range int64(n) {
		sum = int64(C.fx_add_unchecked(C.int64_t(sum), C.int64_t(i)))
	}
	return sum
}

// AddByCgoStruct is AddByCgo through the very function that ccall gets.
func AddByCgoStruct(n int) int64 {
	a := new(AddArgs)
	for i := range int64(n) {
		a.A, a.B = a.Sum, i
		C.fx_add(unsafe.Pointer(a))
	}
	return a.Sum
}

// AddValues is the address of int64_t add(int64_t, int64_t).
func AddValues() uintptr { return uintptr(C.fx_add_values) }

// SleepByCgo blocks in a plain cgo call.
func SleepByCgo(d time.Duration) { C.fx_sleep_for(C.int64_t(d)) }

// WaitByCgo waits at g in a plain cgo call.
func WaitByCgo(g *Gate) { C.fx_gate(unsafe.Pointer(g)) }

// Now reads the clock that stamps an Event.
func Now() time.Duration { return time.Duration(C.fx_now()) }

// Thread identifies the calling thread, as CountArgs does.
func Thread() int64 { return int64(C.fx_thread()) }

// Push pushes msg to q from C, and returns the result.
func Push(q *ccall.Queue, msg []byte) int {
	a := PushArgs{Msg: unsafe.SliceData(msg), N: len(msg)}
	a.Push, a.Context = q.Producer()
	ccall.Leaf(CallPush, &a)
	return a.Result
}

//export goCall
func goCall(h C.uintptr_t) { cgo.Handle(h).Value().(func())() }
