package thread

// This file keeps the serving goroutine on its OS thread, whatever calls do.
//
// runtime.LockOSThread counts. The count belongs to the thread, stops at zero
// and cannot be read, and at zero any preemption may move the goroutine. Calls
// threaten it in two ways:
//
//	threat             defence
//	a stray unlock     The goroutine holds LockReserve locks. For each entry
//	                   and inline call it tops the count up to minLocks, and now and
//	                   then to the whole reserve. If it has moved all the same, the
//	                   call's caller panics, and no other call begins.
//	runtime.Goexit     A locked goroutine that ends takes its thread along. So
//	                   calls run in a coroutine, which only borrows the thread.
//
// Two rules follow from the runtime's:
//
//   - The count is zero only inside relock, which cannot be preempted, and inside
//     holdsOneLock, which is pinned. Where rt.Pin does not pin, a dedicated thread
//     never uses the latter.
//   - A coroutine must be resumed, and must end, with the count that it was made
//     with. So topping up leaves an intact count as it is, for the sake of the
//     program's own coroutines, and ours begins and ends with a count of one.
//
// The only sign of a count of zero is that runtime.Stack leaves out lockedText.
// checkLockedText fails every start if a Go release changes that.

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"runtime"
	"sync"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// LockReserve is how many stray unlocks a thread survives between renewals.
	// More would make a renewal outlast a caller's spin by more. With fewer, a call
	// that unlocks in a loop would lose the thread sooner.
	LockReserve = 4096

	// minLocks is how many locks each entry begins with at least, so that it may
	// undo one. Each more adds about 2 ns to every entry.
	minLocks = 2

	// renewEvery is the number of entries between renewals of the reserve. Fewer
	// would slow a stream of calls, and more leave the reserve spent for longer.
	renewEvery = 1 << 15

	// manyLocks is how many of its caller's own locks survivingGoexit counts and
	// gives back. Counting each takes a stack trace, and with fewer a deeply locked
	// caller would get back fewer than it had.
	manyLocks = 64

	// uncountedLocks is how many locks are undone where they cannot be counted.
	// More take longer, and a call that leaks more than these ends the program.
	uncountedLocks = 1 << 20

	headerSize = 64 // bytes of a stack trace that reach past lockedText, for any goroutine id
)

var lockedText = []byte("locked to thread")

// relock undoes some locks and takes others. A nosplit function has no point at
// which it can be preempted, and nor have the two that it calls.
//
//go:nosplit
//go:norace
//go:noinline
func relock(undo, take int) {
	for ; undo > 0; undo-- {
		runtime.UnlockOSThread()
	}
	for ; take > 0; take-- {
		runtime.LockOSThread()
	}
}

// A lockReserve counts the entries since the last renewal.
type lockReserve struct{ entries uint32 }

// topUp makes good the locks that an entry has undone.
func (r *lockReserve) topUp() {
	n := minLocks
	if r.entries++; r.entries%renewEvery == 0 {
		n = LockReserve
	}
	relock(n, n)
}

// holdsOneLock reports whether undoing one lock would unlock the caller. It is
// not inlined, so that a pending preemption is taken on entry, under the lock.
//
//go:noinline
func holdsOneLock(header []byte) bool {
	rt.Pin()
	runtime.UnlockOSThread()
	header = header[:runtime.Stack(header, false)]
	runtime.LockOSThread()
	rt.Unpin()
	return !bytes.Contains(header, lockedText)
}

// dropToOneLock undoes all locks but one. It reports false if it could not see
// that it had, by the time that it undid limit locks in one step.
func dropToOneLock(limit int, header []byte) bool {
	for n := 1; n <= limit && n > 0; n *= 2 {
		if relock(n, 1); holdsOneLock(header) {
			return true
		}
	}
	return false
}

// checkLockedText checks that holdsOneLock can tell one lock from two.
var checkLockedText = sync.OnceValue(func() error {
	works := make(chan bool)
	go func() { // A new goroutine holds no lock.
		header := make([]byte, headerSize)
		relock(0, 1)
		one := holdsOneLock(header)
		relock(0, 1)
		two := !holdsOneLock(header)
		relock(2, 0)
		works <- one && two
	}()
	if !<-works {
		return fmt.Errorf("treadle: in %s, stack traces do not mark a locked goroutine with %q, so its thread cannot be kept; upgrade Treadle: %w",
			runtime.Version(), lockedText, errors.ErrUnsupported)
	}
	return nil
})

// survivingGoexit runs f on this OS thread with the reserve of locks, and returns
// even if f calls Goexit. The caller is locked, and gets back the locks it had.
//
// f runs as a coroutine. iter.Pull would repeat a Goexit in the parent, but it
// repeats a panic in preference, and that can be recovered.
func survivingGoexit(f func()) {
	type exited struct{}
	defer func() {
		if v := recover(); v != nil && v != (exited{}) {
			panic(v)
		}
	}()

	header, had := make([]byte, headerSize), 1
	for ; had < manyLocks && !holdsOneLock(header); had++ {
		runtime.UnlockOSThread()
	}
	defer relock(0, had-1)
	limit := math.MaxInt
	if had == manyLocks && !dropToOneLock(uncountedLocks, header) {
		// In an init function or a C callback the runtime holds a lock of its own,
		// which hides the count.
		limit = uncountedLocks
	}

	next, _ := iter.Pull(func(func(struct{}) bool) {
		defer func() {
			relock(LockReserve+1, 1)
			dropToOneLock(limit, header)
			if v := recover(); v != nil {
				panic(v)
			}
			panic(exited{})
		}()
		relock(0, LockReserve)
		f()
	})
	next()
}

// rerunOnGoexit runs f again each time that it calls Goexit, until *done. It
// stands in for survivingGoexit where Pin does not pin. The price is that f runs
// from a deferred call, on top of the stack that was abandoned, and that
// rerunOnGoexit then ends in the Goexit itself.
func rerunOnGoexit(f func(), done *bool) {
	defer func() {
		if !*done {
			rerunOnGoexit(f, done)
		}
	}()
	f()
}
