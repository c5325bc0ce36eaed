//go:build cgo

package ccall_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

func awaitStats(t *testing.T, w *ccall.Workers, want ccall.WorkersStats) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("stats are %+v, want %+v", w.Stats(), want)
		}
	}()
	testutil.Eventually(t, "the workers' stats", func() bool { return w.Stats() == want })
}

// start offloads a call in the background.
func start[A any](ctx context.Context, w *ccall.Workers, f ccall.Func, arg *A) <-chan error {
	result := make(chan error, 1)
	go func() { result <- ccall.Offload(ctx, w, f, arg) }()
	return result
}

func TestWorkersGrowAndShrink(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Min: 2, Max: 5, IdleTimeout: 5 * time.Millisecond})
	if got := w.Stats(); got != (ccall.WorkersStats{Threads: 2}) {
		t.Fatalf("at the start: %+v", got)
	}
	for range 2 {
		g := newGate(t)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { must(t, ccall.Offload(patient(t), w, cfixture.Wait, g)) })
		}
		awaitStats(t, w, ccall.WorkersStats{Threads: 5, Running: 5, Queued: 3})
		g.Open.Store(1)
		wg.Wait()
		if n := g.Left.Load(); n != 8 {
			t.Errorf("%d calls ran, want 8", n)
		}
		awaitStats(t, w, ccall.WorkersStats{Threads: 2})
	}
}

func TestATrickleOfCallsLetsSurplusThreadsExit(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Max: 4, IdleTimeout: 100 * time.Millisecond})
	g := newGate(t)
	for range 4 {
		start(patient(t), w, cfixture.Wait, g)
	}
	awaitStats(t, w, ccall.WorkersStats{Threads: 4, Running: 4})
	g.Open.Store(1)
	testutil.Eventually(t, "one thread to be left", func() bool {
		must(t, ccall.Offload(patient(t), w, cfixture.Nothing, new(int)))
		return w.Stats().Threads == 1
	})
}

func TestOffloadOrderCancelAndClose(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Max: 1})
	g := newGate(t)
	ctx, cancel := context.WithCancel(patient(t))
	defer cancel()
	running := start(ctx, w, cfixture.Wait, g)
	awaitStats(t, w, ccall.WorkersStats{Threads: 1, Running: 1})
	var (
		args    [4]cfixture.CountArgs
		results [4]<-chan error
	)
	for i, ctx := range []context.Context{patient(t), ctx, patient(t), patient(t)} {
		results[i] = start(ctx, w, cfixture.Count, &args[i])
		awaitStats(t, w, ccall.WorkersStats{Threads: 1, Running: 1, Queued: i + 1})
	}

	cancel()
	if err := <-results[1]; !errors.Is(err, context.Canceled) || w.Stats().Queued != 3 {
		t.Errorf("the queued call gave %v and left %+v", err, w.Stats())
	}
	closed := make(chan error, 1)
	go func() { closed <- w.Close() }()
	testutil.Eventually(t, "new calls to be refused", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		return errors.Is(ccall.Offload(ctx, w, cfixture.Nothing, new(int)), ccall.ErrClosed)
	})
	if len(running) > 0 || len(closed) > 0 {
		t.Error("Offload or Close returned while C was running")
	}

	g.Open.Store(1)
	must(t, errors.Join(<-closed, <-running, <-results[0], <-results[2], <-results[3]))
	if args[1].Seq != 0 || args[2].Seq != args[0].Seq+1 || args[3].Seq != args[2].Seq+1 {
		t.Errorf("the calls ran as %+v", &args)
	}
	if got := w.Stats(); got != (ccall.WorkersStats{}) {
		t.Errorf("after Close: %+v", got)
	}
}

