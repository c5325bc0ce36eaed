package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/treadle/treadle/adapt"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/placement/topology"
	"github.com/treadle/treadle/internal/sys"
)

// The controller works over time, so these rounds last a fixed time, and their
// meters are then scaled to adaptOps operations.
const adaptOps = 1_000_000

// The default rows have time only for brief rounds, which begin after the
// controller's first verdict. Long rounds include its start.
const briefRound, longRound = 300 * time.Millisecond, 3 * time.Second

// serverAdaptRound includes the controller's start, when trials are most frequent.
const serverAdaptRound = time.Second

func adaptCases() []Case {
	const stock, best = "the stock scheduler", "the best fixed placement"
	var brief, long []Case
	for _, row := range []struct {
		name, op  string
		run       scenario
		must, aim float64
		figure    Figure
		brief     bool
		batch     bool
	}{
		{name: "mutex", op: "lock, 8 goroutines, Batch", run: steadily(mutexWork), must: 1.5, brief: true, batch: true},
		{name: "ring", op: "hop, 4 locked threads", run: steadily(ringWork), must: 1.2, brief: true},
		{name: "channel", op: "parallel job from a channel", run: steadily(channelWork), must: 0.93, aim: 0.99, brief: true, batch: true},
		{name: "compute", op: "step of pure computation", run: steadily(computeWork), must: 0.93, aim: 0.99, batch: true},
		{name: "phases", op: "step, locking then computing", run: alternating, batch: true},
		{name: "http", op: "request, 1 to 32 clients", run: httpClosedLoop, must: 0.95},
		{name: "http-p99", op: "request, rising arrivals", run: httpOpenLoop, must: 0.95, figure: "p99"},
		{name: "pair", op: "lock, in each of 2 processes", run: twoProcesses, must: 0.95, batch: true},
	} {
		c := Case{Name: "adapt/" + row.name, Op: row.op, Against: stock, Must: row.must, Aim: row.aim, Figure: row.figure, N: adaptOps}
		fromStart, fromVerdict := adaptive, settled
		if row.batch {
			fromStart, fromVerdict = batch, settledBatch
		}
		if row.brief {
			b := c
			b.Op += ", settled"
			b.Baseline, b.Treadle = row.run.on(unplaced, briefRound), row.run.on(fromVerdict, briefRound)
			brief = append(brief, b)
			c.Name += "-long"
		}
		c.Extra, c.Baseline, c.Treadle = true, row.run.on(unplaced, longRound), row.run.on(fromStart, longRound)
		b := c
		b.Name, b.Against, b.Must, b.Aim, b.Baseline = "adapt/"+row.name+"-best", best, 0, 0.97, row.run.onBest()
		long = append(long, c, b)
	}
	server := func(c Case, conns int, locked bool) Case {
		c.Name, c.Against, c.Must, c.Extra, c.N = "adapt/"+c.Name, stock, 0.95, true, adaptOps
		run := httpBrief(conns, locked)
		c.Baseline, c.Treadle = run.on(unplaced, serverAdaptRound), run.on(adaptive, serverAdaptRound)
		return c
	}
	servers := []Case{
		server(Case{Name: "http-plain", Op: "brief request, 64 connections"}, 64, false),
		server(Case{Name: "http-few", Op: "brief request, 4 connections"}, 4, false),
		server(Case{Name: "http-loaded", Op: "brief request, under CPU load", Loaded: true}, 64, false),
		server(Case{Name: "locked", Op: "2 locked workers, 64 connections"}, 64, true),
		server(Case{Name: "locked-few", Op: "2 locked workers, 4 connections"}, 4, true),
		server(Case{Name: "locked-loaded", Op: "2 locked workers, under CPU load", Loaded: true}, 64, true),
	}
	for _, row := range []struct {
		name, op string
		work     func(*workerSet)
		service  time.Duration
	}{
		{"mutex", "request, beside a contended lock", mutexWork, time.Microsecond},
		{"ring", "request, beside 4 locked threads", ringWork, time.Microsecond},
		{"ring-2ms", "2 ms request, beside 4 locked threads", ringWork, 2 * time.Millisecond},
	} {
		run := httpBeside(row.work, row.service)
		servers = append(servers, Case{
			Name: "adapt/beside-" + row.name, Op: row.op, Against: stock, Figure: "p50", Extra: true, N: adaptOps,
			Baseline: run.on(unplaced, longRound), Treadle: run.on(adaptive, longRound),
		})
	}
	idle := Case{
		Name: "adapt/idle", Op: "second of an idle program", Against: "a bare 200 ms ticker", Figure: CPU, Extra: true, N: 1,
		Baseline: idleSecond(unplaced), Treadle: idleSecond(adaptive),
	}
	return slices.Concat(brief, long, servers, []Case{idle})
}

