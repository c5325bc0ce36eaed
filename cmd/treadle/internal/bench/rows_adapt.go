package bench

import (
	"cmp"
	"context"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/adapt"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/rt"
)

func adaptRows() []*Experiment {
	steady := func(work background, policy adapt.Policy) sides {
		return both(func(c controller) workload { return steadily(work, c, true) }, stock, controlledBy(policy))
	}
	serving := func(s placedServer) sides {
		return both(s.under, stock, controlledBy(adapt.Measure)).reporting(s.figure)
	}
	// The rate rises to 55% of the machine in computation alone, which is more than one CPU has.
	rising := placedServer{host: inPlace, peakRate: min(runtime.GOMAXPROCS(0), 8) * 2200, figure: "p99"}
	beside := func(work background, workers int) sides {
		return serving(placedServer{host: inPlace, peakRate: 200, figure: "p50", beside: func(c *counters) { work(c, workers) }})
	}
	const settled, long = 300 * time.Millisecond, 3 * time.Second
	many, brief := connections(64), microseconds(1)
	return group("adapt/", "the stock scheduler", []row{
		{name: "ring", op: "a hop among {workers} locked threads, with adapt", work: steady(ringWork, adapt.Measure), workers: goroutines(4), length: settled, byDefault: true},
		{name: "mutex", op: "{workers} goroutines on one lock, with Batch", work: steady(mutexWork, adapt.Batch), workers: goroutines(8), length: settled},
		{name: "channel", op: "a parallel job from a channel, with Batch", work: steady(channelWork, adapt.Batch), workers: goroutines(2 * runtime.GOMAXPROCS(0)), length: settled},
		{name: "pair", op: "a lock in each of 2 processes, with Batch", work: both(twoProcesses, false, true), workers: goroutines(8), length: long},
		{name: "http-plain", op: "HTTP, {workers} connections", work: serving(placedServer{host: inPlace}), workers: many, size: brief, length: time.Second},
		{name: "locked", op: "HTTP, 2 locked workers, {workers} connections", work: serving(placedServer{host: hostOf(channels(2))}), workers: many, size: brief, length: time.Second},
		{name: "http-p99", op: "p99 under rising arrivals", work: serving(rising), workers: connections(256), size: microseconds(250), length: long},
		{name: "beside-ring", op: "a request, beside 4 locked threads", work: beside(ringWork, 4), workers: connections(16), size: brief, length: long},
		{name: "beside-mutex", op: "a request, beside a contended lock", work: beside(mutexWork, 8), workers: connections(16), size: brief, length: long},
	})
}

// A controller starts to place the process by its progress. settle waits for its first verdict.
type controller func(progress func() uint64) (settle func(), stop func() error)

func stock(func() uint64) (func(), func() error) { return func() {}, func() error { return nil } }

func controlledBy(policy adapt.Policy) controller {
	return func(progress func() uint64) (func(), func() error) {
		ctx, cancel := context.WithCancel(context.Background())
		unsettled, settled := context.WithTimeout(ctx, time.Second)
		done, tried := make(chan error, 1), false
		go func() {
			defer settled()
			done <- adapt.Run(ctx, adapt.Config{Progress: progress, Policy: policy, OnDecision: func(d adapt.Decision) {
				if tried = tried || d.Kind == adapt.Try; d.Gain != 0 || d.Kind == adapt.Keep && !tried {
					settled()
				}
			}})
		}()
		return func() { <-unsettled.Done() }, func() error { cancel(); return <-done }
	}
}

// counters hold the progress of some goroutines, apart, so that counting is not itself contention.
type counters [64]struct {
	atomic.Uint64
	_ [rt.CacheLine - 8]byte
}

func (c *counters) add(worker int, n uint64) { c[worker%len(c)].Add(n) }

func (c *counters) sum() (n uint64) {
	for i := range c {
		n += c[i].Load()
	}
	return n
}

// A background starts so many goroutines, which work and count for ever.
type background func(c *counters, workers int)

