package main

import (
	"runtime"
	"sync"
	"time"
)

// timer finds how late a sleep ends.
func timer([]string) {
	const d = 2 * time.Millisecond
	repeat("timer", 1, func() time.Duration { return timed(func() { time.Sleep(d) }) - d })
}

// mutex has a goroutine that computes hold, for half of its time, a mutex that others need.
func mutex([]string) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	wg.Go(func() {
		repeat("holder", 1, func() time.Duration {
			return timed(func() {
				mu.Lock()
				compute(time.Millisecond)
				mu.Unlock()
				compute(time.Millisecond)
			})
		})
	})
	repeat("mutex", 4, func() time.Duration {
		time.Sleep(time.Millisecond)
		defer mu.Unlock()
		return timed(mu.Lock)
	})
	wg.Wait()
}

// pipeline has twice as many stages as Ps. Each computes for the given time for an item.
func pipeline(args []string) {
	work := must(time.ParseDuration(args[0]))
	items := make(chan time.Time, 16)
	go func(first chan time.Time) {
		for {
			first <- time.Now()
		}
	}(items)
	for range 2 * runtime.GOMAXPROCS(0) {
		in, out := items, make(chan time.Time, 16)
		items = out
		go func() {
			for item := range in {
				compute(work)
				out <- item
			}
		}()
	}
	repeat("item", 1, func() time.Duration { return time.Since(<-items) })
}

// batch starts all its tasks at once. Each computes for the given time.
func batch(args []string) {
	work := must(time.ParseDuration(args[0]))
	var wg sync.WaitGroup
	ended, began := make([]time.Duration, runtime.GOMAXPROCS(0)*max(1, int(length/work))), time.Now()
	for i := range ended {
		wg.Go(func() {
			compute(work)
			ended[i] = time.Since(began)
		})
	}
	wg.Wait()
	report("task", time.Since(began), ended)
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

// allocate keeps the collector running, beside a timer.
func allocate([]string) {
	kept := grow(19)
	var wg sync.WaitGroup
	wg.Go(func() { timer(nil) })
	repeat("tree", 2*runtime.GOMAXPROCS(0), func() time.Duration { return timed(func() { grow(12) }) })
	wg.Wait()
	runtime.KeepAlive(kept)
}
