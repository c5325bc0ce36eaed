package adapt_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/adapt"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) { os.Exit(testutil.NoLeaks(m.Run())) }

// A rig runs the real controller on made-up progress, which depends only on the
// mask of one thread, and on made-up evidence. Its clock is a synctest bubble's. So the
// outcome does not depend on how busy the machine is.
type rig struct {
	t      *testing.T
	all    cpu.Set
	procs  int // what GOMAXPROCS is set to afterwards, or 0 to leave it
	thread int // parked, and not pinned

	narrowRate, wideRate atomic.Int64  // events per microsecond
	looks                atomic.Int64  // calls of Progress
	gate                 chan struct{} // while this is full, the controller waits in Progress

	mu        sync.Mutex
	decisions []adapt.Decision
	stop      func() error
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	if _, err := cpu.ThreadCPUs(); errors.Is(err, errors.ErrUnsupported) || sys.ManyGroups() {
		t.Skip("needs affinity")
	}
	if runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	testutil.SpareThreads(16)
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t)) })
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, gate: make(chan struct{}, 1)}
	var err error
	if r.all, err = cpu.Allowed(); err != nil {
		t.Fatal(err)
	}
	r.procs = runtime.GOMAXPROCS(0)
	t.Cleanup(func() { runtime.GOMAXPROCS(r.procs) })
	r.thread = r.park(func() func() { return func() {} })
	r.narrowRate.Store(3)
	r.wideRate.Store(1)
	began := time.Now()
	adapt.SetUsage(t, func() policy.Usage {
		return policy.Usage{Handoffs: uint64(time.Since(began).Microseconds()), HasHandoffs: true}
	})
	return r
}

// park starts a thread that calls begin, and its result when the test ends.
func (r *rig) park(begin func() (end func())) int {
	id, done := make(chan int), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer close(done)
		defer begin()()
		id <- sys.TaskID()
		<-r.t.Context().Done()
	}()
	r.t.Cleanup(func() { <-done })
	return <-id
}

func maskOf(thread int) cpu.Set {
	mask, _ := sys.TaskMask(thread)
	return cpu.Of(slices.Collect(cpuset.FromBits(mask).All())...)
}

func (r *rig) start(c adapt.Config) {
	var count uint64
	last := time.Now()
	c.Progress = func() uint64 {
		r.gate <- struct{}{}
		<-r.gate
		r.looks.Add(1)
		rate := r.wideRate.Load()
		if maskOf(r.thread).Len() == 1 {
			rate = r.narrowRate.Load()
		}
		now := time.Now()
		count, last = count+uint64(now.Sub(last).Microseconds()*rate), now
		return count
	}
	c.OnDecision = func(d adapt.Decision) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.decisions = append(r.decisions, d)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- adapt.Run(ctx, c) }()
	r.stop = sync.OnceValue(func() error { cancel(); return <-done })
	r.t.Cleanup(func() { _ = r.stop() })
}

// await returns the next decision of the kind and step, and drops those up to it.
func (r *rig) await(kind adapt.Kind, step string) (d adapt.Decision) {
	r.t.Helper()
	testutil.Eventually(r.t, string(kind)+" "+step, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.IndexFunc(r.decisions, func(d adapt.Decision) bool { return d.Kind == kind && d.Step == step })
		if i >= 0 {
			d, r.decisions = r.decisions[i], r.decisions[i+1:]
		}
		return i >= 0
	})
	return d
}

// pinProcess changes the allowed set. PinProcess sleeps under a lock, and the bubble's
// clock would stand still if the controller waited for that.
func (r *rig) pinProcess(s cpu.Set) {
	r.t.Helper()
	r.gate <- struct{}{}
	defer func() { <-r.gate }()
	synctest.Wait()
	if err := cpu.PinProcess(s); err != nil {
		r.t.Fatal(err)
	}
}

// finish stops the controller, and checks what it left.
func (r *rig) finish(cpus cpu.Set, procs int) {
	r.t.Helper()
	if err := r.stop(); err != nil {
		r.t.Error(err)
	}
	if got, n := maskOf(r.thread), runtime.GOMAXPROCS(0); got != cpus || n != procs {
		r.t.Errorf("left with CPUs %v and GOMAXPROCS %d, want %v and %d", got, n, cpus, procs)
	}
}

