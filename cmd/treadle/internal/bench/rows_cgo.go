//go:build cgo

package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/cgo"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/timing"
)

const stdDesignName = "runtime/cgo.Handle"

type stdDesign struct{}

func (stdDesign) create(v *int) uintptr { return uintptr(cgo.NewHandle(v)) }
func (stdDesign) lookUp(h uintptr) *int { return cgo.Handle(h).Value().(*int) }
func (stdDesign) remove(h uintptr)      { cgo.Handle(h).Delete() }

func cWorkloads() cWork {
	events := func(figure func(sends, delays []time.Duration) time.Duration) sides {
		return both(func(c carrier) workload { return pacedEvents(c, figure) }, eventsByCallback, eventsByQueue)
	}
	plain := func(t *trial) error { return sumInC(t, 10_000, cfixture.AddByCgo) }
	return cWork{
		leaf:         sides{baseline: plain, treadle: leafCalls},
		batch:        sides{baseline: plain, treadle: batchCalls},
		empty:        sides{baseline: plain, treadle: emptyOffloads},
		crowd:        both(blockingCrowd, bySemaphore, byOffload),
		serial:       both(blockingCalls, bySemaphore, byOffload),
		push:         events(func(sends, _ []time.Duration) time.Duration { return timing.Percentile(sends, 0.99) }),
		delivery:     events(func(_, delays []time.Duration) time.Duration { return timing.Percentile(delays, 0.5) }),
		lateDelivery: events(func(_, delays []time.Duration) time.Duration { return timing.Percentile(delays, 0.99) }),
	}
}

// sumInC times a function that sums 0 to n-1 with a C call for each.
func sumInC(t *trial, n int, sum func(n int) int64) error {
	return t.warmAndRepeat(n, func() error {
		if got, want := sum(n), int64(n)*int64(n-1)/2; got != want {
			return fmt.Errorf("the calls summed to %d, not %d", got, want)
		}
		return nil
	})
}

func leafCalls(t *trial) error {
	return sumInC(t, 10_000, func(n int) (sum int64) {
		for i := range int64(n) {
			a := cfixture.AddArgs{A: sum, B: i}
			ccall.Leaf(cfixture.Add, &a)
			sum = a.Sum
		}
		return sum
	})
}

// batchCalls counts all that a user does: Reset, Add, Run and reading results.
func batchCalls(t *trial) error {
	b, args := new(ccall.Batch), make([]*cfixture.AddArgs, t.Size)
	return sumInC(t, t.Size*max(1, 10_000/t.Size), func(n int) (sum int64) {
		for done := 0; done < n; done += len(args) {
			b.Reset()
			for i := range args {
				args[i] = ccall.Add(b, cfixture.Add, cfixture.AddArgs{A: int64(done), B: int64(i)})
			}
			b.Run()
			for _, a := range args {
				sum += a.Sum
			}
		}
		return sum
	})
}

func emptyOffloads(t *trial) error {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{Min: 1})
	wrong := sumInC(t, 100, func(n int) int64 {
		var a cfixture.AddArgs
		for i := 0; i < n && err == nil; i++ {
			a.A, a.B = a.Sum, int64(i)
			err = ccall.Offload(context.Background(), w, cfixture.Add, &a)
		}
		return a.Sum
	})
	return cmp.Or(err, wrong)
}

// A limiter returns a function that sleeps in C for d, at most 16 at a time.
type limiter func(d time.Duration) (sleep func() error, err error)

func bySemaphore(d time.Duration) (func() error, error) {
	slots := make(chan struct{}, 16)
	return func() error {
		slots <- struct{}{}
		cfixture.SleepByCgo(d)
		<-slots
		return nil
	}, nil
}

func byOffload(d time.Duration) (func() error, error) {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{Max: 16})
	return func() error { return ccall.Offload(context.Background(), w, cfixture.Sleep, &d) }, err
}

func blockingCalls(open limiter) workload {
	return func(t *trial) error {
		sleep, err := open(time.Duration(t.Size) * time.Microsecond)
		if err != nil {
			return err
		}
		return t.warmAndRepeat(1, sleep)
	}
}

// blockingCrowd makes one call from each of t.Workers goroutines.
func blockingCrowd(open limiter) workload {
	return func(t *trial) error {
		sleep, err := open(time.Duration(t.Size) * time.Microsecond)
		if err != nil {
			return err
		}
		return t.meter(func() (int, error) {
			return t.Workers, together(t.Workers, goroutine, func(int) error { return sleep() })
		})
	}
}

// A carrier runs a producer to its end, and gives each event's stamp to got.
type carrier func(p cfixture.Producer, got func(sent time.Duration)) (cfixture.Sent, error)

func eventsByCallback(p cfixture.Producer, got func(time.Duration)) (cfixture.Sent, error) {
	// Like the queue's receiver, the caller waits in Go until the last event.
	left, done := p.Count, make(chan struct{})
	p.Callback = func(sent time.Duration) {
		got(sent)
		if left--; left == 0 {
			close(done)
		}
	}
	wait := p.Start()
	<-done
	return wait(), nil
}

func eventsByQueue(p cfixture.Producer, got func(time.Duration)) (_ cfixture.Sent, err error) {
	if p.Queue, err = ccall.NewQueue(256 << 10); err != nil {
		return cfixture.Sent{}, err
	}
	p.Retry = true
	wait := p.Start()
	for left := p.Count; left > 0 && err == nil; {
		err = p.Queue.Receive(context.Background(), func(msg []byte) {
			e, _ := cfixture.Parse(msg)
			got(e.Sent)
			left--
		})
	}
	err = errors.Join(err, p.Queue.Close())
	return wait(), err
}

// pacedEvents has a C thread send an event every millisecond, as an audio thread might.
func pacedEvents(carry carrier, figure func(sends, delays []time.Duration) time.Duration) workload {
	return func(t *trial) error {
		p := cfixture.Producer{Count: scaled(t, 200), Timed: true, Pause: time.Millisecond}
		delays := make([]time.Duration, 0, p.Count)
		var sent cfixture.Sent
		err := t.meter(func() (_ int, err error) {
			sent, err = carry(p, func(sent time.Duration) { delays = append(delays, cfixture.Now()-sent) })
			return p.Count, err
		})
		if err == nil {
			t.report(figure(sent.Took, delays))
		}
		return err
	}
}
