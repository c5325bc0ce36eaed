package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/treadle/treadle/adapt"
	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/handle"
	"github.com/treadle/treadle/internal/test/testutil"
	"github.com/treadle/treadle/mainthread"
)

var (
	seed     = flag.Uint64("seed", 1, "seed for every choice")
	duration = flag.Duration("duration", 2*time.Second, "run for at least this long")
	minCalls = flag.Uint64("calls", 1, "run until threads have run at least this many calls")
)

func TestMain(m *testing.M) {
	var code int
	mainthread.Init(func() { code = m.Run() })
	os.Exit(testutil.NoLeaks(code))
}

// An epoch makes one of everything, uses it from many goroutines, and closes it
// while they are still at it.
type epoch struct {
	ctx      context.Context
	rand     *rand.Rand
	wg       sync.WaitGroup
	progress *atomic.Uint64
	closers  []func() error // run while the users are still going
	checks   []func() error // run once they have stopped
	failures chan error
}

// repeat runs step on a new goroutine until it fails or the epoch ends.
func (e *epoch) repeat(step func(*rand.Rand) error) {
	r := rand.New(rand.NewPCG(e.rand.Uint64(), 0))
	e.wg.Go(func() {
		for e.ctx.Err() == nil {
			if err := step(r); errors.Is(err, errStopped) {
				return
			} else if err != nil {
				e.fail(err)
				return
			}
		}
	})
}

var errStopped = errors.New("what the step uses has been closed")

func (e *epoch) fail(err error) {
	select {
	case e.failures <- err:
	default:
	}
}

func runEpoch(r *rand.Rand, progress *atomic.Uint64) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	e := &epoch{ctx: ctx, rand: r, progress: progress, failures: make(chan error, 1)}
	if err := errors.Join(e.useThreads(), e.usePool(), e.useC()); err != nil {
		return err
	}
	e.useHandles()
	e.disturb()
	time.Sleep(time.Duration(50+r.IntN(400)) * time.Millisecond)
	var errs []error
	for _, f := range e.closers {
		errs = append(errs, f())
	}
	cancel()
	e.wg.Wait()
	for _, f := range e.checks {
		errs = append(errs, f())
	}
	close(e.failures)
	return errors.Join(append(errs, <-e.failures)...)
}

// disturb starts everything that interferes with threads.
func (e *epoch) disturb() {
	nap := func(r *rand.Rand, ms int) {
		select {
		case <-time.After(time.Duration(r.IntN(ms*1000)) * time.Microsecond):
		case <-e.ctx.Done():
		}
	}
	e.repeat(func(r *rand.Rand) error { nap(r, 60); runtime.GC(); return nil })
	e.repeat(func(r *rand.Rand) error { nap(r, 100); runtime.GOMAXPROCS(1 + r.IntN(4)); return nil })
	e.repeat(func(r *rand.Rand) error { nap(r, 2); return signalSelf() })
	if e.rand.IntN(2) == 0 {
		e.closers = append(e.closers, func() error { trace.Stop(); return nil })
		_ = trace.Start(io.Discard) // It fails only if go test is tracing already.
	}
	if e.rand.IntN(2) == 0 {
		e.checks = append(e.checks, func() error { pprof.StopCPUProfile(); return nil })
		_ = pprof.StartCPUProfile(io.Discard) // Likewise.
	}
	e.wg.Go(func() {
		err := adapt.Run(e.ctx, adapt.Config{Progress: e.progress.Load, KeepGOMAXPROCS: true, OnDecision: func(adapt.Decision) {}})
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			e.fail(err)
		}
	})
}

// usage is what the process holds. Threads and descriptors are 0 except on Linux.
type usage struct {
	threads, descriptors, handles int
	heap                          uint64
}

func measure() usage {
	runtime.GOMAXPROCS(2)
	ccall.Trim() // The runtime never ends its own idle threads.
	runtime.GC()
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	var threads, descriptors []os.DirEntry
	if runtime.GOOS == "linux" { // Wine shows its own /proc too.
		threads, _ = os.ReadDir("/proc/self/task")
		descriptors, _ = os.ReadDir("/proc/self/fd")
	}
	return usage{len(threads), len(descriptors), handle.Len(), m.HeapAlloc}
}

func TestSoak(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer catchSignals()()
	r := rand.New(rand.NewPCG(*seed, 0))
	var progress atomic.Uint64
	epochs := 0
	run := func() {
		watchdog := time.AfterFunc(4*testutil.Patience, func() { panic(fmt.Sprint("a hang with -seed ", *seed)) })
		defer watchdog.Stop()
		if epochs++; epochs%2 == 0 {
			defer handle.Track()()
		}
		if err := runEpoch(r, &progress); err != nil {
			t.Fatalf("-seed %d, epoch %d: %v", *seed, epochs, err)
		}
	}
	run() // The first makes what lasts, such as the poller's descriptors.
	before := measure()
	for began := time.Now(); time.Since(began) < *duration || progress.Load() < *minCalls; {
		run()
	}
	// A leak of one thread or descriptor is caught by id or count. The slack is
	// for the runtime's own threads and caches.
	var after usage
	defer func() {
		t.Logf("%d calls in %d epochs; before: %+v, after: %+v", progress.Load(), epochs, before, after)
	}()
	testutil.Eventually(t, "the process to hold no more than before", func() bool { // Trim's threads end in their own time.
		after = measure()
		return (!hasC || after.threads <= before.threads+4) && after.descriptors <= before.descriptors &&
			after.handles == before.handles && after.heap <= before.heap+4<<20
	})
}