// Whatever races with it, a call ran if and only if Offload returned nil.
func TestOffloadStress(t *testing.T) {
	for round := range 10 {
		w := newWorkers(t, ccall.WorkersConfig{Max: 1 + round%4, IdleTimeout: time.Duration(1+round%2*50) * time.Microsecond})
		var wg sync.WaitGroup
		args := make([][40]cfixture.AddArgs, 16)
		errs := make([][40]error, len(args))
		for g := range args {
			wg.Go(func() {
				for i := range args[g] {
					if g == 0 && i == 30 {
						must(t, w.Close())
					}
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%8*i)*5*time.Microsecond)
					if i%5 == 4 {
						ctx = t.Context()
					}
					args[g][i].A = 1
					errs[g][i] = ccall.Offload(ctx, w, cfixture.Add, &args[g][i])
					args[g][i].A = 2 // shows if C runs it late
					cancel()
				}
			})
		}
		wg.Wait()
		for g := range args {
			for i, err := range errs[g] {
				refused := errors.Is(err, ccall.ErrClosed) || errors.Is(err, context.DeadlineExceeded)
				if sum := args[g][i].Sum; (err != nil || sum != 1) && (!refused || sum != 0) {
					t.Fatalf("round %d: sum %d with error %v", round, sum, err)
				}
			}
		}
	}
}

func TestOffloadErrno(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Max: 1})
	for _, code := range []int32{9, 0} {
		if errno, err := ccall.OffloadErrno(patient(t), w, cfixture.Fail, &code); int32(errno) != code || err != nil {
			t.Errorf("got errno %d and %v, want %d", errno, err, code)
		}
		must(t, ccall.Offload(patient(t), w, cfixture.Fail, &code))
	}
	must(t, ccall.Offload[cfixture.SumArgs](patient(t), w, cfixture.Nothing, nil))
	if ccall.Offload(patient(t), w, nil, new(int)) == nil {
		t.Error("a nil Func was accepted")
	}
}

func TestOffloadHoldsMemoryJustLongEnough(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{})
	a := &struct {
		cfixture.Gate
		data *[64]byte
	}{data: new([64]byte)}
	data := weak.Make(a.data)
	defer a.Open.Store(1)
	result := start(patient(t), w, cfixture.Wait, a)
	awaitStats(t, w, ccall.WorkersStats{Threads: 1, Running: 1})
	a.data = nil // as C might
	if runtime.GC(); data.Value() == nil {
		t.Error("memory was freed during the call")
	}
	a.Open.Store(1)
	must(t, <-result)
	testutil.Eventually(t, "the memory to be freed", func() bool {
		runtime.GC()
		return data.Value() == nil
	})
}

func TestCallbackOnAWorkerCannotDeadlock(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Max: 1})
	called := false
	h := callback(t, func() {
		var a cfixture.CountArgs
		must(t, ccall.Offload(patient(t), w, cfixture.Count, &a))
		if a.Thread != cfixture.Thread() {
			t.Error("the nested call ran on another thread")
		}
		if err := w.Close(); !errors.Is(err, ccall.ErrOnWorker) {
			t.Errorf("Close on a worker gave %v", err)
		}
		called = true
	})
	must(t, ccall.Offload(patient(t), w, cfixture.CallGo, &h))
	if !called {
		t.Error("no callback")
	}
	must(t, ccall.Offload(patient(t), w, cfixture.Nothing, new(int)))
}

// via offloads a callback to w, and returns Offload's error or else the callback's.
func via(t *testing.T, w *ccall.Workers, f func() error) (err error) {
	h := callback(t, func() { err = f() })
	if refused := ccall.Offload(patient(t), w, cfixture.CallGo, &h); refused != nil {
		return refused
	}
	return err
}

func succeed() error { return nil }

func TestOffloadInACircle(t *testing.T) {
	for threads, want := range map[int]error{1: ccall.ErrDeadlock, 2: nil} {
		a, b := newWorkers(t, ccall.WorkersConfig{Max: threads}), newWorkers(t, ccall.WorkersConfig{})
		err := via(t, a, func() error { return via(t, b, func() error { return via(t, a, succeed) }) })
		if !errors.Is(err, want) {
			t.Errorf("with %d threads, got %v, want %v", threads, err, want)
		}
	}
}

