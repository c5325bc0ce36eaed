package patch_test

import (
	"flag"
	"path/filepath"
	"testing"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

var stressFor = flag.Duration("stress", 2*time.Second, "how long each run of TestStress lasts")

// TestStress runs all the changes at once, beside all that disturbs the scheduler.
func TestStress(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	p := patchtest.Build(t, "testdata/stress")
	seen := map[string]uint64{}
	for _, c := range []struct{ mode, env string }{
		{"calm", "GODEBUG="},
		{"rough", "GODEBUG=clobberfree=1,traceadvanceperiod=20000000"},
		{"rough", "GODEBUG=asyncpreemptoff=1"},
	} {
		dir := t.TempDir()
		r := p.Run(t, c.mode+" "+stressFor.String()+" "+dir, "survived\n", c.env)
		traces, _ := filepath.Glob(filepath.Join(dir, "*"))
		if len(traces) == 0 {
			t.Error("there is no trace")
		}
		for _, name := range traces {
			patchtest.TraceLogs(t, name)
		}
		for change, counts := range r.Counts {
			for name, n := range counts {
				seen[change+" "+name] += n
			}
		}
	}
	t.Log(seen)
	for _, count := range []string{"wake interrupted", "return urgent", "leaf calls", "sleep released", "handoff deferred", "handle made"} {
		if seen[count] == 0 {
			t.Errorf("nothing came to %s", count)
		}
	}
}
