package bench

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/mainthread"
)

// A server is a thread under test.
type server interface {
	Do(func()) error
	Go(func()) error
}

// mainServer goes through the functions that mainthread's users call.
type mainServer struct{}

func (mainServer) Do(f func()) error { mainthread.Call(f); return nil }
func (mainServer) Go(f func()) error { mainthread.Go(f); return nil }

// A pattern is a way of using a server.
type pattern func(s server, m *measure.Meter, n int) error

// on runs the pattern on a server that lives as long as the process, as a real
// program's does. It starts at first use.
func (p pattern) on(start func() (server, error)) Workload {
	start = sync.OnceValues(start)
	return func(m *measure.Meter, n int) error {
		s, err := start()
		if err != nil {
			return err
		}
		return p(s, m, n)
	}
}

func channels(buffer int) func() (server, error) {
	return func() (server, error) { return NewChannelThread(buffer), nil }
}

func dedicated(config treadle.Config) func() (server, error) {
	return func() (server, error) { return treadle.Start(config) }
}

func threadCases() []Case {
	type row struct {
		Case
		pattern
	}
	rows := []row{
		{Case{Name: "do", Op: "a call, back to back", Must: 25, Aim: 50}, callers(1, 0)},
		{Case{Name: "callers", Op: "a call, from 16 goroutines", Must: 15, Aim: 40}, callers(16, 0)},
		{Case{Name: "frames", Op: "a call, 200 a frame at 60 Hz", Must: 5, Aim: 15, N: 2000, QuickN: 800}, frames},
		{Case{Name: "go", Op: "a post", Must: 20, Aim: 60}, posts},
		{Case{Name: "sporadic", Op: "CPU for a call every ms", Must: 0.8, Figure: CPU, N: 100, QuickN: 40}, sporadic(false)},
		{Case{Name: "loaded", Op: "a call, under CPU load", Must: 0.8, Aim: 1, Loaded: true, N: 1000}, sustained},
		{Case{Name: "one-p", Op: "a call, on one P", Must: 0.85, Aim: 1, Procs: 1}, callers(1, 0)},
		{Case{Name: "one-cpu", Op: "a call, on one CPU", Must: 0.85, Aim: 1, Extra: true}, onOneCPU(callers(1, 0))},
		{Case{Name: "sporadic-latency", Op: "median latency of a call every ms", Must: 0.9, Aim: 1, Figure: "p50", N: 100, QuickN: 40}, sporadic(true)},
		{Case{Name: "callers-worst", Op: "longest call, from 16 goroutines", Figure: "max"}, longestCall(16)},
		{Case{Name: "callers-loaded", Op: "a call, from 16 under CPU load", Must: 0.8, Loaded: true, N: 16_000, QuickN: 1600, Extra: true}, callers(16, 0)},
		{Case{Name: "callers-one-p", Op: "a call, from 16 on one P", Must: 0.85, Procs: 1, Extra: true}, callers(16, 0)},
		{Case{Name: "go-loaded", Op: "a post, under CPU load", Must: 0.8, Loaded: true, N: 1_000_000, QuickN: 200_000, Extra: true}, posts},
		{Case{Name: "go-one-p", Op: "a post, on one P", Must: 0.85, Procs: 1, Extra: true}, posts},
		{Case{Name: "work-5us", Op: "a call that computes for about 5 µs", Extra: true}, callers(1, 4_000)},
		{Case{Name: "work-50us", Op: "a call that computes for about 50 µs", Extra: true}, callers(1, 40_000)},
	}
	against := fmt.Sprintf("a locked goroutine fed by a channel of %d", treadle.QueueLimit)
	var own, main []Case
	for _, r := range rows {
		c := r.Case
		c.Against, c.Baseline = against, r.on(channels(treadle.QueueLimit))
		c.Name, c.Treadle = "thread/"+r.Name, r.on(dedicated(treadle.Config{}))
		own = append(own, c)

		c.Name, c.Treadle = "mainthread/"+r.Name, r.on(func() (server, error) { return mainServer{}, nil })
		c.Extra = r.Name != "do" && r.Name != "callers-worst"
		main = append(main, c)
	}
	return slices.Concat(own, []Case{{
		Name: "thread/call", Op: "a call with a struct in and out", Against: against, Must: 25, Aim: 50,
		Baseline: pattern(structCalls).on(channels(treadle.QueueLimit)), Treadle: pattern(structCalls).on(dedicated(treadle.Config{})),
	}, {
		Name: "thread/floor", Op: "a call, back to back", Against: "two goroutines that only spin on one cache line", Extra: true,
		Baseline: pingPong, Treadle: callers(1, 0).on(dedicated(treadle.Config{})),
	}, {
		Name: "thread/go-short-buffer", Op: "a post", Against: "the same with a channel of GOMAXPROCS, as in golang.design", Extra: true,
		Baseline: pattern(posts).on(channels(runtime.GOMAXPROCS(0))), Treadle: pattern(posts).on(dedicated(treadle.Config{})),
	}, {
		Name: "thread/no-spin", Op: "a call, with Config.NoSpin", Against: against, Extra: true,
		Baseline: callers(1, 0).on(channels(treadle.QueueLimit)), Treadle: callers(1, 0).on(dedicated(treadle.Config{NoSpin: true})),
	}, {
		Name: "thread/watchdog", Op: "a late call, among 100,000 goroutines", Against: "the same without Config.StallAfter", Extra: true,
		Must: 0.98, N: 4000, QuickN: 1000,
		Baseline: lagging(treadle.Config{}),
		Treadle:  lagging(treadle.Config{StallAfter: time.Millisecond, OnStall: func(time.Duration, []byte, []byte) {}}),
	}}, main)
}

// lagging keeps a thread some milliseconds behind, in a program with many idle goroutines.
func lagging(config treadle.Config) Workload {
	const idle, senders, steps = 100_000, 40, millisecond / 8
	return func(m *measure.Meter, n int) error {
		end := make(chan struct{})
		var asleep, gone sync.WaitGroup
		defer gone.Wait()
		defer close(end)
		asleep.Add(idle)
		for range idle {
			gone.Go(func() { asleep.Done(); <-end })
		}
		asleep.Wait()
		runtime.GC()
		t, err := treadle.Start(config)
		if err != nil {
			return err
		}
		return errors.Join(callers(senders, steps)(t, m, n), t.Close())
	}
}

// onOneCPU confines the process to one CPU but leaves GOMAXPROCS alone, which
// is the case in which a spinning thread keeps its partner from running.
func onOneCPU(p pattern) pattern {
	return func(s server, m *measure.Meter, n int) error {
		allowed, err := cpu.Allowed()
		if err != nil {
			return err
		}
		if err := cpu.PinProcess(cpu.Of(slices.Min(slices.Collect(allowed.All())))); err != nil {
			return err
		}
		return errors.Join(p(s, m, n), cpu.PinProcess(allowed))
	}
}
