package treadle_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

// A state knows its thread, and panics if it is used on another or after Exit.
type state struct {
	thread uint64
	calls  int
}

func use(s *state) error {
	if s.calls++; s.thread != sys.ThreadID() {
		panic("a state was used off its thread")
	}
	return nil
}

type (
	pool  = treadle.Pool[*state]
	lease = treadle.Lease[*state]
)

// newPool returns a Pool that is closed when the test ends. It then checks that
// each state was destroyed on its thread, and that never more than Max existed.
func newPool(t *testing.T, config treadle.PoolConfig[*state]) *pool {
	t.Helper()
	var live atomic.Int32
	var ids sync.Map
	before := config.Init
	config.Init = func() (*state, error) {
		if ids.Store(sys.ThreadID(), true); before != nil {
			if _, err := before(); err != nil {
				return nil, err
			}
		}
		if n := live.Add(1); config.Max > 0 && int(n) > config.Max {
			t.Errorf("%d states exist", n)
		}
		return &state{thread: sys.ThreadID()}, nil
	}
	config.Exit = func(s *state) { _ = use(s); s.thread = 0; live.Add(-1) }
	p, err := treadle.NewPool(config)
	ok(t, err)
	t.Cleanup(func() {
		if ok(t, p.Close()); live.Load() != 0 || p.Stats().Threads != 0 {
			t.Errorf("after Close, %d states are left, and %+v", live.Load(), p.Stats())
		}
		for id := range ids.Range {
			checkGone(t, id.(uint64))
		}
	})
	return p
}

func sleep(d time.Duration) func(*state) error {
	return func(s *state) error { time.Sleep(d); return use(s) }
}

// occupy keeps one of the pool's threads busy until release is called.
func occupy(t *testing.T, p *pool) (release func()) {
	running, gate := make(chan struct{}), make(chan struct{})
	done := async(func() error {
		return p.Do(t.Context(), func(*state) error { close(running); <-gate; return nil })
	})
	<-running
	return func() { close(gate); is(t, <-done, nil) }
}

// do starts a call in a bubble, and lets it get as far as it can.
func do(t *testing.T, p *pool, f func(*state) error) <-chan error {
	done := async(func() error { return p.Do(t.Context(), f) })
	synctest.Wait()
	return done
}

func TestPoolGrowsAndShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, treadle.PoolConfig[*state]{Min: 1, Max: 3, IdleTimeout: time.Minute})
		expect := func(want treadle.PoolStats) {
			t.Helper()
			if synctest.Wait(); p.Stats() != want {
				t.Errorf("Stats() = %+v, want %+v", p.Stats(), want)
			}
		}
		expect(treadle.PoolStats{Threads: 1, Idle: 1, Started: 1})
		for range 6 {
			do(t, p, sleep(time.Second))
		}
		expect(treadle.PoolStats{Threads: 3, Queued: 3, Started: 3})
		time.Sleep(61 * time.Second)
		expect(treadle.PoolStats{Threads: 3, Idle: 3, Calls: 6, Started: 3})
		is(t, p.Do(t.Context(), func(*state) error { return io.EOF }), io.EOF)
		time.Sleep(time.Second)
		expect(treadle.PoolStats{Threads: 1, Idle: 1, Calls: 7, Started: 3})
		time.Sleep(time.Hour)
		expect(treadle.PoolStats{Threads: 1, Idle: 1, Calls: 7, Started: 3})
	})
}

func TestPoolServesWaitersInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, treadle.PoolConfig[*state]{Max: 1})
		do(t, p, sleep(time.Minute))
		var order []int
		for i := range 9 {
			note := func(*state) error { order = append(order, i); return nil }
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			switch i % 3 {
			case 0:
				do(t, p, note)
			case 1:
				async(func() error { return p.Lease(t.Context(), func(l lease) error { return l.Do(t.Context(), note) }) })
			case 2:
				go func() { is(t, p.Do(ctx, note), context.DeadlineExceeded) }()
			}
			synctest.Wait()
		}
		if ok(t, p.Do(t.Context(), use)); !slices.Equal(order, []int{0, 1, 3, 4, 6, 7}) {
			t.Errorf("ran in the order %v", order)
		}
	})
}

