package treadle_test

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/test/testutil"
)

type point struct{ x, y, z int }

func (p point) shifted() point { return point{p.x + 1, p.y, p.z} }

func TestNoAllocation(t *testing.T) {
	th := start(t, treadle.Config{Wake: nothing})
	p := newPool(t, treadle.PoolConfig[*state]{Min: 2})
	ctx := t.Context()
	bounded := start(t, treadle.Config{Backlog: 2})
	echo := func(_ *state, p point) point { return p }
	lease := func(l treadle.Lease[*state]) error {
		_, err := treadle.LeaseCall(ctx, l, echo, point{})
		return cmp.Or(err, l.Do(ctx, use))
	}
	for name, op := range map[string]func() error{
		"Do":                   func() error { return th.Do(nothing) },
		"DoContext":            func() error { return th.DoContext(ctx, nothing) },
		"Go":                   func() error { return th.Go(nothing) },
		"Call":                 func() error { _, err := treadle.Call(th, point.shifted, point{}); return err },
		"Pool.Do":              func() error { return p.Do(ctx, use) },
		"Lease":                func() error { return p.Lease(ctx, lease) },
		"PoolCall":             func() error { _, err := treadle.PoolCall(ctx, p, echo, point{}); return err },
		"CallContext":          func() error { _, err := treadle.CallContext(ctx, th, point.shifted, point{}); return err },
		"TryGo":                func() error { return cmp.Or(th.Do(nothing), th.TryGo(nothing)) },
		"Go with a Backlog":    func() error { return bounded.Go(nothing) },
		"TryGo with a Backlog": func() error { _ = bounded.TryGo(nothing); return nil },
	} {
		if name == "Lease" && rt.G() == 0 {
			continue // It reads a stack trace to identify the goroutine.
		}
		neverAllocates(t, name, func() { ok(t, op()) })
	}
}

type blob [1024]byte

func TestFinishedCallKeepsNothing(t *testing.T) {
	th := start(t, treadle.Config{OnPanic: func(any, []byte) {}})
	p := newPool(t, treadle.PoolConfig[*state]{Min: 1})
	echo := func(b *blob) *blob { return b }
	for name, send := range map[string]func(*blob){
		"Do":       func(b *blob) { _ = th.Do(func() { b[0]++ }) },
		"Go":       func(b *blob) { _ = th.Go(func() { b[0]++ }) },
		"Call":     func(b *blob) { _, _ = treadle.Call(th, echo, b) },
		"Goexit":   func(b *blob) { exits(func() { _ = th.Do(func() { runtime.Goexit(); b[0]++ }) }) },
		"Go panic": func(b *blob) { _ = th.Go(func() { panic(b) }) },
		"Call panic": func(b *blob) {
			testutil.Recovered(func() { _, _ = treadle.Call(th, func(b *blob) int { panic(b) }, b) })
		},
		"PoolCall": func(b *blob) {
			_, _ = treadle.PoolCall(t.Context(), p, func(_ *state, b *blob) *blob { return b }, b)
		},
	} {
		if name == "Goexit" && !rt.CanPin {
			continue // The purego build keeps the abandoned stack.
		}
		b := new(blob)
		ref := weak.Make(b)
		send(b)
		testutil.Eventually(t, name+" to drop its values", func() bool { runtime.GC(); return ref.Value() == nil })
	}

	// A cancelled call is dropped while it is still in the queue.
	defer block(t, th)()
	ctx, cancel := context.WithCancel(t.Context())
	ref := func() weak.Pointer[blob] {
		b := new(blob)
		done := async(func() error { return th.DoContext(ctx, func() { b[0]++ }) })
		waitQueued(t, th, 1)
		cancel()
		is(t, <-done, context.Canceled)
		return weak.Make(b)
	}()
	testutil.Eventually(t, "a cancelled call to be dropped", func() bool { runtime.GC(); return ref.Value() == nil })
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Each caller needs a frame for its argument. Only a fixed number may stay.
func TestMemoryIsGivenBackAfterABurst(t *testing.T) {
	type argument [16 << 10]byte
	const callers, allowed = 1500, 5 << 20
	th := start(t, treadle.Config{})
	p := newPool(t, treadle.PoolConfig[*state]{Min: 1, Max: 1})
	for name, c := range map[string]struct {
		hold   func() (release func())
		call   func(context.Context)
		queued func() int
	}{
		"Thread": {
			func() func() { return block(t, th) },
			func(ctx context.Context) {
				_, _ = treadle.CallContext(ctx, th, func(argument) int { return 0 }, argument{})
			},
			func() int { return th.Stats().Queued },
		},
		"Pool": {
			func() func() { return occupy(t, p) },
			func(ctx context.Context) {
				_, _ = treadle.PoolCall(ctx, p, func(*state, argument) int { return 0 }, argument{})
			},
			func() int { return p.Stats().Queued },
		},
	} {
		for _, cancelled := range []bool{false, true} {
			before, release := liveBytes(), sync.OnceFunc(c.hold())
			ctx, cancel := context.WithCancel(t.Context())
			var wg sync.WaitGroup
			for range callers {
				wg.Go(func() { c.call(ctx) })
			}
			testutil.Eventually(t, "the burst", func() bool { return c.queued() == callers })
			if cancelled {
				cancel()
			} else {
				release()
			}
			wg.Wait()
			testutil.Eventually(t, "the "+name+" to free memory", func() bool { return liveBytes()-before < allowed })
			cancel()
			release()
		}
	}
}

//go:noinline
func grow(depth int) int {
	var pad [256]int
	if depth > 0 {
		pad[depth%256] = grow(depth - 1)
	}
	return pad[depth%256]
}

func TestCallerStackMayShrink(t *testing.T) {
	th := start(t, treadle.Config{})
	grow(500)
	written := 0
	ok(t, th.Do(func() { runtime.GC(); runtime.GC(); written = 1 }))
	grow(500)
	got, err := treadle.Call(th, func(p point) point { runtime.GC(); runtime.GC(); return p.shifted() }, point{1, 2, 3})
	if written != 1 || got != (point{2, 2, 3}) || err != nil {
		t.Errorf("written = %d, Call = %v, %v", written, got, err)
	}
}
