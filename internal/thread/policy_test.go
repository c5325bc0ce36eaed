package thread

import (
	"math"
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
	wasteful := func(spun, gap int64) bool { return spun > spinLimit+calls*(gap+wakeTime)/trialShare*11/10 }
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
	s.crowd.Store(30)
	if spun, _ := simulateCalls(s, calls, 10_000, true); spun > calls*10_000/10 {
		t.Errorf("spun for %d ns for hand-offs that a crowd would have shared", spun)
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
		"stopped for one minute": {60e9, true, roundCost, 60e9 + maxCPUSlice*trialShare},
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

// traffic is a simulated stream of wake-ups, gap apart.
type traffic struct {
	callers      uintptr
	gap          int64
	yield, joins int64 // the length of a yield, and the calls that join during it
}

var (
	busyServer   = traffic{callers: 64, gap: 50_000, yield: 500_000, joins: 30}
	loadedServer = traffic{callers: 64, gap: 50_000, yield: 20e6, joins: 30}
)

// run feeds g for ns from *now, and returns the time spent in yields. The load
// is never read, since the real one has nothing to do with the simulation.
func (tr traffic) run(g *gatherer, now *int64, ns int64) (yielded int64) {
	g.nextLook = math.MaxInt64
	for end := *now + ns; *now < end; {
		if *now += tr.gap; g.pays(*now, 1+(g.lastCaller+1)%tr.callers) {
			g.yielded(tr.yield, tr.joins)
			*now += tr.yield
			yielded += tr.yield
		}
	}
	return yielded
}

func TestGatheringPaysItsWay(t *testing.T) {
	const ms, second = 1e6, 1e9
	g, now := newGatherer(), int64(0)
	if ns := (traffic{callers: 1, gap: 20_000, yield: 10 * ms}).run(&g, &now, second); ns != 0 {
		t.Errorf("a lone caller waited %d ns for others", ns)
	}
	if ns := (traffic{callers: 8, gap: ms, yield: 10 * ms}).run(&g, &now, second); ns != 0 {
		t.Errorf("rare calls waited %d ns for others", ns)
	}
	if ns := busyServer.run(&g, &now, ms); ns == 0 {
		t.Error("a crowd was not gathered within a millisecond")
	}
	busyServer.run(&g, &now, second)
	if loadedServer.run(&g, &now, 1); g.credit < 0 {
		t.Error("one slow yield ended a second of gathering")
	}
	if ns := loadedServer.run(&g, &now, 10*second); ns > 10*second/20 {
		t.Errorf("yields took %d ns of ten seconds under CPU load", ns)
	}
	for g.credit >= -entryDebt {
		loadedServer.run(&g, &now, 1)
	}
	if g.saw(load{runnable: 1, running: 2, procs: 2}); g.credit >= -entryDebt {
		t.Error("the debt ended while a goroutine waited for a P")
	}
	if g.saw(load{runnable: 1, running: 1, procs: 2}); busyServer.run(&g, &now, ms) == 0 {
		t.Error("gathering had not resumed a millisecond after the load had gone")
	}
	busyServer.run(&g, &now, second)
	if ns := (traffic{callers: 1, gap: ms, yield: 1}).run(&g, &now, second); ns != maxMisses {
		t.Errorf("the caller who was left yielded %d times, want %d", ns, maxMisses)
	}
}

func TestFirstSlowYieldIsSoonForgiven(t *testing.T) {
	g, now := newGatherer(), int64(0)
	for loadedServer.run(&g, &now, 1) == 0 {
	}
	if busyServer.run(&g, &now, 3e6) == 0 {
		t.Error("gathering had not resumed after 3 ms")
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

func TestBacklogForgetsRefusedCalls(t *testing.T) {
	var b backlog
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