// The callers come in crowds, so the pool gathers. In each crowd one call lasts
// until the others have run, which they can do only on the other thread.
func TestNoCallWaitsBehindALongOne(t *testing.T) {
	const callers = 16
	p := newPool(t, treadle.PoolConfig[*state]{Min: 2, Max: 2, NoSpin: true})
	for round := range scaled(500) {
		var short, long sync.WaitGroup
		short.Add(callers - 1)
		for i := range callers {
			f := func(*state) error { short.Done(); return nil }
			if i == round%callers {
				f = func(*state) error { short.Wait(); return nil }
			}
			long.Go(func() { is(t, p.Do(t.Context(), f), nil) })
		}
		long.Wait()
	}
}

func TestLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, p := t.Context(), newPool(t, treadle.PoolConfig[*state]{Max: 1})
		var kept lease
		var other <-chan error
		ok(t, p.Lease(ctx, func(l lease) error {
			kept, other = l, do(t, p, use)
			return errors.Join(l.Do(ctx, use), l.Do(ctx, func(s *state) error {
				if is(t, l.Do(ctx, use), nil); s.calls != 2 {
					t.Errorf("the leased thread has run %d calls, want 2", s.calls)
				}
				return nil
			}))
		}))
		ok(t, <-other)
		ok(t, p.Lease(ctx, func(lease) error {
			if kept.Do(ctx, use) == nil || (lease{}).Do(ctx, use) == nil {
				t.Error("an ended or zero lease worked")
			}
			return nil
		}))
		testutil.Recovered(func() { _ = p.Lease(ctx, func(lease) error { panic(1) }) })
		exits(func() { _ = p.Lease(ctx, func(lease) error { runtime.Goexit(); return nil }) })
		ok(t, p.Do(ctx, use))
	})
}

func TestEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, p := t.Context(), newPool(t, treadle.PoolConfig[*state]{Min: 4, Max: 4})
		do(t, p, sleep(time.Second))
		do(t, p, func(s *state) error { p.Discard(); return sleep(time.Minute)(s) })
		async(func() error { return p.Lease(ctx, func(lease) error { time.Sleep(time.Hour); return nil }) })
		synctest.Wait()
		began := time.Now()
		visit := func() error {
			seen := map[*state]int{}
			err := p.Each(ctx, func(s *state) error { seen[s]++; return use(s) })
			return errors.New(fmt.Sprint(len(seen), " ", err))
		}
		if got := visit().Error(); got != "3 <nil>" || time.Since(began) != time.Hour {
			t.Errorf("visited %s in %v; want the 3 threads that stay, once the lease has ended", got, time.Since(began))
		}
		synctest.Wait()
		if got := p.Do(ctx, func(*state) error { return visit() }).Error(); got != "4 <nil>" {
			t.Errorf("from one of the threads, visited %s, want 4", got)
		}
		is(t, p.Each(ctx, func(*state) error { return io.EOF }), io.EOF)
	})
}

func TestEachAndDoTakeTurnsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, treadle.PoolConfig[*state]{Min: 1, Max: 1})
		release := occupy(t, p)
		var order []int
		for i, method := range []func(context.Context, func(*state) error) error{p.Do, p.Each, p.Each, p.Do, p.Each, p.Do} {
			go func() { is(t, method(t.Context(), func(*state) error { order = append(order, i); return nil }), nil) }()
			synctest.Wait()
		}
		release()
		if synctest.Wait(); !slices.Equal(order, []int{0, 1, 2, 3, 4, 5}) {
			t.Errorf("the callers were served in the order %v", order)
		}
	})
}

func TestLeaseCall(t *testing.T) {
	p := newPool(t, treadle.PoolConfig[*state]{Min: 2})
	ctx := t.Context()
	add := func(s *state, n int) int { s.calls += n; return s.calls }
	var kept lease
	ok(t, p.Lease(ctx, func(l lease) error {
		kept = l
		first, err := treadle.LeaseCall(ctx, l, add, 2)
		is(t, err, nil)
		return l.Do(ctx, func(*state) error {
			inline, err := treadle.LeaseCall(ctx, l, add, 3)
			if first != 2 || inline != 5 {
				t.Errorf("the calls returned %d and %d, want 2 and 5", first, inline)
			}
			return err
		})
	}))
	for _, l := range []lease{kept, {}} {
		_, err := treadle.LeaseCall(ctx, l, add, 1)
		is(t, err, treadle.ErrLeaseEnded)
		is(t, l.Do(ctx, use), treadle.ErrLeaseEnded)
	}
}

