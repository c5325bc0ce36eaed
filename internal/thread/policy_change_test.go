package thread

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

// The tests here run the accounts on a simulated clock, through loads that follow
// each other at random. Times are in nanoseconds.
const (
	us, ms, second = 1_000, 1_000_000, 1_000_000_000

	followTime = 10 * ms // in which a change of load is to be followed
	changes    = 200
)

// A clock is simulated time, and the chance that varies it.
type clock struct {
	now  int64
	rand *rand.Rand
}

func newClock() clock { return clock{second, rand.New(rand.NewPCG(1, 2))} }

// about returns between a half and one and a half times ns.
func (c *clock) about(ns int64) int64 { return ns/2 + c.rand.Int64N(ns+1) }

// A spinLoad is a stream of calls, as a spinner sees it.
type spinLoad struct {
	name  string
	gap   int64 // from the end of a call to the next
	crowd int64 // goroutines that wait for a P
	busy  bool  // no P is free for the other side, so each spin fails
	pays  bool
}

var spinLoads = []spinLoad{
	{name: "a run", gap: 2 * us, pays: true},
	{name: "a run with work between calls", gap: 6 * us, pays: true},
	{name: "rare calls", gap: ms},
	{name: "long work between calls", gap: 80 * us},
	{name: "a crowd", gap: 10 * us, crowd: 30},
	{name: "busy goroutines", gap: 200, crowd: 4, busy: true},
}

type spinWorld struct {
	clock
	spinner
}

// call makes one call, and returns the time spun and whether that spared a sleep.
func (w *spinWorld) call(l spinLoad) (spun int64, won bool) {
	gap, parked := w.about(l.gap), !w.spinning()
	if w.served(parked); !parked && w.rand.IntN(turnCalls) == 0 {
		w.runnable.Store(l.crowd)
	}
	limit, wait := w.allowance(), gap
	if parked {
		wait += w.about(stealTime / 3)
	}
	if !l.busy && wait < limit {
		w.spun(wait, true)
		w.now += wait
		return wait, true
	}
	if spun = limit; spun > 0 {
		if l.busy && w.rand.IntN(4) == 0 {
			w.callersSpun.Add(w.about(4 * ms)) // A caller lost its CPU as it spun.
		}
		w.spun(spun, false)
	}
	w.slept(gap + wakeTime)
	w.woken(wakeTime)
	w.now += spun + gap + wakeTime
	return spun, false
}

func TestSpinningFollowsTheLoad(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	w := &spinWorld{clock: newClock()}
	w.reset(false)
	var before spinLoad
	for range changes {
		l := spinLoads[w.rand.IntN(len(spinLoads))]
		w.readLoad = func() (load, bool) { return load{runnable: l.crowd}, true }
		for end := w.now + followTime; w.now < end; {
			w.call(l)
		}
		var spun, lost int64
		began := w.now
		for end := began + w.about(followTime); w.now < end; {
			ns, won := w.call(l)
			if spun += ns; !won {
				lost++
			}
		}
		// A trial may come at any time, and some of its spins earn more.
		if l.pays && lost > 0 || !l.pays && spun > (w.now-began)/8+2*stealTime {
			t.Fatalf("10 ms after %q gave way to %q: %d sleeps, and %d ns of spinning in %d", before.name, l.name, lost, spun, w.now-began)
		}
		before = l
	}
}

// A gatherLoad is a stream of wake-ups, as a gatherer sees it.
type gatherLoad struct {
	name    string
	callers uintptr
	gap     int64
	line    int64 // how long it takes to get through a run queue
	joins   int64 // calls that come meanwhile
	pays    bool
}

var (
	loneCaller   = gatherLoad{name: "one caller", callers: 1, gap: 20 * us, line: us}
	rareCallers  = gatherLoad{name: "rare calls", callers: 8, gap: ms / 2, line: us}
	busyServer   = gatherLoad{name: "a crowd", callers: 64, gap: 50 * us, line: 500 * us, joins: 30, pays: true}
	loadedServer = gatherLoad{name: "busy goroutines", callers: 64, gap: 50 * us, line: 2 * timeSlice, joins: 30}
)

