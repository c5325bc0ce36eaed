package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/treadle/treadle"
)

// A job is the work of the i'th of some workers.
type job func(i int) error

// A crew is n workers. It runs a job on each, and waits for them all.
type crew func(job) error

// A staffing makes a crew. Whatever it starts lasts as long as the trial's process.
type staffing func(n int) (crew, error)

func goroutine(f func()) { go f() }

// thread is the slides' thread: a goroutine that exits locked takes its thread with it.
func thread(f func()) {
	go func() {
		runtime.LockOSThread()
		f()
	}()
}

// together starts n workers and waits for them. It returns the first worker's error.
func together(n int, start func(func()), work job) error {
	var (
		wg   sync.WaitGroup
		errs = make([]error, n)
	)
	wg.Add(n)
	for i := range n {
		start(func() {
			defer wg.Done()
			errs[i] = work(i)
		})
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// fresh starts the workers anew for each job.
func fresh(start func(func())) staffing {
	return func(n int) (crew, error) {
		return func(work job) error { return together(n, start, work) }, nil
	}
}

// freshThreads starts and closes a treadle.Thread for each worker.
func freshThreads(n int) (crew, error) {
	return func(work job) error {
		return together(n, goroutine, func(i int) (result error) {
			t, err := treadle.Start(treadle.Config{})
			if err != nil {
				return err
			}
			err = t.Do(func() { result = work(i) })
			return errors.Join(err, t.Close(), result)
		})
	}, nil
}

// standing makes a crew of workers that exist already. post gives the i'th a
// function to run.
func standing(n int, post func(i int, f func()) error) crew {
	var (
		wg      sync.WaitGroup
		current job
		errs    = make([]error, n)
		tasks   = make([]func(), n)
	)
	for i := range tasks {
		tasks[i] = func() {
			defer wg.Done()
			errs[i] = current(i)
		}
	}
	return func(work job) error {
		current = work
		wg.Add(n)
		for i, task := range tasks {
			if err := post(i, task); err != nil {
				return err
			}
		}
		wg.Wait()
		return cmp.Or(errs...)
	}
}

// serve starts a worker that runs what it receives.
func serve(start func(func()), queue <-chan func()) {
	start(func() {
		for f := range queue {
			f()
		}
	})
}

// kept starts the workers once, each with a channel of its own.
func kept(start func(func())) staffing {
	return func(n int) (crew, error) {
		queues := make([]chan func(), n)
		for i := range queues {
			queues[i] = make(chan func(), 1)
			serve(start, queues[i])
		}
		return standing(n, func(i int, f func()) error { queues[i] <- f; return nil }), nil
	}
}

func keptThreads(n int) (_ crew, err error) {
	threads := make([]*treadle.Thread, n)
	for i := range threads {
		if threads[i], err = treadle.Start(treadle.Config{}); err != nil {
			return nil, err
		}
	}
	return standing(n, func(i int, f func()) error { return threads[i].Go(f) }), nil
}

// goroutinePool has a fixed number of goroutines share the workers' jobs.
func goroutinePool(size int) staffing {
	return func(n int) (crew, error) {
		queue := make(chan func(), n)
		for range size {
			serve(goroutine, queue)
		}
		return standing(n, func(_ int, f func()) error { queue <- f; return nil }), nil
	}
}

// threadPool has a goroutine for each worker, which runs its job on a treadle.Pool.
func threadPool(size int) staffing {
	return func(n int) (crew, error) {
		pool, err := treadle.NewPool(treadle.PoolConfig[struct{}]{Min: size, Max: size})
		return func(work job) error {
			run := func(_ struct{}, i int) error { return work(i) }
			return together(n, goroutine, func(i int) error {
				result, err := treadle.PoolCall(context.Background(), pool, run, i)
				return errors.Join(err, result)
			})
		}, err
	}
}