func TestPoolKeepsItsOSThreads(t *testing.T) {
	const passed = 3 // An exit code that gets past the leak gate.
	out, code := testutil.InChild(t, func() {
		p, err := treadle.NewPool(treadle.PoolConfig[int]{KeepOSThreads: true, IdleTimeout: time.Nanosecond})
		ok(t, err)
		id, err := treadle.PoolCall(t.Context(), p, func(int, int) uint64 { return sys.ThreadID() }, 0)
		ok(t, err)
		if time.Sleep(20 * time.Millisecond); p.Stats().Idle != 1 {
			t.Errorf("the idle thread did not stay: %+v", p.Stats())
		}
		ok(t, p.Close())
		if _, err := os.Stat(fmt.Sprint("/proc/self/task/", id)); err != nil && runtime.GOOS == "linux" {
			t.Errorf("the OS thread has ended: %v", err)
		}
		if !t.Failed() {
			os.Exit(passed)
		}
	})
	if code != passed {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestPoolTraceCarriesLabels(t *testing.T) {
	for _, trace := range []bool{false, true} {
		p := newPool(t, treadle.PoolConfig[*state]{Min: 1, Trace: trace})
		var profile strings.Builder
		pprof.Do(t.Context(), pprof.Labels("route", "/x"), func(ctx context.Context) {
			ok(t, p.Do(ctx, func(*state) error { return pprof.Lookup("goroutine").WriteTo(&profile, 1) }))
		})
		labelled := slices.ContainsFunc(strings.Split(profile.String(), "\n\n"), func(stack string) bool {
			return strings.Contains(stack, "WriteTo") && strings.Contains(stack, `"route":"/x"`)
		})
		if labelled != (trace && rt.CanPin) { // The purego build cannot reach the labels.
			t.Errorf("with Trace %v, the profile is:\n%s", trace, &profile)
		}
	}
}

func TestDiscard(t *testing.T) {
	ctx, p := t.Context(), newPool(t, treadle.PoolConfig[*state]{Min: 1, Max: 1})
	self := func() *state {
		s, err := treadle.PoolCall(ctx, p, func(s *state, _ int) *state { return s }, 0)
		ok(t, err)
		return s
	}
	first := self()
	if v := testutil.Recovered(func() { _ = p.Do(ctx, func(*state) error { panic(5) }) }); v != 5 ||
		!exits(func() { _ = p.Do(ctx, func(*state) error { runtime.Goexit(); return nil }) }) || self() != first {
		t.Error("a fault did not reach the caller, or cost the thread")
	}
	testutil.Recovered(func() { _ = p.Do(ctx, func(*state) error { defer p.Discard(); panic(5) }) })
	testutil.Eventually(t, "a replacement without demand", func() bool { return p.Stats().Started == 2 })
	if self() == first || p.Stats().Discarded != 1 {
		t.Errorf("the state was not replaced: %+v", p.Stats())
	}
}

func TestPoolInitFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fail := func() error { return io.EOF }
		p := newPool(t, treadle.PoolConfig[*state]{Max: 2, Init: func() (*state, error) { time.Sleep(time.Second); return nil, fail() }})
		for _, done := range []<-chan error{do(t, p, use), do(t, p, use), do(t, p, use), async(func() error {
			return p.Lease(t.Context(), func(lease) error { return nil })
		})} {
			is(t, <-done, io.EOF)
		}
		synctest.Wait()
		fail = func() error { panic("init") }
		if v := testutil.Recovered(func() { _ = p.Do(t.Context(), use) }); v != "init" {
			t.Errorf("recovered %v", v)
		}
		fail = func() error { return nil }
		if ok(t, p.Do(t.Context(), use)); p.Stats().InitsFailed != 5 {
			t.Errorf("Stats() = %+v, want 5 failures", p.Stats())
		}
	})
}

