//go:build (amd64 || arm64) && (linux || darwin || freebsd) && !purego

package cstack

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/treadle/treadle/internal/sys"
)

// Invariant: a stack is used only between rt.Pin and rt.Unpin on its own P.
// A pinned goroutine cannot be preempted, so meanwhile
//
//   - nobody else uses the stack, and the set of Ps does not change;
//   - the collector can neither scan nor move the goroutine's stack, and so
//     cannot finish a cycle: all that the goroutine can reach stays put;
//   - signal handlers find g in thread-local storage, as cgo programs' do, run
//     on the signal stack, and give up unwinding at a PC outside Go;
//   - the runtime takes a fault for one in Go code, and as the goroutine is
//     pinned, treats it as fatal. It does not pass it to a handler of C's.
//
// The goroutine's own stack would not do: C would overrun it into its neighbour.

// Supported reports whether this build has the trampoline.
const Supported = true

// Below each stack lies a guard: address space that faults when touched, and
// that a single large frame must not step over. It costs no memory. Only
// -fstack-clash-protection makes a frame that is larger still safe.
const (
	guard = 63 << 20

	// limitedGuard is for a process with a limit on its address space. With
	// the stack it makes 8 MiB, so it still catches every frame that would fit
	// a thread's usual stack.
	limitedGuard = 7 << 20

	// limitShare divides such a limit into what all the stacks may take. Were
	// it smaller, the program could run out where it did not with cgo; were it
	// larger, more Ps would be left to use cgo.
	limitShare = 32
)

var (
	stacks [1024]atomic.Pointer[Stack] // by P; set once, and never unmapped
	spent  atomic.Bool                 // no more stacks are to be had

	mapping sync.Mutex // held to set any of these
	mapped  uint64     // bytes
)

// Of returns P p's stack, or nil.
func Of(p int) *Stack {
	if uint(p) >= uint(len(stacks)) {
		return nil
	}
	return stacks[p].Load()
}

// Provide gives P p a stack, and reports whether it has one now. A failure is
// remembered. A new stack is first given to prepare, one at a time. The caller
// must not be pinned.
func Provide(p int, prepare func(*Stack)) bool {
	if p >= len(stacks) || spent.Load() {
		return false
	}
	mapping.Lock()
	defer mapping.Unlock()
	if Of(p) == nil {
		s := newStack()
		if s == nil {
			spent.Store(true)
			return false
		}
		prepare(s)
		stacks[p].Store(s)
	}
	return true
}

func newStack() *Stack {
	below := guard
	if limit, ok := sys.AddressLimit(); ok {
		below = limitedGuard
		if mapped+limitedGuard+Size > limit/limitShare {
			return nil
		}
	}
	m, err := sys.MapStack(below-Headroom, Size+Headroom)
	if err != nil {
		return nil
	}
	mapped += uint64(len(m))
	s := (*Stack)(unsafe.Pointer(&m[len(m)-int(unsafe.Sizeof(Stack{}))]))
	s.low = uintptr(unsafe.Pointer(&m[0]))
	return s
}

// InGuard reports whether an address that faulted lies in s's guard.
func (s *Stack) InGuard(address uintptr) bool {
	return s.low <= address && address < uintptr(unsafe.Pointer(s))
}

// Call calls int fn(void *a, void *b) on s. The caller must be pinned
// to that stack's P. To let the world stop between calls, it must also be a
// function with a stack check, and not be inlined.
//
//go:noescape
func Call(fn, a, b unsafe.Pointer, s *Stack) int32

// Unwind returns the address of the C function void unwind(Stack *s), which
// abandons the call that its thread is making on s: Call returns at once, with
// no meaningful result. It may be called from a signal handler.
func Unwind() uintptr