// A scenario runs under a placement for about d, and returns how many
// operations it did between m.Start and m.Stop.
type scenario func(m *measure.Meter, p placement, d time.Duration) (ops uint64, err error)

func (s scenario) on(p placement, d time.Duration) Workload {
	return func(m *measure.Meter, n int) error {
		length := d
		if m.Quick {
			length /= 5
		}
		ops, err := s(m, p, length)
		if err == nil && ops == 0 {
			err = errors.New("the workload made no progress")
		}
		if err != nil {
			return err
		}
		m.Scale(n, int(ops))
		return nil
	}
}

// onBest tries every step once, and from then on uses the best.
func (s scenario) onBest() Workload {
	choose := sync.OnceValues(func() (placement, error) {
		steps, err := stepsAround(0)
		best, least := unplaced, 0.0
		for step := range steps {
			var m measure.Meter
			if err := s.on(placement(step), longRound/4)(&m, adaptOps); err != nil {
				return 0, err
			}
			if cost := m.Cost(adaptOps, false); step == 0 || cost < least {
				best, least = placement(step), cost
			}
		}
		return best, err
	})
	return func(m *measure.Meter, n int) error {
		best, err := choose()
		if err != nil {
			return err
		}
		return s.on(best, longRound)(m, n)
	}
}

// A placement is a fixed step, counted from 0, or one of these.
type placement int

const (
	unplaced placement = -1 - iota
	adaptive
	settled // adaptive, and past its first verdict
	batch   // adaptive, with the policy Batch
	settledBatch
)

// during calls f with the process placed. Processes that run side by side give
// different numbers, to get different CPUs from a fixed placement.
func (p placement) during(process int, progress func() uint64, f func() error) error {
	switch p {
	case unplaced:
		return f()
	case adaptive, settled, batch, settledBatch:
		return p.controlled(progress, f)
	}
	steps, err := stepsAround(process)
	if err != nil {
		return err
	}
	public := func(r policy.Step) cpu.Set { return cpu.Of(slices.Collect(r.CPUs.All())...) }
	if err := cpu.PinProcess(public(steps[p])); err != nil {
		return err
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), steps[p].CPUs.Len())))
	return errors.Join(f(), cpu.PinProcess(public(steps[len(steps)-1])))
}

func (p placement) controlled(progress func() uint64, f func() error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	ready, proceed := context.WithTimeout(ctx, time.Second)
	defer proceed()
	done := make(chan error, 1)
	go func() {
		defer proceed()
		tried, rule := false, adapt.Measure
		if p == batch || p == settledBatch {
			rule = adapt.Batch
		}
		done <- adapt.Run(ctx, adapt.Config{Progress: progress, Policy: rule, OnDecision: func(d adapt.Decision) {
			tried = tried || d.Kind == adapt.Try
			if p == adaptive || p == batch || d.Gain != 0 || d.Kind == adapt.Keep && !tried {
				proceed()
			}
		}})
	}()
	<-ready.Done()
	err := f()
	cancel()
	return errors.Join(<-done, err)
}

func stepsAround(process int) ([]policy.Step, error) {
	m, err := topology.Discover()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	public, err := cpu.Allowed()
	if err != nil {
		return nil, err
	}
	allowed := cpuset.Of(slices.Collect(public.All())...)
	bases := policy.BaseCPUs(m, allowed)
	return policy.Steps(m, allowed, bases[process*len(bases)/2%len(bases)]), nil
}

// idleSecond measures a program that makes no progress, once it has started.
func idleSecond(p placement) Workload {
	return func(m *measure.Meter, _ int) error {
		if p == unplaced {
			ticker, stop := time.NewTicker(200*time.Millisecond), make(chan struct{})
			defer close(stop)
			go func() {
				for {
					select {
					case <-ticker.C:
					case <-stop:
						return
					}
				}
			}()
		}
		return p.during(0, func() uint64 { return 0 }, func() error {
			// The meter's own stops of the world would outweigh what is measured.
			const seconds = 4
			time.Sleep(100 * time.Millisecond)
			before, _ := sys.CPUTime()
			time.Sleep(seconds * time.Second)
			after, err := sys.CPUTime()
			m.CPU = (after - before) / seconds
			return err
		})
	}
}