func TestNewPoolFails(t *testing.T) {
	var made, destroyed atomic.Int32
	_, err := treadle.NewPool(treadle.PoolConfig[int]{Min: 4, Exit: func(int) { destroyed.Add(1) }, Init: func() (int, error) {
		if made.Add(1) == 3 {
			return 0, io.EOF
		}
		return 0, nil
	}})
	if is(t, err, io.EOF); made.Load() != 4 || destroyed.Load() != 3 {
		t.Errorf("%d Inits and %d Exits, want 4 and 3", made.Load(), destroyed.Load())
	}
	for want, config := range map[string]treadle.PoolConfig[int]{
		"Min is -1": {Min: -1}, "Max 2": {Min: 3, Max: 2}, "limit": {Max: 1e6}, "negative": {IdleTimeout: -1}, "NUL": {Name: "\x00"},
	} {
		if _, err := treadle.NewPool(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a message with %q", err, want)
		}
	}
}

func TestPoolBadInput(t *testing.T) {
	ctx, p := t.Context(), newPool(t, treadle.PoolConfig[*state]{})
	for _, err := range []error{p.Do(ctx, nil), p.Each(ctx, nil), p.Lease(ctx, nil)} {
		if err == nil || !strings.Contains(err.Error(), "function is nil") {
			t.Errorf("got %v for a nil function", err)
		}
	}
	if testutil.Recovered(p.Discard) == nil || testutil.Recovered(func() { _ = new(pool).Do(ctx, use) }) == nil {
		t.Error("Discard off the pool, or a zero Pool, did not panic")
	}
}

func TestPoolCloseDuringCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, p := t.Context(), newPool(t, treadle.PoolConfig[*state]{Max: 2})
		hold := func(l lease) error { time.Sleep(time.Hour); return l.Do(ctx, use) }
		held := async(func() error { return p.Lease(ctx, hold) })
		synctest.Wait()
		spoil := func(s *state) error { p.Discard(); return sleep(time.Second)(s) }
		calls := []<-chan error{do(t, p, spoil), do(t, p, spoil), do(t, p, spoil), do(t, p, use)}
		waiting := async(func() error { return p.Lease(ctx, hold) })
		synctest.Wait()
		ok(t, p.Close())
		for _, done := range calls {
			ok(t, <-done)
		}
		for _, err := range []error{<-waiting, <-held, p.Do(ctx, use), p.Each(ctx, use), p.Lease(ctx, hold)} {
			is(t, err, treadle.ErrClosed)
		}
	})
}

func TestPoolNeverWaitsOnItself(t *testing.T) {
	ctx, p, th := t.Context(), newPool(t, treadle.PoolConfig[*state]{Max: 1}), start(t, treadle.Config{})
	noLease := func(lease) error { return nil }
	viaThread := func() (err error) { is(t, th.Do(func() { err = p.Do(ctx, use) }), nil); return err }
	ok(t, p.Do(ctx, func(*state) error {
		inCoroutine(func() { is(t, p.Do(ctx, use), nil) })
		is(t, p.Lease(ctx, noLease), treadle.ErrDeadlock)
		is(t, viaThread(), treadle.ErrDeadlock)
		return p.Do(ctx, use)
	}))
	ok(t, p.Lease(ctx, func(lease) error {
		for _, err := range []error{p.Do(ctx, use), p.Each(ctx, use), p.Lease(ctx, noLease)} {
			is(t, err, treadle.ErrDeadlock)
		}
		return nil
	}))
	ok(t, start(t, treadle.Config{}).Do(func() {
		is(t, p.Lease(ctx, func(lease) error { return viaThread() }), treadle.ErrDeadlock)
	}))
	is(t, p.Do(ctx, func(*state) error { return p.Close() }), treadle.ErrDeadlock)
	is(t, p.Do(ctx, use), treadle.ErrClosed)
}

func TestCoroutineOnAPoolThreadRunsInline(t *testing.T) {
	p := newPool(t, treadle.PoolConfig[*state]{Min: 2})
	ok(t, p.Do(t.Context(), func(outer *state) (err error) {
		inCoroutine(func() {
			err = p.Do(t.Context(), func(inner *state) error {
				if inner != outer {
					return errors.New("the call went to another thread")
				}
				return nil
			})
		})
		return err
	}))
}

