package thread

import (
	"reflect"
	"runtime"
	"testing"
)

// wakeTime is how long a simulated thread takes to wake.
const wakeTime = 5_000

// simulateCalls feeds the spinner calls, each of which wakes its caller unless that
// spins, and returns the time spun and the spins won. The next call comes after
// gap; a spin sees it only if the other side can run meanwhile.
func simulateCalls(s *spinner, calls int, gap int64, parallel bool) (spun int64, won int) {
	for range calls {
		s.served(!s.spinning())
		limit := s.allowance()
		if parallel && gap < limit {
			s.spun(gap, true)
			spun, won = spun+gap, won+1
			continue
		}
		if limit > 0 {
			s.spun(limit, false)
		}
		spun += limit
		s.slept(gap + wakeTime)
		s.woken(wakeTime)
	}
	return spun, won
}

func TestSpinningPaysItsWay(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const calls = 100_000
	s := new(spinner)
	s.reset(false)
	wasteful := func(spun, gap int64) bool { return spun > maxSpinCredit+calls*(gap+wakeTime)/trialShare*11/10 }
	if spun, _ := simulateCalls(s, calls, 1e6, true); spun != 0 {
		t.Errorf("spun for %d ns between rare calls", spun)
	}
	if _, won := simulateCalls(s, calls, 100, true); won < calls-runLength {
		t.Errorf("won only %d spins in a run of calls", won)
	}
	if spun, _ := simulateCalls(s, calls, 100, false); wasteful(spun, 100) {
		t.Errorf("spun for %d ns although every spin failed", spun)
	}
	if _, won := simulateCalls(s, calls, 100, true); won < calls*98/100 {
		t.Errorf("won only %d spins once the load had gone", won)
	}
	if spun, _ := simulateCalls(s, calls, 50_000, true); spun > calls*50_000/20 {
		t.Errorf("spun for %d ns through gaps that cost more than parking", spun)
	}
	if _, won := simulateCalls(s, calls, 10_000, true); won < calls*98/100 {
		t.Errorf("won only %d spins through gaps that cost less than parking", won)
	}
	s.runnable.Store(30)
	s.readLoad = func() (load, bool) { return load{runnable: 30}, true }
	if spun, _ := simulateCalls(s, calls, 10_000, true); spun > calls*10_000/10 {
		t.Errorf("spun for %d ns for hand-offs that a crowd would have shared", spun)
	}
	s.readLoad = func() (load, bool) { return load{}, true }
	if _, won := simulateCalls(s, calls, 10_000, true); won < calls*98/100 {
		t.Errorf("won only %d spins once the crowd had gone", won)
	}
	runtime.GOMAXPROCS(1)
	s.reset(false)
	if spun, _ := simulateCalls(s, calls, 100, false); spun != 0 {
		t.Errorf("spun for %d ns on one P", spun)
	}
}

func TestPriceOfARound(t *testing.T) {
	for name, c := range map[string]struct {
		took            int64
		yielded         bool
		cost, yieldFrom int64
	}{
		"alone":                  {800, true, 800, 0},
		"beside a client":        {40_000, true, roundCost, 0},
		"behind a busy client":   {500_000, true, 500_000, 0},
		"preempted":              {4e6, false, 4e6, 0},
		"giving away a slice":    {4e6, true, roundCost, 4e6 + 4e6*trialShare},
		"stopped for one minute": {60e9, true, roundCost, 60e9 + timeSlice*trialShare},
	} {
		s := new(spinner)
		if cost := s.priceRound(0, c.took, c.yielded); cost != c.cost || s.yieldFrom.Load() != c.yieldFrom {
			t.Errorf("%s: it costs %d, and yields resume at %d; want %d and %d", name, cost, s.yieldFrom.Load(), c.cost, c.yieldFrom)
		}
	}
}

func TestSlowCallsMakeShortTurns(t *testing.T) {
	for _, ns := range []int64{0, 3_000, 7_000, 1e9} {
		var tu turn
		calls := int64(0)
		for ; tu.calls < turnCalls; calls++ {
			tu.spun(ns)
			tu.calls++
		}
		if ns == 0 && calls != turnCalls || (calls-1)*ns > turnCalls*callTime {
			t.Errorf("%d calls of %d ns pass between looks at the clock", calls, ns)
		}
	}
}

func TestLayout(t *testing.T) {
	if reflect.TypeFor[uintptr]().Size() != 8 {
		t.Skip("the padding is chosen for 64 bits")
	}
	if c, s := reflect.TypeFor[call]().Size(), reflect.TypeFor[slot]().Size(); c != 128 || s != 32 {
		t.Errorf("a call has %d bytes and a slot %d; want 128 and 32", c, s)
	}
}

func TestListForgetsRefusedCalls(t *testing.T) {
	var b entryList
	b.push(entry{post: wantsLease})
	for range 100_000 {
		c := new(call)
		b.push(entry{call: c})
		c.refuse(ErrClosed)
	}
	if cap(b.entries) > 16 || b.live() != 1 || b.pop().post == nil {
		t.Errorf("room for %d entries, %d of them live", cap(b.entries), b.live())
	}
}
