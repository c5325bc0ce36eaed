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
	// hoard returns while the calls hold their memory. They free it and end in release.
	hoard := func(t *testing.T, call func(*cfixture.Gate)) (release func()) {
		g := newGate(t)
		var wg sync.WaitGroup
		for range calls {
			wg.Go(func() { call(g) })
		}
		testutil.Eventually(t, "the calls to block", func() bool { return g.Entered.Load() == calls })
		if n := cfixture.ResidentHoards(); n < calls {
			t.Errorf("the memory of %d calls is resident, want %d", n, calls)
		}
		return func() {
			g.Open.Store(1)
			wg.Wait()
		}
	}
	hoardOn := func(t *testing.T, w *ccall.Workers) (release func()) {
		return hoard(t, func(g *cfixture.Gate) { must(t, ccall.Offload(patient(t), w, cfixture.Hoard, g)) })
	}
	onWorkers := func(t *testing.T, c ccall.WorkersConfig) *ccall.Workers {
		w := newWorkers(t, c)
		release := hoardOn(t, w)
		release()
		return w
	}
	for name, run := range map[string]func(*testing.T){
		"Trim": func(t *testing.T) {
			release := hoard(t, func(g *cfixture.Gate) { ccall.CallByCgo(cfixture.Hoard, g) })
			release()
			ccall.Trim()
		},
		"idle workers": func(t *testing.T) { onWorkers(t, ccall.WorkersConfig{Min: 1, IdleTimeout: 20 * time.Millisecond}) },
		"Close":        func(t *testing.T) { must(t, onWorkers(t, ccall.WorkersConfig{}).Close()) },
		"Close just after a trim": func(t *testing.T) {
			first := onWorkers(t, ccall.WorkersConfig{})
			second := newWorkers(t, ccall.WorkersConfig{})
			release := hoardOn(t, second)
			must(t, first.Close())
			release()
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
