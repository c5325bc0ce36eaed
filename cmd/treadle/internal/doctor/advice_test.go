package doctor

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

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

func TestTrialDecidesTheAdvice(t *testing.T) {
	type times = map[Variant]time.Duration
	for name, c := range map[string]struct {
		finding Finding
		took    times
		want    string
	}{
		"a gain":     {Finding{}, times{Stock: 400, Treadle: 100}, "is faster:\n   treadle build .\nMeasured over 3 rounds: 4.00x"},
		"none":       {Finding{help: faster}, times{Stock: 102, Treadle: 100}, "no clear gain"},
		"a loss":     {Finding{help: faster}, times{Stock: 50, Treadle: 100}, "no clear gain from treadle build.\nMeasured over 3 rounds: 0.50x (0.50-0.50x)"},
		"only waits": {Finding{help: shorter}, times{Stock: 100, Treadle: 100}, "addresses the waits of finding 1"},
		"adapt wins": {Finding{Kind: LockedHandoff}, times{Stock: 400, Treadle: 100, Adapt: 50}, "build --adapt .\nMeasured over 3 rounds: 8.00x"},
		"adapt ties": {Finding{Kind: PassingWork}, times{Stock: 400, Treadle: 100, Adapt: 99}, "treadle build .\n"},
	} {
		r := &Report{Events: 1, Findings: []Finding{c.finding}, Advice: Advice{Command: "treadle build ."}, buildArgs: []string{"."}}
		var order []Variant
		must(t, r.Try(3, r.Variants(), func(v Variant) (Run, error) {
			order = append(order, v)
			return Run{Wall: c.took[v], CPU: c.took[v]}, nil
		}))
		if !strings.Contains(text(r), c.want) || r.Untraced != c.took[Stock] {
			t.Errorf("%s: want %q in\n%s", name, c.want, text(r))
		}
		if n := len(c.took); len(order) != 3*n || order[0] == order[n] {
			t.Errorf("%s: they ran in the order %v", name, order)
		}
	}
}

func TestLittleToGainNeedsEvidence(t *testing.T) {
	for name, want := range map[string]bool{"healthy-c": true, "context": false, "pile": false} {
		if r := analyze(t, recorded(t, name)); r.Advice.Little != want || strings.Contains(text(r), "little to gain") != want {
			t.Errorf("%s:\n%s", name, text(r))
		}
	}
	for slowest, want := range map[time.Duration]bool{103: true, 150: false} {
		r, took := new(Report), map[Variant][]time.Duration{Stock: {98, 101, slowest}, Treadle: {100, 100, 100}}
		must(t, r.Try(3, r.Variants(), func(v Variant) (run Run, _ error) {
			run.Wall, took[v] = took[v][0], took[v][1:]
			return run, nil
		}))
		if r.Advice.Little != want {
			t.Errorf("little to gain is %v after %+v", !want, r.Advice.Trial)
		}
	}
}

func TestNoGainIsPromisedWithoutATrial(t *testing.T) {
	r := analyze(t, recorded(t, "locked"))
	if r.Advice.Little || r.Advice.Gain != 0 || r.Untraced != 0 || r.Findings[0].Gain > r.Duration {
		t.Errorf("got %+v", r)
	}
}
