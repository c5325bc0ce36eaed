package doctor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/exp/trace"
)

// oneSite returns a scheduler that has seen 10 ms of a program, and its only site.
func oneSite() (*scheduler, *site) {
	s := newScheduler(Options{})
	s.now, s.busy = 10*time.Millisecond, 10*time.Millisecond
	return s, s.sites.site(Frame{"main.main", "/app/main.go", 1})
}

func TestBatchIsNotItsOwnRemedy(t *testing.T) {
	for _, c := range []struct {
		callee string
		each   time.Duration
		remedy string // empty for no finding
	}{
		{"C.add", 300, "Cross less often"},
		{"C.treadle_run", 300, ""},
		{"C.treadle_run", 20, "Add more calls"},
	} {
		const n = 20_000
		s, at := oneSite()
		calls := &at.calls
		calls.inC, calls.calls, calls.callees[c.callee] = true, n, n
		for range n {
			calls.spans.add(c.each)
		}
		found := s.shortCalls()
		if (len(found) == 0) != (c.remedy == "") || len(found) > 0 && !strings.HasPrefix(found[0].Remedy, c.remedy) {
			t.Errorf("%v: %+v", c, found)
		}
	}
}

func TestLongCallsAreNamedByTheirTime(t *testing.T) {
	s, at := oneSite()
	call := func(callee string, n int, length time.Duration) {
		g := &goroutine{thread: s.thread(1)}
		st := &stack{site: at, callee: callee, inC: true, frames: []Frame{{Function: callee}, at.Frame}}
		for range n {
			s.occupy(g, st, false)
			g.since = s.clocks
			s.now += length
			s.leaveCall(g, trace.GoRunning)
		}
	}
	call("C.free", 100, time.Microsecond)
	call("C.resize", 10, time.Millisecond)
	call("C.unref", 1, 5*time.Millisecond)
	at.calls.peak = 100
	if f := s.pileUps()[0]; !strings.Contains(f.Evidence[0], "mostly in C.resize.") || f.Stack[0].Function != "C.resize" {
		t.Errorf("got %+v", f)
	}
}

func TestAPreemptionStandsForShortRunsToo(t *testing.T) {
	s, at := oneSite()
	g := new(goroutine)
	for i := range 8 {
		g.proc, g.started, g.since = new(proc), s.now, s.clocks
		if s.now += time.Millisecond; i%2 == 1 {
			s.yield(g, &stack{site: at, checking: i != 3}, "preempted")
		}
		s.release(g)
	}
	if c := at.checks; c.ran != 6*time.Millisecond || c.before != 3*time.Millisecond {
		t.Errorf("three samples in four stand for %v of 8 ms, and cut short runs of %v", c.ran, c.before)
	}
}

func TestLongRunsAtAContendedMutexCount(t *testing.T) {
	s, at := oneSite()
	p := &at.passes
	for range 2000 {
		p.runs.add(time.Microsecond)
	}
	p.runs.add(8 * time.Millisecond)
	p.stack, p.beside = &stack{mutex: true}, p.runs.sum
	if found := s.passingWork(); len(found) != 1 || found[0].Lost != s.busy {
		t.Errorf("got %+v", found)
	}
}

func TestHandoffRemedyFollowsTheCaller(t *testing.T) {
	for function, want := range map[string]string{
		"runtime.chansend1":                        "Or use treadle.Thread",
		treadle + "/mainthread.Call":               "was the machine busy?",
		treadle + "/internal/thread.(*Thread).Run": "was the machine busy?",
	} {
		s, at := oneSite()
		h := &at.handoffs
		h.caller, h.target, h.spared = &stack{frames: []Frame{{Function: function}, at.Frame}}, s.sites.none, 1000
		for range 1000 {
			h.waits.add(5 * time.Microsecond)
		}
		if found := s.lockedHandoffs(); len(found) != 1 || !strings.Contains(found[0].Remedy, want) || !slices.Equal(found[0].Stack, h.caller.frames) {
			t.Errorf("%s: %+v", function, found)
		}
	}
}
