package patch_test

import (
	"flag"
	"path/filepath"
	"testing"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

var stressFor = flag.Duration("scheduler-stress", time.Second, "how long to stress the changes to the scheduler")

func TestChangesToScheduler(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedCgo(t)
	c := patchtest.Build(t, "testdata/scheduler")
	const oneP = "GOMAXPROCS=1"

	t.Run("return overtakes", func(t *testing.T) {
		for _, mode := range []string{"return", "callback", "thread"} {
			if n := c.Run(t, mode, "overtook\n", oneP).Counts["return"]; n["urgent"] == 0 || n["preempted"] == 0 {
				t.Errorf("%s: got the counts %v", mode, n)
			}
		}
	})
	t.Run("system calls are left alone", func(t *testing.T) {
		// Ten of them lose their P. So, rarely, may a short C call.
		if n := c.Run(t, "syscall", "", oneP).Counts["return"]; n["urgent"] > 3 {
			t.Errorf("got the counts %v", n)
		}
	})
	t.Run("nothing starves", func(t *testing.T) {
		const turnsEnd, progress = "turns end: true\n", "progress\n"
		for mode, want := range map[string]string{"spinner": turnsEnd, "pair": turnsEnd, "steady": progress, "storm": progress} {
			c.Run(t, mode, want, oneP)
		}
		for _, env := range []string{oneP, "GOMAXPROCS=2"} {
			if n := c.Run(t, "steady", progress, env).Counts["return"]; n["reclaimed"] == 0 {
				t.Errorf("steady, %s: got the counts %v", env, n)
			}
			if n := c.Run(t, "storm", progress, env).Counts["return"]; n["over_budget"] == 0 {
				t.Errorf("storm, %s: got the counts %v", env, n)
			}
		}
	})
	t.Run("handoff gathers", func(t *testing.T) {
		const requests, few = 6400, 10 // The main goroutine is locked at first.
		if n := c.Run(t, "gather", "served\n", oneP).Counts["handoff"]; n["deferred"] < few || n["deferred"]+n["direct"] > requests/2 {
			t.Errorf("got the counts %v", n)
		}
		for _, mode := range []string{"alone", "two", "mutex"} {
			if n := c.Run(t, mode, "served\n", oneP).Counts["handoff"]; n["deferred"] >= few || n["direct"] < few {
				t.Errorf("%s: got the counts %v", mode, n)
			}
		}
	})
	t.Run("threads are started early", func(t *testing.T) {
		c.Run(t, "threads", "started more: true\n", oneP)
		c.Run(t, "threads", "started more: false\n", oneP, "TREADLE_TUNE=threads=100")
	})
	t.Run("dumps of goroutines", func(t *testing.T) { c.Run(t, "dump", "", "GOMAXPROCS=4") })
	t.Run("stress", func(t *testing.T) {
		for _, env := range []string{"GODEBUG=", "GODEBUG=asyncpreemptoff=1,traceadvanceperiod=20000000"} {
			trace := filepath.Join(t.TempDir(), "trace")
			r := c.Try(t, "stress "+stressFor.String()+" "+trace, env)
			if r.Err != nil || r.Stdout != "survived\n" || r.Counts["return"]["urgent"] == 0 {
				t.Fatalf("%s: got %v, the counts %v and\n%s%s", env, r.Err, r.Counts, r.Stdout, r.Stderr)
			}
			t.Log(env, r.Counts)
			patchtest.TraceLogs(t, trace)
		}
	})
}
