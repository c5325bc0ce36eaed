package doctor

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestLeavesNeverBlock(t *testing.T) {
	s, _ := oneSite()
	s.usage.active = s.busy
	const n = 100_000
	for callee, c := range map[string]struct {
		long    int
		longest time.Duration
	}{
		"C.quick":        {},
		"C.put_off_once": {1, 4 * time.Millisecond},
		"C.often_waits":  {100, time.Millisecond},
		"C.once_sleeps":  {1, time.Second},
		"C.a;rm":         {},
		"C.treadle_run":  {},
	} {
		f := &function{entries: n}
		for range n - c.long {
			f.spans.add(20)
		}
		for range c.long {
			f.spans.add(c.longest)
		}
		s.sites.functions[callee] = f
	}
	a := s.advise(&Report{Untraced: s.now}, []string{"./cmd/app"})
	if want := "treadle build ./cmd/app"; a.Command != want || a.Gain != 2*n*s.costs.leafSaves || a.Little {
		t.Errorf("got %+v, want %s", a, want)
	}
	if a := s.advise(&Report{Untraced: 100 * s.now}, nil); !a.Little {
		t.Errorf("in a run a hundred times as long: %+v", a)
	}
}

func TestDependencyGetsTheBuildFirst(t *testing.T) {
	const n = 100_000
	s, at := oneSite()
	s.usage.active = s.busy
	at.stack = []Frame{{"example.com/lib.Next", "/mod/example.com/lib@v1.0.0/lib.go", 1}, at.Frame}
	c, f := at.callFigures(), &function{entries: n}
	c.inC, c.calls, c.callees["C.next"], s.sites.functions["C.next"] = true, n, n, f
	for range n {
		c.spans.add(20)
		f.spans.add(20)
	}
	found := s.shortCalls()
	if len(found) != 1 || !strings.HasPrefix(found[0].Remedy, `Build with "treadle build".`) || found[0].Gain != n*s.costs.leafSaves {
		t.Errorf("got %+v", found)
	}
}

func TestCommandSurvivesTheShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no shell")
	}
	args := []string{"-ldflags=-X 'main.v=$HOME'", "./my app", "*", "", "`x`;y"}
	out, err := exec.Command("sh", "-c", `treadle() { printf '%s\n' "$@"; }; `+buildCommand(args)).Output()
	if got := strings.Split(string(out), "\n"); err != nil || !slices.Equal(got[1:len(got)-1], args) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCommandForAVersion(t *testing.T) {
	if got, want := buildCommand([]string{"example.com/tool@v1"}), "treadle run example.com/tool@v1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWaitsSideBySideShareTheirGain(t *testing.T) {
	for name, c := range map[string]struct {
		held, byOthers, waiting int
		want                    time.Duration
	}{
		"alone behind other work": {2, 2, 1, 80},
		"four together":           {2, 2, 4, 20},
		"behind each other":       {2, 0, 4, 0},
		"behind both":             {2, 1, 4, 10},
	} {
		s := newScheduler(costs{})
		s.usage, s.pWaiting = usage{held: c.held, byOthers: c.byOthers}, c.waiting
		if s.advance(80); time.Duration(s.usage.heldUp) != c.want {
			t.Errorf("%s: each of them gains %v, want %v", name, s.usage.heldUp, c.want)
		}
	}
}

func TestGainsFitInTheRun(t *testing.T) {
	r := Report{Untraced: 100, Findings: []Finding{{Gain: 600}, {Gain: 300}}, Advice: Advice{Gain: 900}}
	if r.boundGains(); r.Findings[0].Gain != 60 || r.Findings[1].Gain != 30 || r.Advice.Gain != 90 {
		t.Errorf("got %+v", r)
	}
}

func TestTryTakesTurns(t *testing.T) {
	var (
		a     Advice
		order string
	)
	run := func(name string, d time.Duration) func() error {
		return func() error { order += name; time.Sleep(d); return nil }
	}
	must(t, a.Try(3, run("s", 20*time.Millisecond), run("a", time.Millisecond)))
	if order != "saassaas" || a.Trial.Rounds != 3 || a.Trial.Stock < 20*time.Millisecond || a.Trial.Low > a.Trial.Ratio {
		t.Errorf("ran %s, and got %+v", order, a.Trial)
	}
}
