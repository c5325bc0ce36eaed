//go:build cgo

package ccall_test

import (
	"sync"
	"testing"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestThreadsTakeTheirMemoryAlong(t *testing.T) {
	if !cfixture.Glibc || ccall.Sanitized {
		t.Skip("this is about glibc's malloc")
	}
	const calls = 8
	hoard := func(t *testing.T, call func(*cfixture.Gate)) {
		g := newGate(t)
		var wg sync.WaitGroup
		for range calls {
			wg.Go(func() { call(g) })
		}
		testutil.Eventually(t, "the calls to block", func() bool { return g.Entered.Load() == calls })
		if n := cfixture.ResidentHoards(); n < calls {
			t.Errorf("the memory of %d calls is resident, want %d", n, calls)
		}
		g.Open.Store(1)
		wg.Wait()
	}
	onWorkers := func(t *testing.T, c ccall.WorkersConfig) *ccall.Workers {
		w := newWorkers(t, c)
		hoard(t, func(g *cfixture.Gate) { must(t, ccall.Offload(patient(t), w, cfixture.Hoard, g)) })
		return w
	}
	for name, run := range map[string]func(*testing.T){
		"Trim": func(t *testing.T) {
			hoard(t, func(g *cfixture.Gate) { ccall.CallByCgo(cfixture.Hoard, g) })
			ccall.Trim()
		},
		"idle workers": func(t *testing.T) { onWorkers(t, ccall.WorkersConfig{Min: 1, IdleTimeout: 20 * time.Millisecond}) },
		"Close":        func(t *testing.T) { must(t, onWorkers(t, ccall.WorkersConfig{}).Close()) },
		"Close just after a trim": func(t *testing.T) {
			first := onWorkers(t, ccall.WorkersConfig{})
			g, second := newGate(t), newWorkers(t, ccall.WorkersConfig{})
			var wg sync.WaitGroup
			for range calls {
				wg.Go(func() { must(t, ccall.Offload(patient(t), second, cfixture.Hoard, g)) })
			}
			testutil.Eventually(t, "the calls to block", func() bool { return g.Entered.Load() == calls })
			must(t, first.Close())
			g.Open.Store(1)
			wg.Wait()
			must(t, second.Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			inChild(t, func() {
				run(t)
				testutil.Eventually(t, "the memory to go", func() bool { return cfixture.ResidentHoards() <= calls/2 })
			}, "MALLOC_ARENA_MAX=64") // With more threads than arenas, the hoards would be interleaved.
		})
	}
}