func TestNarrowsWidensAndRestores(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		runtime.GOMAXPROCS(3)
		var log strings.Builder
		r.start(adapt.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		if d := r.await(adapt.Move, "cpu"); d.CPUs.Len() != 1 || d.GOMAXPROCS != 3 || d.Gain < 1.05 || !strings.Contains(d.String(), d.Reason) {
			t.Errorf("narrowed with %v", d)
		}
		r.wideRate.Store(9)
		if d := r.await(adapt.Move, "all"); d.CPUs != r.all || d.GOMAXPROCS != 3 {
			t.Errorf("widened with %v", d)
		}
		r.wideRate.Store(1)
		r.await(adapt.Move, "cpu")
		r.finish(r.all, 3)
		r.await(adapt.Stop, "all")
		if text := log.String(); !strings.Contains(text, `msg="adapt: move" reason=`) || strings.Contains(text, "adapt: try") {
			t.Errorf("log at level Info:\n%s", text)
		}
	})
}

// The process really does next to nothing, whatever its progress says.
func TestNoTrialWithoutEvidence(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		adapt.SetUsage(t, nil)
		procs := runtime.GOMAXPROCS(0)
		r.start(adapt.Config{})
		time.Sleep(300 * time.Millisecond)
		d := r.await(adapt.Keep, "all")
		r.finish(r.all, procs)
		if !strings.Contains(d.Reason, "nothing suggests") || slices.ContainsFunc(r.decisions, func(d adapt.Decision) bool { return d.Kind == adapt.Try }) {
			t.Errorf("decided %v, and then %v", d, r.decisions)
		}
	})
}

func TestNeverRaisesGOMAXPROCS(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		runtime.GOMAXPROCS(1)
		r.start(adapt.Config{})
		if d := r.await(adapt.Try, "all"); d.GOMAXPROCS != 1 {
			t.Error(d)
		}
		r.finish(r.all, 1)
	})
}

func TestWidensForOtherWork(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		var (
			computing atomic.Bool
			stalled   time.Duration
		)
		began := time.Now()
		adapt.SetUsage(t, func() policy.Usage {
			if computing.Load() && maskOf(r.thread) != r.all {
				stalled += time.Second
			}
			return policy.Usage{Handoffs: uint64(time.Since(began).Microseconds()), HasHandoffs: true, Stalled: stalled}
		})
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		computing.Store(true)
		testutil.Eventually(t, "the stalls to widen the process", func() bool {
			r.mu.Lock()
			defer r.mu.Unlock()
			return slices.ContainsFunc(r.decisions, func(d adapt.Decision) bool {
				return d.CPUs == r.all && strings.Contains(d.Reason, "other work needs")
			})
		})
	})
}

// The workers share a mutex, and narrow would have more progress. But there they would not
// block, and all else would wait out their time slices.
func TestContentionAloneGetsNoTrial(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		began := time.Now()
		adapt.SetUsage(t, func() policy.Usage {
			return policy.Usage{CPU: 2 * time.Since(began), LockWait: time.Since(began), HasHandoffs: true}
		})
		r.start(adapt.Config{})
		if d := r.await(adapt.Keep, "all"); !strings.Contains(d.Reason, "nothing suggests") {
			t.Error(d)
		}
		_ = r.stop()
		r.start(adapt.Config{Policy: adapt.Batch})
		r.await(adapt.Move, "cpu")
	})
}

func TestPausesWhileTheCollectorIsOff(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		percent := debug.SetGCPercent(-1)
		defer debug.SetGCPercent(percent)
		for !strings.Contains(r.await(adapt.Move, "all").Reason, "collector is off") {
		}
		var before, after runtime.MemStats
		looks := r.looks.Load()
		runtime.ReadMemStats(&before)
		time.Sleep(time.Hour)
		runtime.ReadMemStats(&after)
		// It has woken 3,600 times. The runtime itself may allocate a little.
		if n := after.Mallocs - before.Mallocs; n >= 3000 || r.looks.Load() != looks || maskOf(r.thread) != r.all {
			t.Errorf("%d allocations and %d looks, on CPUs %v", n, r.looks.Load()-looks, maskOf(r.thread))
		}
		debug.SetGCPercent(percent)
		r.await(adapt.Move, "cpu")
	})
}

func TestAdoptsTheProgramsGOMAXPROCS(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		runtime.GOMAXPROCS(3)
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		r.narrowRate.Store(0)
		r.wideRate.Store(0)
		r.await(adapt.Move, "all")
		runtime.GOMAXPROCS(5)
		r.finish(r.all, 5)
	})
}