func TestFullWorkersOffloadToEachOther(t *testing.T) {
	const threads = 3
	pools := [2]*ccall.Workers{newWorkers(t, ccall.WorkersConfig{Max: threads}), newWorkers(t, ccall.WorkersConfig{Max: threads})}
	for range effort(40) {
		var (
			full, callers sync.WaitGroup
			refused       atomic.Int32
		)
		full.Add(2 * threads)
		for i := range 2 * threads {
			callers.Go(func() {
				err := via(t, pools[i%2], func() error { full.Done(); full.Wait(); return via(t, pools[1-i%2], succeed) })
				if errors.Is(err, ccall.ErrDeadlock) {
					refused.Add(1)
				} else {
					must(t, err)
				}
			})
		}
		if callers.Wait(); refused.Load() != 1 {
			t.Fatalf("%d calls were refused, want 1", refused.Load())
		}
	}
}

func TestOffloadDownAChainIsNeverRefused(t *testing.T) {
	var pools [3]*ccall.Workers
	for i := range pools {
		pools[i] = newWorkers(t, ccall.WorkersConfig{Max: 3 - i})
	}
	var down func(i int) error
	down = func(i int) error {
		if i == len(pools) {
			return nil
		}
		return via(t, pools[i], func() error { return down(i + 1) })
	}
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			for range effort(40) {
				must(t, down(i%2))
			}
		})
	}
	callers.Wait()
}

// A call is known by its reply and its job's address. If a later one had both, the search
// for deadlocks would take this one to be waiting still, and could refuse a call wrongly.
func TestANestedCallDoesNotShareItsReply(t *testing.T) {
	a, b := newWorkers(t, ccall.WorkersConfig{}), newWorkers(t, ccall.WorkersConfig{})
	var checker sync.WaitGroup
	defer checker.Wait()
	must(t, via(t, a, func() error {
		return via(t, b, func() error {
			ccall.Nested.Lock()
			checker.Go(func() {
				defer ccall.Nested.Unlock()
				if time.Sleep(50 * time.Millisecond); b.SpareReplies() != 0 {
					t.Error("the reply can be reused already")
				}
			})
			return nil
		})
	}))
}

func TestWorkersStackSize(t *testing.T) {
	for size, use := range map[int]int64{1: 32 << 10, 0: 4 << 20, 32 << 20: 16 << 20} {
		must(t, ccall.Offload(patient(t), newWorkers(t, ccall.WorkersConfig{StackSize: size}), cfixture.Recurse, &use))
	}
}

func TestBadWorkersConfig(t *testing.T) {
	for c, want := range map[ccall.WorkersConfig]string{
		{Max: -1}:                "negative",
		{IdleTimeout: -1}:        "negative",
		{Min: 3, Max: 2}:         "Min is 3, above Max of 2",
		{Min: 1 << 20}:           "limit is 65536",
		{StackSize: math.MaxInt}: "StackSize",
	} {
		if _, err := ccall.NewWorkers(c); err == nil {
			t.Errorf("%+v was accepted", c)
		} else {
			wantText(t, err.Error(), want)
		}
	}
}

// A lone caller waits in C at first. Its call may outlast that wait, or Close.
func TestALoneCaller(t *testing.T) {
	for _, d := range []time.Duration{0, 5 * time.Millisecond, ccall.WatchFor, 2 * ccall.WatchFor} {
		w := newWorkers(t, ccall.WorkersConfig{})
		must(t, ccall.Offload(patient(t), w, cfixture.Sleep, &d))
		closed := make(chan error, 1)
		h := callback(t, func() {
			go func() { closed <- w.Close() }()
			time.Sleep(d)
		})
		must(t, ccall.Offload(patient(t), w, cfixture.CallGo, &h))
		must(t, <-closed)
	}
}

// If each caller in turn took itself to be alone and kept the only P, the calls
// would run one at a time.
func TestCallersOnOnePOverlap(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	w := newWorkers(t, ccall.WorkersConfig{Max: 8})
	// One thread may serve a whole round before the system starts another.
	testutil.Eventually(t, "a second thread to be needed", func() bool {
		var wg sync.WaitGroup
		for range 64 {
			wg.Go(func() { must(t, ccall.Offload(patient(t), w, cfixture.Sleep, new(time.Millisecond))) })
		}
		wg.Wait()
		return w.Stats().Threads > 1
	})
}
