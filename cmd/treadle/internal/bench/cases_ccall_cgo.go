//go:build cgo

package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/test/cfixture"
)

func ccallWorkloads() map[string]sides {
	cgo := summing(cfixture.AddByCgo)
	leaf := sides{cgo, summing(addByLeaf)}
	crowd := sides{blockingCalls(bySemaphore, true), blockingCalls(byOffload, true)}
	serial := sides{blockingCalls(bySemaphore, false), blockingCalls(byOffload, false)}
	pushes := sides{pacedEvents(eventsByCallback, sendP99), pacedEvents(eventsByQueue, sendP99)}
	delivery := func(p float64) sides {
		figure := func(_, delays []time.Duration) float64 { return percentile(delays, p) }
		return sides{pacedEvents(eventsByCallback, figure), pacedEvents(eventsByQueue, figure)}
	}
	return map[string]sides{
		"ccall/leaf":                  leaf,
		"ccall/leaf-loaded":           leaf,
		"ccall/leaf-one-p":            leaf,
		"ccall/leaf-errno":            {cgo, summing(addByLeafErrno)},
		"ccall/leaf-stw":              {stopsBeside(cfixture.AddByCgo), stopsBeside(addByLeaf)},
		"ccall/batch":                 {cgo, batchesOf(64)},
		"ccall/batch-1":               {cgo, batchesOf(1)},
		"ccall/batch-8":               {cgo, batchesOf(8)},
		"ccall/batch-mixed":           {cgo, summing(addByMixedBatch)},
		"ccall/batch-rerun":           {cgo, batchReruns},
		"ccall/batch-slices":          {sliceSums(sumSlicesByCgo), sliceSums(sumSlicesByBatch)},
		"ccall/offload-loaded":        crowd,
		"ccall/offload-idle":          crowd,
		"ccall/offload-one-p":         crowd,
		"ccall/offload-serial":        serial,
		"ccall/offload-serial-loaded": serial,
		"ccall/offload-empty":         {cgo, emptyOffloads},
		"ccall/push-loaded":           pushes,
		"ccall/push-idle":             pushes,
		"ccall/push-stream":           {streamedEvents(eventsByCallback), streamedEvents(eventsByQueue)},
		"ccall/delivery-idle":         delivery(0.5),
		"ccall/delivery-loaded":       delivery(0.99),
	}
}

// summing times a function that sums 0 to n-1 with a C call for each.
func summing(sum func(n int) int64) Workload {
	return func(m *measure.Meter, n int) error {
		m.Start()
		got := sum(n)
		m.Stop()
		if want := int64(n) * int64(n-1) / 2; got != want {
			return fmt.Errorf("the calls summed to %d, not %d", got, want)
		}
		return nil
	}
}

func addByLeaf(n int) (sum int64) {
	for i := range int64(n) {
		a := cfixture.AddArgs{A: sum, B: i}
		ccall.Leaf(cfixture.Add, &a)
		sum = a.Sum
	}
	return sum
}

func addByLeafErrno(n int) (sum int64) {
	for i := range int64(n) {
		a := cfixture.AddArgs{A: sum, B: i}
		errno := ccall.LeafErrno(cfixture.Add, &a)
		sum = a.Sum + int64(errno)
	}
	return sum
}

func batchesOf(size int) Workload {
	var b ccall.Batch
	return summing(func(n int) int64 { return addByBatch(&b, size, n) })
}

