package wake_test

import (
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestWake(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	p := patchtest.Build(t, "testdata/program")
	const oneP = "GOMAXPROCS=1"

	// The count shows that the wait did not just end at one of sysmon's looks.
	for way, count := range map[string][2]string{
		"timer": {"wake", "deadlines"}, "network": {"wake", "polled"}, "return": {"return", "urgent"}, "callback": {"return", "urgent"},
	} {
		t.Run(way, func(t *testing.T) {
			if counts := p.Run(t, way, "ahead\n", oneP).Counts; counts[count[0]][count[1]] < 10 {
				t.Errorf("got the counts %v", counts)
			}
		})
	}
	for mode, want := range map[string]string{
		"channel": "at once", "mutex": "at once", "yield": "not ahead", "flood": "fair", "slow": "fair", "batch": "in order",
	} {
		t.Run(mode, func(t *testing.T) { p.Run(t, mode, want+"\n", oneP) })
	}
	t.Run("switches", func(t *testing.T) {
		p.Run(t, "timer", "not ahead\n", oneP, "TREADLE_TUNE=-wake")
		p.Run(t, "return", "not ahead\n", oneP, "TREADLE_TUNE=-return")
		p.Run(t, "return", "ahead\n", oneP, "TREADLE_TUNE=off,return")
	})
	t.Run("no signal cuts C short", func(t *testing.T) { p.Run(t, "sleeps", "undisturbed\n", "GOMAXPROCS=2") })
	t.Run("idle", func(t *testing.T) { p.Run(t, "idle", "asleep\n", "GOMAXPROCS=2") })
	t.Run("no search of every P", func(t *testing.T) {
		for _, procs := range []string{"2", "16", "64", "256"} {
			n := p.Run(t, "many", "", "GOMAXPROCS="+procs).Counts["wake"]
			wakeUps := n["polled"] + n["deadlines"]
			t.Logf("%s Ps: %d examined for %d wake-ups", procs, n["probes"], wakeUps)
			if n["interrupted"] == 0 || n["probes"] > 32*max(wakeUps, n["interrupted"]) {
				t.Errorf("%s Ps: got the counts %v", procs, n)
			}
		}
	})
}