type gatherWorld struct {
	clock
	gatherer
	probeLeft float64 // passes that the probe has yet to make
}

func newGatherWorld() *gatherWorld {
	w := &gatherWorld{clock: newClock()}
	w.probe.start = func() { w.probeLeft = probePasses }
	return w
}

// pass lets ns go by, for the probe too.
func (w *gatherWorld) pass(l gatherLoad, ns int64) {
	if w.probeLeft > 0 {
		if need := int64(w.probeLeft * float64(l.line)); need <= ns {
			w.probe.end(w.now + need)
			w.probeLeft = 0
		} else {
			w.probeLeft -= float64(ns) / float64(l.line)
		}
	}
	w.now += ns
}

// run feeds the gatherer for ns, and counts the wake-ups that were prompt and late.
func (w *gatherWorld) run(l gatherLoad, ns int64) (prompt, late, yielded int64) {
	for end := w.now + ns; w.now < end; {
		w.pass(l, w.about(l.gap))
		if !w.shouldGather(w.now, 1+w.lastCaller%l.callers) {
			prompt++
			continue
		}
		took := w.about(l.line)
		w.pass(l, took)
		w.yielded(took, l.joins)
		late, yielded = late+1, yielded+took
	}
	return prompt, late, yielded
}

func TestGatheringFollowsTheLoad(t *testing.T) {
	loads := []gatherLoad{loneCaller, rareCallers, busyServer, loadedServer}
	w := newGatherWorld()
	var before gatherLoad
	for range changes {
		l := loads[w.rand.IntN(len(loads))]
		w.run(l, followTime)
		if prompt, late, _ := w.run(l, w.about(2*followTime)); l.pays && prompt > 0 || !l.pays && late > 0 {
			t.Fatalf("10 ms after %q gave way to %q: %d wake-ups were prompt, and %d late", before.name, l.name, prompt, late)
		}
		before = l
	}
}

func TestGatheringPaysItsWay(t *testing.T) {
	w := newGatherWorld()
	for _, l := range []gatherLoad{loneCaller, rareCallers} {
		if _, late, _ := w.run(l, second); late != 0 {
			t.Errorf("%s: %d wake-ups waited for others", l.name, late)
		}
	}
	if _, late, _ := w.run(busyServer, ms); late == 0 {
		t.Error("a crowd was not gathered within a millisecond")
	}
	w.run(busyServer, second)
	w.yielded(4*ms, 0)
	if prompt, _, _ := w.run(busyServer, second); prompt != 0 {
		t.Error("one descheduling ended a second of gathering")
	}
	if _, late, _ := w.run(loneCaller, second); late != maxMisses {
		t.Errorf("the caller who was left yielded %d times, want %d", late, maxMisses)
	}
	if _, _, ns := w.run(loadedServer, 10*second); ns > 10*second/20 {
		t.Errorf("yields took %d ns of ten seconds under CPU load", ns)
	}
	// A probe gets through this line, and yet nobody joins.
	if _, _, ns := w.run(gatherLoad{callers: 2, gap: 50 * us, line: ms / 2}, 10*second); ns > 10*second/8 {
		t.Errorf("yields took %d ns of ten seconds beside goroutines that compute briefly", ns)
	}
}

// Where one caller keeps the only P, the others are seldom seen and no probe gets through.
func TestOneCallerMakesUpADeficit(t *testing.T) {
	w := newGatherWorld()
	w.yielded(second, 0)
	if w.run(loneCaller, second); w.credit < 0 {
		t.Errorf("%d ns are still missing after a second of calls", -w.credit)
	}
}

func TestProbeOnTheRealScheduler(t *testing.T) {
	var p probe
	for deadline := time.Now().Add(time.Minute); !p.loadHasGone(rt.Nanotime()); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no probe got through an idle scheduler")
		}
	}
}
