package doctor

import (
	"slices"
	"strings"
	"testing"
	"time"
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
