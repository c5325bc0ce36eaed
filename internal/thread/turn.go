package thread

import (
	"runtime"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// turnCalls is how many calls pass between a caller's looks at the clock. With
	// fewer, quick calls would pay for the clock. With more, turns would overrun.
	turnCalls = 16

	// callTime is how many nanoseconds of spinning count as one more call. With more,
	// slow calls would make long turns. With fewer, quick ones would park more often.
	callTime = 1_000
)

// A turn is how long one goroutine has been making calls. A caller whose spins
// all succeed never enters the scheduler, and would keep its P for a whole time
// slice while others wait for it.
type turn struct {
	over   bool  // the caller means to park for this call
	calls  uint8 // since the last look at the clock
	shared bool  // another goroutine made some of them
	caller uintptr
	ends   int64
}

// spun brings the next look nearer after a slow call. Calls are slow, whatever they
// do, while the kernel has the thread and its caller on one CPU.
func (t *turn) spun(ns int64) { t.calls = uint8(min(int64(t.calls)+ns/callTime, turnCalls)) }

// checkTurn comes before a call is queued. It looks at the load from time to
// time, and decides whether the caller has to let others run.
func (s *spinner) checkTurn(t *turn) {
	if t.over = false; !s.spinning() {
		return
	}
	if g := rt.G(); g != t.caller {
		t.caller, t.shared = g, true
	}
	if t.calls++; t.calls < turnCalls {
		return
	}
	alone := !t.shared
	t.calls, t.shared = 0, false
	now := rt.Nanotime()
	if now < t.ends {
		return
	}
	l, ok := s.readLoad()
	if !ok {
		return
	}
	// Those that wait share the time in which an idle P would have stolen one.
	t.ends = now + stealTime/max(1, l.runnable)
	s.runnable.Store(l.runnable)
	switch {
	case !alone || l.running < l.procs:
	case l.runnable == 0:
		runtime.Gosched() // No P is idle, so this one has to run its own timers.
	default:
		// Gosched would not do: the callers that the thread has woken wait on
		// its P, and only a P with nothing else to do steals them.
		t.over = true
	}
}