// mutexWork updates one small table under one lock.
func mutexWork(c *counters, workers int) {
	shared := new(struct {
		sync.Mutex
		table [8]uint64
	})
	for w := range workers {
		go func() {
			for ; ; c.add(w, 64) {
				for i := range 64 {
					shared.Lock()
					shared.table[i%8]++
					shared.Unlock()
				}
			}
		}()
	}
}

// ringWork passes a token round goroutines that are each locked to a thread.
func ringWork(c *counters, workers int) {
	links := make([]chan struct{}, workers)
	for i := range links {
		links[i] = make(chan struct{}, 1)
	}
	for w := range links {
		thread(func() {
			for range links[w] {
				c.add(w, 1)
				links[(w+1)%workers] <- struct{}{}
			}
		})
	}
	links[0] <- struct{}{}
}

// channelWork feeds jobs of a few microseconds to parallel workers. The channel
// is busy enough to win the vote for one CPU.
func channelWork(c *counters, workers int) {
	jobs := make(chan uint64, 256)
	go func() {
		for job := uint64(1); ; job++ {
			jobs <- job
		}
	}()
	for w := range workers {
		go func() {
			for job := range jobs {
				_ = measure.Churn(job, 4000)
				c.add(w, 1)
			}
		}()
	}
}

// steadily measures the pace of work, from the controller's first verdict or from its start.
func steadily(work background, control controller, fromVerdict bool) workload {
	return func(t *trial) error {
		c := new(counters)
		work(c, t.Workers)
		settle, stop := control(c.sum)
		if fromVerdict {
			settle()
		}
		err := t.meter(func() (int, error) {
			before := c.sum()
			for time.Sleep(t.Slice); c.sum() == before; {
				time.Sleep(t.Slice)
			}
			return int(c.sum() - before), nil
		})
		return cmp.Or(stop(), err)
	}
}

// twoProcesses runs mutexWork in two processes at once, which may both want the same CPU.
func twoProcesses(controlled bool) workload {
	return func(t *trial) error {
		var got [2]Sample
		err := together(2, goroutine, func(i int) (err error) {
			got[i], err = mutexRole.Run(context.Background(), mutexTrial{*t, controlled})
			return err
		})
		t.Samples = []Sample{{Value: 2 / (1/got[0].Value + 1/got[1].Value), N: got[0].N + got[1].N}}
		return err
	}
}

type mutexTrial struct {
	Trial      trial
	Controlled bool
}

var mutexRole = measure.NewRole("mutex", func(m mutexTrial) (Sample, error) {
	control := stock
	if m.Controlled {
		control = controlledBy(adapt.Batch)
	}
	err := steadily(mutexWork, control, false)(&m.Trial)
	return m.Trial.Samples[0], err
})

// A placedServer is a server in a process that a controller places from the first request on.
type placedServer struct {
	host     host
	peakRate int             // see [measure.Traffic]
	figure   string          // "p50", "p99", or none for the rate
	beside   func(*counters) // if not nil, other work, by whose progress the controller goes
}

func (s placedServer) under(control controller) workload {
	return func(t *trial) error {
		bind, err := s.host()
		if err != nil {
			return err
		}
		served, steps := new(counters), t.steps(t.Size)
		work, progress := bind(func() { measure.Compute(steps); served.add(0, 1) }), served
		if s.beside != nil {
			progress = new(counters)
			s.beside(progress)
		}
		// The clients start before the placement does, so as not to inherit it.
		start := sync.OnceValues(func() (func(), func() error) { return control(progress.sum) })
		got, err := t.serve(measure.Traffic{PeakRate: s.peakRate}, func(r *http.Request) error {
			start()
			return work(r.Context())
		})
		if err == nil && s.figure != "" {
			t.Samples[0].Value = map[string]float64{"p50": got.P50, "p99": got.P99}[s.figure]
		}
		_, stop := start()
		return cmp.Or(stop(), err, expectCalls(int(served.sum()), got.All))
	}
}
