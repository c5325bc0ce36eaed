package handoff_test

import (
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestHandoff(t *testing.T) {
	patchtest.NeedLinux(t)
	p := patchtest.Build(t, "testdata/program")
	const oneP, requests, few = "GOMAXPROCS=1", 6400, 10 // The main goroutine is locked at first.

	t.Run("gathers", func(t *testing.T) {
		if n := p.Run(t, "gather", "", oneP).Counts["handoff"]; n["deferred"] < few || n["deferred"]+n["direct"] > requests/2 {
			t.Errorf("got the counts %v", n)
		}
		for _, mode := range []string{"alone", "two", "mutex"} {
			if n := p.Run(t, mode, "", oneP).Counts["handoff"]; n["deferred"] >= few || n["direct"] < few || n["spun"] > 0 {
				t.Errorf("%s: got the counts %v", mode, n)
			}
		}
	})
	t.Run("passes", func(t *testing.T) {
		if n := p.Run(t, "pass", "", oneP).Counts["handoff"]; n["passed"] < requests {
			t.Errorf("got the counts %v", n)
		}
	})
	t.Run("spins", func(t *testing.T) {
		if runtime.NumCPU() < 2 {
			t.Skip("needs two CPUs")
		}
		for mode, want := range map[string]string{"run": "spun\nstopped\nspun\n", "other": strings.Repeat("spun\n", 9) + "soon\n", "deadlock": "spun\n"} {
			if mode == "deadlock" && patchtest.Race() {
				continue
			}
			r := p.Try(t, mode, "GOMAXPROCS=2")
			if exit, ok := errors.AsType[*exec.ExitError](r.Err); ok && exit.ExitCode() == 3 {
				t.Skip("other processes leave no CPU to spin on")
			}
			if r.Stdout != want || strings.Contains(r.Stderr, "all goroutines are asleep") != (mode == "deadlock") {
				t.Errorf("%s: got %v and\n%s%s", mode, r.Err, r.Stdout, r.Stderr)
			}
		}
	})
}
