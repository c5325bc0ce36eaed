package bench

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/timing"
)

var callsInFrame = usually("calls", 100_000, 200)

func threadRows() []*Experiment {
	const against = "locked goroutines fed by one channel"
	procs := runtime.GOMAXPROCS(0)
	channel, own := hostOf(channels(1)), hostOf(dedicated(treadle.Config{}))
	watched := hostOf(dedicated(treadle.Config{StallAfter: time.Millisecond, OnStall: func(time.Duration, []byte, []byte) {}}))
	calls, poolCalls := both(callers, channel, own), both(callers, hostOf(channels(procs)), poolOf(procs))
	spaced := func(pause time.Duration, figure string) sides {
		return both(func(h host) workload { return bursts(h, pause, figure) }, channel, own).reporting(figure)
	}
	// Many brief trials even out where the kernel puts each one's threads, and few meet a stall of the machine.
	const brief = 20 * time.Millisecond
	one, many, empty := goroutines(1), goroutines(16), microseconds(0)
	return slices.Concat(group("thread/", against, []row{
		{name: "do", op: "a call to a Thread, back to back", work: calls, workers: one, size: empty, byDefault: true},
		{name: "callers", op: "a call, from {workers} goroutines", work: calls, workers: many, size: empty},
		{name: "callers-worst", op: "the longest call, from {workers} goroutines", work: both(longestCall, channel, own).reporting("max"), workers: many, size: empty, length: brief, byDefault: true},
		{name: "frames", op: "a call, {size} a frame at 60 Hz", work: spaced(time.Second/60, "mean"), size: callsInFrame, length: 200 * time.Millisecond},
		{name: "go", op: "a post", work: both(posts, channels(1), dedicated(treadle.Config{}))},
		{name: "sporadic", op: "CPU for a call every ms", work: spaced(time.Millisecond, "cpu")},
		{name: "sporadic-latency", op: "a lone call, one every ms", work: spaced(time.Millisecond, "p50"), length: brief, byDefault: true},
		{name: "loaded", op: "a call, under load", work: calls, workers: one, size: empty, loaded: true},
		{name: "one-p", op: "a call, on one P", work: calls, workers: one, size: empty, procs: 1},
		{name: "one-cpu", op: "a call, on one CPU", work: both(onOneCPU, channel, own), workers: one, size: empty},
	}), group("thread/", "the same without Config.StallAfter", []row{
		{name: "watchdog", op: "a late call, among 100,000 goroutines", work: both(amongIdle, own, watched), workers: goroutines(40), size: microseconds(125), length: halfSecond},
	}), group("mainthread/", against, []row{
		{name: "do", op: "a call to the main thread, back to back", work: both(callers, channel, mainThread), workers: one, size: empty},
	}), group("pool/", against, []row{
		{name: "do", op: "a call to a Pool, back to back", work: poolCalls, workers: one, size: empty},
		{name: "callers", op: "a call, from {workers} goroutines", work: poolCalls, workers: goroutines(min(max(16, 4*procs), maxWorkers)), size: empty},
		{name: "one-p", op: "a call, on one P", work: both(callers, hostOf(channels(1)), poolOf(1)), workers: one, size: empty, procs: 1},
	}))
}

// A tally counts the calls that ran, on a cache line of its own.
type tally struct {
	_     [rt.CacheLine]byte
	calls int
	_     [rt.CacheLine]byte
}

// job returns a function that computes for so many steps, and counts itself.
func (t *tally) job(steps int) func() {
	if steps == 0 {
		return func() { t.calls++ }
	}
	return func() { measure.Compute(steps); t.calls++ }
}

func (c call) times(n int) (err error) {
	for ; n > 0 && err == nil; n-- {
		err = c(context.Background())
	}
	return err
}

// callers makes calls of t.Size microseconds, back to back, from each of t.Workers goroutines.
func callers(start host) workload {
	return func(t *trial) error { return callBackToBack(t, start, func(_ int, c call) call { return c }) }
}

func callBackToBack(t *trial, start host, wrap func(worker int, c call) call) error {
	bind, err := start()
	if err != nil {
		return err
	}
	return t.warm(func(t *trial) error {
		tallies, calls := make([]tally, t.Workers), make([]call, t.Workers)
		for i := range calls {
			calls[i] = wrap(i, bind(tallies[i].job(t.steps(t.Size))))
		}
		batch, ran := max(1, 20/(1+t.Size)), 0
		err := t.repeatTogether(batch, func(i int) error { return calls[i].times(batch) })
		for i := range tallies {
			ran += tallies[i].calls
		}
		return cmp.Or(err, expectCalls(ran, t.Samples[0].N))
	})
}

// longestCall is like callers, but reports the longest time that a call took.
func longestCall(start host) workload {
	return func(t *trial) error {
		longest := make([]int64, t.Workers)
		err := callBackToBack(t, start, func(worker int, c call) call {
			longest[worker] = 0 // The warm-up does not count.
			return func(ctx context.Context) error {
				began := rt.Nanotime()
				err := c(ctx)
				if took := rt.Nanotime() - began; took > longest[worker] {
					longest[worker] = took
				}
				return err
			}
		})
		if err == nil {
			t.report(time.Duration(slices.Max(longest)))
		}
		return err
	}
}

// onOneCPU confines the process to one CPU but leaves GOMAXPROCS alone, which
// is the case in which a spinning thread keeps its partner from running.
func onOneCPU(start host) workload {
	return func(t *trial) error {
		allowed, err := cpu.Allowed()
		if err != nil {
			return err
		}
		if err := cpu.PinProcess(cpu.Of(slices.Min(slices.Collect(allowed.All())))); err != nil {
			return err
		}
		return callers(start)(t)
	}
}

// amongIdle is callers in a program with many goroutines, whose stacks take long to list.
func amongIdle(start host) workload {
	return func(t *trial) error {
		var asleep sync.WaitGroup
		for range 100_000 {
			asleep.Add(1)
			go func() { asleep.Done(); select {} }()
		}
		asleep.Wait()
		runtime.GC()
		return callers(start)(t)
	}
}

// posts measures until the last post has run.
func posts(start func() (sender, error)) workload {
	return func(t *trial) error {
		s, err := start()
		if err != nil {
			return err
		}
		const batch = 100_000
		ran := new(tally)
		f := ran.job(0)
		return t.warmAndRepeat(batch, func() (err error) {
			ran.calls = 0
			for i := 1; i < batch && err == nil; i++ {
				err = s.Go(f)
			}
			err = cmp.Or(err, s.Do(f))
			return cmp.Or(err, expectCalls(ran.calls, batch))
		})
	}
}

// bursts makes t.Size calls, or one, after each pause. The figure is the "mean" or the "p50"
// of a call, which leave out the pauses, or the process's "cpu" time for one.
func bursts(start host, pause time.Duration, figure string) workload {
	return func(t *trial) error {
		bind, err := start()
		if err != nil {
			return err
		}
		return t.warm(func(t *trial) error {
			ran, size := new(tally), max(t.Size, 1)
			c, took := bind(ran.job(0)), make([]time.Duration, 0, t.Slice/pause+1)
			var total time.Duration
			err := t.repeat(size, func() error {
				time.Sleep(pause)
				began := time.Now()
				err := c.times(size)
				d := time.Since(began)
				took, total = append(took, d), total+d
				return err
			})
			s := &t.Samples[0]
			s.Value = map[string]float64{"mean": float64(total) / float64(s.N), "p50": float64(timing.Percentile(took, 0.5)), "cpu": s.CPU}[figure]
			return cmp.Or(err, expectCalls(ran.calls, s.N))
		})
	}
}