func TestPoolSpread(t *testing.T) {
	cpus := allowedCPUs(t)
	cpus = cpus[:min(len(cpus), 4)]
	p := newPool(t, treadle.PoolConfig[*state]{Min: 2 * len(cpus), CPUs: cpu.Of(cpus...), Spread: true})
	threads := map[cpu.Set]int{}
	ok(t, p.Each(t.Context(), func(*state) error {
		set, err := cpu.ThreadCPUs()
		threads[set]++
		return err
	}))
	for _, c := range cpus {
		if threads[cpu.Of(c)] != 2 {
			t.Errorf("threads by CPU: %v; want two on each of %v", threads, cpus)
		}
	}
}

// The model: a call has run once if and only if it was not refused.
func TestPoolRandomUseMatchesTheModel(t *testing.T) {
	for seed := range uint64(scaled(10)) {
		var inits atomic.Int32
		p := newPool(t, treadle.PoolConfig[*state]{Min: int(seed % 2), Max: 3, IdleTimeout: 50 * time.Microsecond, Init: func() (*state, error) {
			if inits.Add(1)%5 == 0 {
				return nil, io.EOF
			}
			return nil, nil
		}})
		var wg sync.WaitGroup
		for s := range uint64(6) {
			r := rand.New(rand.NewPCG(seed, s))
			wg.Go(func() {
				for range 300 {
					ctx, cancel := racingContext(r)
					ran, op := 0, r.IntN(1000)
					if op%2 == 0 {
						ctx = t.Context()
					}
					f := func(s *state) error {
						if ran++; op%50 == 0 {
							p.Discard()
						}
						return use(s)
					}
					var err error
					switch {
					case op < 700:
						err = p.Do(ctx, f)
					case op < 900:
						err = p.Lease(ctx, func(l lease) error { return l.Do(ctx, f) })
					case op < 950:
						_ = p.Each(ctx, use)
						ran = 1
					case op < 999:
						testutil.Recovered(func() { err = p.Do(ctx, func(s *state) error { panic(f(s)) }) })
					default:
						err, ran = p.Close(), 1
					}
					cancel()
					refused := errors.Is(err, io.EOF) || errors.Is(err, treadle.ErrClosed) || errors.Is(err, context.DeadlineExceeded)
					if (err != nil || ran != 1) && (!refused || ran != 0) {
						t.Errorf("seed %d: a call ran %d times and returned %v", seed, ran, err)
					}
				}
			})
		}
		wg.Wait()
		ok(t, p.Close())
	}
}

func TestPoolGrowsWhenEachTakesTheNewThread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, treadle.PoolConfig[*state]{Max: 2, Init: func() (*state, error) { time.Sleep(time.Second); return nil, nil }})
		began, done := time.Now(), do(t, p, use)
		each := async(func() error { return p.Each(t.Context(), sleep(time.Hour)) })
		if ok(t, <-done); time.Since(began) > time.Minute {
			t.Errorf("a call waited %v in a pool below its Max", time.Since(began))
		}
		ok(t, <-each)
	})
}

func TestLeaseHoldersThatWaitForEachOther(t *testing.T) {
	for name, wait := range map[string]func(context.Context, *pool, *treadle.Thread) error{
		"Do": func(ctx context.Context, p *pool, _ *treadle.Thread) error { return p.Do(ctx, use) },
		"Lease": func(ctx context.Context, p *pool, _ *treadle.Thread) error {
			return p.Lease(ctx, func(lease) error { return nil })
		},
		"Thread": func(ctx context.Context, p *pool, th *treadle.Thread) (err error) {
			refusal := th.DoContext(ctx, func() { err = p.Do(ctx, use) })
			return errors.Join(refusal, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				p, th := newPool(t, treadle.PoolConfig[*state]{Min: 2, Max: 2}), start(t, treadle.Config{})
				hold := func() error {
					return p.Lease(ctx, func(lease) error { time.Sleep(time.Second); return wait(ctx, p, th) })
				}
				x, y := async(hold), async(hold)
				if e1, e2 := <-x, <-y; (e1 == nil) == (e2 == nil) || !errors.Is(errors.Join(e1, e2), treadle.ErrDeadlock) {
					t.Errorf("got %v and %v, want one ErrDeadlock", e1, e2)
				}
			})
		})
	}
}
