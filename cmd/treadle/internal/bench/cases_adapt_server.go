package bench

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A mutexPart is what one of two processes is asked to do.
type mutexPart struct {
	Placement placement
	Process   int
	Length    time.Duration
}

type mutexResult struct {
	Ops  uint64
	Each float64 // nanoseconds
}

var mutexRole = measure.NewRole("mutex", func(p mutexPart) (mutexResult, error) {
	var m measure.Meter
	ops, err := runWorkers(&m, mutexWork, p.Placement, p.Process, p.Length)
	return mutexResult{ops, float64(m.Wall) / float64(ops)}, err
})

// twoProcesses runs the mutex workload in two processes at once.
func twoProcesses(m *measure.Meter, p placement, d time.Duration) (uint64, error) {
	var (
		wg   sync.WaitGroup
		got  [2]mutexResult
		errs [2]error
	)
	for process := range 2 {
		wg.Go(func() { got[process], errs[process] = mutexRole.Run(context.Background(), mutexPart{p, process, d}) })
	}
	wg.Wait()
	m.Report(2 / (1/got[0].Each + 1/got[1].Each))
	return got[0].Ops + got[1].Ops, errors.Join(errs[:]...)
}

// serviceTime is the computation in one request.
const serviceTime = 250 * time.Microsecond

// httpClosedLoop serves clients that each wait for one answer before they ask
// again, and whose number doubles from 1 to 32.
func httpClosedLoop(m *measure.Meter, p placement, d time.Duration) (uint64, error) {
	return servePlaced(m, p, computing(serviceTime), measure.Traffic{Conns: 32, Ramp: true, Length: d})
}

// httpOpenLoop serves requests that arrive at random, whatever the server does.
// The rate rises to 55% of the machine in computation alone, which is more than
// one CPU has. Latency counts from when a request was due.
func httpOpenLoop(m *measure.Meter, p placement, d time.Duration) (uint64, error) {
	cpus := min(runtime.GOMAXPROCS(0), 8)
	served, err := servePlaced(m, p, computing(serviceTime), measure.Traffic{Conns: 256, PeakRate: cpus * 55 * int(time.Second/serviceTime) / 100, Length: d})
	m.Report(m.P99)
	return served, err
}

// httpBrief serves requests of a microsecond's work, which is done in the handler
// or by two locked goroutines.
func httpBrief(conns int, locked bool) scenario {
	pool, _ := poolMaker(newChannelPool).lasting(func() int { return 2 })
	return func(m *measure.Meter, p placement, d time.Duration) (uint64, error) {
		work := computing(time.Microsecond)
		if locked {
			workers, err := pool()
			if err != nil {
				return 0, err
			}
			compute := work
			task := func(*tally) error { return compute() }
			work = func() error { return workers.Do(context.Background(), task) }
		}
		return servePlaced(m, p, work, measure.Traffic{Conns: conns, Length: d})
	}
}

// httpBeside serves up to 200 requests a second, while the controller goes by the
// progress of other work. Its figure is the median latency.
func httpBeside(background func(*workerSet), service time.Duration) scenario {
	return func(m *measure.Meter, p placement, d time.Duration) (uint64, error) {
		s := newWorkerSet()
		background(s)
		defer s.halt()
		got, err := serveBy(m, p, s.progress, computing(service), measure.Traffic{Conns: 16, PeakRate: 200, Length: d})
		m.Report(got.P50)
		return uint64(got.All), err
	}
}

func computing(d time.Duration) func() error {
	steps := measure.Steps(d)
	return func() error { measure.Compute(steps); return nil }
}

// servePlaced serves the traffic, with its requests as the controller's progress.
func servePlaced(m *measure.Meter, p placement, work func() error, t measure.Traffic) (uint64, error) {
	var served atomic.Uint64
	got, err := serveBy(m, p, served.Load, func() error { defer served.Add(1); return work() }, t)
	return served.Load(), cmp.Or(err, expectServed(got, int(served.Load())))
}

func serveBy(m *measure.Meter, p placement, progress func() uint64, work func() error, t measure.Traffic) (measure.Served, error) {
	var (
		got     measure.Served
		arrived = make(chan struct{})
		begin   = sync.OnceFunc(func() { close(arrived) })
	)
	addr, stop, err := listen(func(*http.Request) error {
		begin()
		return work()
	})
	if err != nil {
		return got, err
	}
	defer stop()

	// The clients start before the placement does, so as not to inherit it.
	t.Addr = addr
	done := make(chan error, 1)
	go func() {
		defer begin()
		var err error
		got, err = receive(m, t)
		done <- err
	}()
	<-arrived
	wait := sync.OnceValue(func() error { return <-done })
	err = cmp.Or(p.during(0, progress, wait), wait())
	return got, err
}