func TestPoolMadeWhileNarrowHasItsFullSize(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const procs = 3
		runtime.GOMAXPROCS(procs)
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		pool, err := treadle.NewPool(treadle.PoolConfig[int]{Spread: true})
		if err != nil {
			t.Fatal(err)
		}
		defer pool.Close()
		var callers sync.WaitGroup
		defer callers.Wait()
		release, pins := make(chan struct{}), make(chan cpu.Set, procs)
		defer close(release)
		for range procs {
			callers.Go(func() {
				_ = pool.Do(t.Context(), func(int) error {
					s, err := cpu.ThreadCPUs()
					pins <- s
					<-release
					return err
				})
			})
		}
		testutil.Eventually(t, "a thread for each P", func() bool { return len(pins) == procs })
		if used := (<-pins).Union(<-pins).Union(<-pins); used.Len() != min(procs, r.all.Len()) {
			t.Errorf("the pool is spread over CPUs %v of %v", used, r.all)
		}
	})
}

func TestLeavesPinnedThreadsAlone(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		// Each CPU has a pin of each sort, so two will equal the controller's mask.
		pins := map[int]cpu.Set{}
		for n := range r.all.All() {
			pins[r.park(func() func() {
				unpin, err := cpu.PinThread(cpu.Of(n))
				if err != nil {
					panic(err)
				}
				return func() { _ = unpin() }
			})] = cpu.Of(n)
			pins[r.park(func() func() {
				_ = sys.SetTaskMask(sys.TaskID(), []byte(cpuset.Of(n)))
				return func() { _ = sys.SetTaskMask(sys.TaskID(), []byte(cpuset.Of(slices.Collect(r.all.All())...))) }
			})] = cpu.Of(n)
		}
		procs := runtime.GOMAXPROCS(0)
		r.start(adapt.Config{})
		r.await(adapt.Keep, "cpu")
		r.finish(r.all, procs)
		for thread, want := range pins {
			if got := maskOf(thread); got != want {
				t.Errorf("a thread pinned to %v has CPUs %v", want, got)
			}
		}
	})
}

func TestFollowsTheAllowedSet(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		procs := runtime.GOMAXPROCS(0)
		r.start(adapt.Config{})
		rest := r.all.Difference(r.await(adapt.Move, "cpu").CPUs)
		defer r.pinProcess(r.all)
		for _, s := range []cpu.Set{rest, r.all} {
			r.pinProcess(s)
			if d := r.await(adapt.Move, "all"); d.CPUs != s {
				t.Fatalf("with %v allowed: %v", s, d)
			}
		}
		r.await(adapt.Move, "cpu")
		r.finish(r.all, procs)
	})
}

func TestOneControllerAtATime(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start(adapt.Config{})
		r.await(adapt.Start, "all")
		err := adapt.Run(t.Context(), adapt.Config{Progress: func() uint64 { return 0 }, Logger: slog.New(slog.DiscardHandler)})
		if err == nil || !strings.Contains(err.Error(), "already running") {
			t.Errorf("second Run: %v", err)
		}
		r.await(adapt.Move, "cpu")
	})
}

func TestBadConfig(t *testing.T) {
	zero := func() uint64 { return 0 }
	bad := map[string]adapt.Config{"unknown Policy 7": {Progress: zero, Policy: 7}}
	if !chanstat.Available() { // With --adapt, these are good.
		bad["set Config.Progress"] = adapt.Config{}
		bad["treadle build --adapt"] = adapt.Config{Progress: zero, Policy: adapt.Vote}
	}
	for want, c := range bad {
		var told error
		c.OnDecision = func(d adapt.Decision) { told = d.Err }
		if err := adapt.Run(t.Context(), c); told == nil || !errors.Is(err, told) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, and the hook got %v; want %q", err, told, want)
		}
	}
}

func TestWakesFromIdle(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.narrowRate.Store(0)
		r.wideRate.Store(0)
		procs := runtime.GOMAXPROCS(0)
		r.start(adapt.Config{})
		r.await(adapt.Start, "all")
		time.Sleep(50 * time.Millisecond)
		r.narrowRate.Store(3)
		r.wideRate.Store(1)
		r.await(adapt.Move, "cpu")
		r.narrowRate.Store(0)
		r.wideRate.Store(0)
		r.await(adapt.Move, "all")
		r.finish(r.all, procs)
	})
}
