package ccall

import (
	"syscall"
	"time"
	"unsafe"

	"github.com/treadle/treadle/internal/cstack"
	"github.com/treadle/treadle/internal/rt"
)

// Invariant: arg may point into the goroutine's stack, so it stays a pointer
// all the way to C, and nothing may move that stack while C runs. See package
// cstack for the direct path; on the cgo path, #cgo nocallback sees to it.

// LeafStack is the number of bytes of stack that a function called by [Leaf]
// may use. If it uses more, the process crashes.
const LeafStack = cstack.Size

// stuckAfter is how long a leaf function may take before it is reported. It may
// have frozen the program all that time. Shorter would report calls that were only paging.
var stuckAfter = 5 * time.Second

// Leaf calls f(arg) without telling the Go scheduler, which saves most of the
// cost of a cgo call. It does not allocate, and *arg may live on the stack.
//
// f must be short, since the garbage collector and all that waits for it wait
// for f: keep it within some tens of microseconds. It must not block, call back
// into Go, fault on purpose, or use more than [LeafStack] bytes of stack. A
// fault or a callback ends the process with a report that names the call.
// Taking a lock is blocking. A call that has not returned after five seconds is
// reported on standard error, and goes on.
//
// f runs on a stack of Leaf's own, so it must not compare its stack pointer with
// the thread's bounds or with one from another call, as the engines of many
// languages do.
//
// In checked mode, which -race, -asan, -msan and the build tag treadle_checked
// turn on, Leaf also reports on standard error a function that blocks or runs
// for over a millisecond, and panics for an argument that breaks the package's
// rule on Go pointers.
//
// Leaf goes through cgo under -asan, -msan and the build tag purego, and unless
// the system is Linux, macOS or FreeBSD on amd64 or arm64.
func Leaf[A any](f Func, arg *A) {
	_ = leaf(unsafe.Pointer(f), f, unsafe.Pointer(arg), (*A)(nil))
}

// LeafErrno is like [Leaf], but clears errno before the call and returns it
// afterwards. The value means something only if f's own result says so.
func LeafErrno[A any](f Func, arg *A) syscall.Errno {
	return leaf(callWithErrno, f, unsafe.Pointer(arg), (*A)(nil))
}

// direct says whether Leaf uses the trampoline. Checked mode does too, so that
// it hides nothing, but the sanitizers need C to stay on the thread's stack.
const direct = haveCgo && cstack.Supported && !sanitized

// leaf calls entry(arg, f), where entry is f itself or callWithErrno.
//
// Its prologue is the only place where a loop of calls can be preempted, so
// if it were inlined, such a loop would stall the collector for seconds.
//
//go:noinline
func leaf(entry unsafe.Pointer, f Func, arg unsafe.Pointer, key typeKey) syscall.Errno {
	if !direct || checked || f == nil {
		return leafWithChecks(f, arg, key)
	}
	s := cstack.Of(rt.Pin())
	if s == nil || rt.Marking() {
		rt.Unpin()
		return leafSlow(entry, f, arg, key)
	}
	errno := cstack.Call(entry, arg, unsafe.Pointer(f), s)
	if s.Failure != 0 {
		leafFailed(f, s)
	}
	rt.Unpin()
	return syscall.Errno(errno)
}

// leafSlow is for a P that has no stack yet, or a collection in progress.
//
// C may overwrite the pointers in *arg, and has no write barrier. Were the
// collector not told of them, it could free memory that a stack it has already
// scanned still points to.
func leafSlow(entry unsafe.Pointer, f Func, arg unsafe.Pointer, key typeKey) syscall.Errno {
	var words []word
	if arg != nil {
		words = layoutOf(key).words
	}
	s := pinToStack()
	if s == nil {
		return leafWithChecks(f, arg, key)
	}
	for _, w := range words {
		rt.Shade(*(*unsafe.Pointer)(unsafe.Add(arg, w.offset)))
	}
	errno := cstack.Call(entry, arg, unsafe.Pointer(f), s)
	if s.Failure != 0 {
		leafFailed(f, s)
	}
	rt.Unpin()
	return syscall.Errno(errno)
}

// pinToStack pins the caller and returns its P's stack. If there is none to be
// had, it returns nil and the caller is not pinned.
func pinToStack() *cstack.Stack {
	if !direct {
		return nil
	}
	for {
		p := rt.Pin()
		if s := cstack.Of(p); s != nil {
			return s
		}
		rt.Unpin()
		if !cstack.Provide(p, catchFailures) {
			return nil
		}
	}
}

// leafWithChecks is part of every build, and so makes what *arg points to escape
// in every build. That is needed: C may copy those pointers.
func leafWithChecks(f Func, arg unsafe.Pointer, key typeKey) syscall.Errno {
	if !haveCgo {
		panic(errNoCgo)
	}
	if f == nil {
		panic(errNilFunc)
	}
	l := layoutOf(key)
	if l.err != nil {
		panic(l.err)
	}
	if len(l.words) > 0 && arg != nil {
		p := getPins()
		defer putPins(p)
		p.add(l, arg)
		if err := p.check(); err != nil {
			panic(err)
		}
	}
	returned := false
	defer func() {
		if !returned {
			calledBackByCgo(f)
		}
	}()
	errno := watchedCall(f, arg)
	returned = true
	return errno
}