// addByBatch counts all that a user does: Reset, Add, Run and reading results.
func addByBatch(b *ccall.Batch, size, n int) (sum int64) {
	var room [64]*cfixture.AddArgs
	for done := 0; done < n; done += size {
		args := room[:min(size, n-done)]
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
}

func addByMixedBatch(n int) (sum int64) {
	type otherArgs cfixture.AddArgs
	var (
		b    ccall.Batch
		room [64]*int64
	)
	for done := 0; done < n; done += len(room) {
		sums := room[:min(len(room), n-done)]
		b.Reset()
		for i := range sums {
			if a := (cfixture.AddArgs{A: int64(done), B: int64(i)}); i%2 == 0 {
				sums[i] = &ccall.Add(&b, cfixture.Add, a).Sum
			} else {
				sums[i] = &ccall.Add(&b, cfixture.Add, otherArgs(a)).Sum
			}
		}
		b.Run()
		for _, s := range sums {
			sum += *s
		}
	}
	return sum
}

func batchReruns(m *measure.Meter, n int) error {
	var (
		b    ccall.Batch
		args [64]*cfixture.AddArgs
	)
	for i := range args {
		args[i] = ccall.Add(&b, cfixture.Add, cfixture.AddArgs{B: int64(i)})
	}
	return summing(func(n int) (sum int64) {
		for done := 0; done < n; done += len(args) {
			for _, a := range &args {
				a.A = int64(done)
			}
			b.Run()
			for _, a := range args[:min(len(args), n-done)] {
				sum += a.Sum
			}
		}
		return sum
	})(m, n)
}

// sliceSums times a function that has C sum each of up to 64 slices.
func sliceSums(sum func(b *ccall.Batch, slices [][]byte) uint) Workload {
	return func(m *measure.Meter, n int) error {
		var (
			b     ccall.Batch
			total uint
		)
		slices := make([][]byte, 64)
		for i := range slices {
			slices[i] = append(make([]byte, 0, 64), 1)
		}
		m.Start()
		for left := n; left > 0; left -= len(slices) {
			total += sum(&b, slices[:min(left, len(slices))])
		}
		m.Stop()
		if total != uint(n) {
			return fmt.Errorf("the calls summed to %d, not %d", total, n)
		}
		return nil
	}
}

func sumSlicesByCgo(_ *ccall.Batch, slices [][]byte) (sum uint) {
	for _, s := range slices {
		sum += cfixture.SumByCgo(s)
	}
	return sum
}

func sumSlicesByBatch(b *ccall.Batch, slices [][]byte) (sum uint) {
	var args [64]*cfixture.SumArgs
	b.Reset()
	for i, s := range slices {
		args[i] = ccall.Add(b, cfixture.Sum, cfixture.SumArgs{Data: s})
	}
	b.Run()
	for _, a := range args[:len(slices)] {
		sum += a.Sum
	}
	return sum
}

// stopsBeside times stopping and restarting the world while calls runs.
func stopsBeside(calls func(n int) int64) Workload {
	return func(m *measure.Meter, n int) error {
		var (
			done atomic.Bool
			wg   sync.WaitGroup
		)
		wg.Go(func() {
			for !done.Load() {
				calls(1 << 20)
			}
		})
		var stats runtime.MemStats
		stops := make([]time.Duration, n)
		m.Start()
		for i := range stops {
			time.Sleep(100 * time.Microsecond)
			began := time.Now()
			runtime.ReadMemStats(&stats) // stops the world, and does little else
			stops[i] = time.Since(began)
		}
		m.Stop()
		done.Store(true)
		wg.Wait()
		m.Report(percentile(stops, 0.9))
		return nil
	}
}

// A limiter makes blocking calls, at most 16 at a time.
type limiter func() (sleep func(time.Duration) error, closeIt func() error, err error)

func bySemaphore() (func(time.Duration) error, func() error, error) {
	slots := make(chan struct{}, 16)
	return func(d time.Duration) error {
		slots <- struct{}{}
		cfixture.SleepByCgo(d)
		<-slots
		return nil
	}, func() error { return nil }, nil
}

func byOffload() (func(time.Duration) error, func() error, error) {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{Max: 16})
	return func(d time.Duration) error { return ccall.Offload(context.Background(), w, cfixture.Sleep, &d) }, w.Close, err
}

// blockingCalls makes n calls of 1 ms, from a goroutine each or one by one.
func blockingCalls(open limiter, together bool) Workload {
	return func(m *measure.Meter, n int) error {
		sleep, closeIt, err := open()
		if err != nil {
			return err
		}
		var wg sync.WaitGroup
		errs := make([]error, n)
		m.Start()
		for i := range errs {
			if together {
				wg.Go(func() { errs[i] = sleep(time.Millisecond) })
			} else {
				errs[i] = sleep(time.Millisecond)
			}
		}
		wg.Wait()
		m.Stop()
		return errors.Join(cmp.Or(errs...), closeIt())
	}
}

func emptyOffloads(m *measure.Meter, n int) error {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{Min: 1})
	if err != nil {
		return err
	}
	var a cfixture.AddArgs
	wrong := summing(func(n int) int64 {
		for i := 0; i < n && err == nil; i++ {
			a.A, a.B = a.Sum, int64(i)
			err = ccall.Offload(context.Background(), w, cfixture.Add, &a)
		}
		return a.Sum
	})(m, n)
	return errors.Join(cmp.Or(err, wrong), w.Close())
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

func sendP99(sends, _ []time.Duration) float64 { return percentile(sends, 0.99) }

// pacedEvents sends an event every millisecond, as an audio thread might.
func pacedEvents(carry carrier, figure func(sends, delays []time.Duration) float64) Workload {
	return func(m *measure.Meter, n int) error {
		delays := make([]time.Duration, 0, n)
		m.Start()
		sent, err := carry(cfixture.Producer{Count: n, Timed: true, Pause: time.Millisecond}, func(sent time.Duration) {
			delays = append(delays, cfixture.Now()-sent)
		})
		m.Stop()
		if err == nil {
			m.Report(figure(sent.Took, delays))
		}
		return err
	}
}

func streamedEvents(carry carrier) Workload {
	return func(m *measure.Meter, n int) error {
		m.Start()
		defer m.Stop()
		_, err := carry(cfixture.Producer{Count: n}, func(time.Duration) {})
		return err
	}
}
