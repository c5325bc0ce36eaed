//go:build linux

package guitest

import (
	"os"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/timing"
	"github.com/treadle/treadle/mainthread"
)

// A way sends functions to the main thread.
type way struct{ post, call func(func()) }

func nothing() {}

// workloads each return the time that one call took.
var workloads = []struct {
	name string
	run  func(way) time.Duration
}{
	{"lone", func(w way) time.Duration { // a call into a loop that is asleep
		times := make([]time.Duration, 15)
		for i := range times {
			time.Sleep(time.Millisecond)
			times[i] = timed(1, func() { w.call(nothing) })
		}
		return timing.Percentile(times, 0.5)
	}},
	{"burst1000", burst(1000)},
	{"burst10000", burst(10_000)},
	{"sequence", func(w way) time.Duration { // calls that each wait for the one before
		const n = 500
		return timed(n, func() {
			for range n {
				w.call(nothing)
			}
		})
	}},
}

// burst posts n functions, and waits until the last has run.
func burst(n int) func(way) time.Duration {
	return func(w way) time.Duration {
		return timed(n, func() {
			for range n - 1 {
				w.post(nothing)
			}
			w.call(nothing)
		})
	}
}

// Compare times the toolkit's own way to post against package mainthread, and prints a
// table. The former works between start and stop.
func Compare(b *testing.B, post func(func()), start func() (stop func())) {
	var f func()
	done := make(chan struct{}, 1)
	finish := func() { f(); done <- struct{}{} }
	toolkit := way{post, func(g func()) { f = g; post(finish); <-done }}
	var names []string
	for _, workload := range workloads {
		names = append(names, workload.name)
	}
	all := func(w way) (times []time.Duration, _ error) {
		for _, workload := range workloads {
			time.Sleep(time.Millisecond)
			times = append(times, workload.run(w))
		}
		return times, nil
	}
	theirs := timing.Variant{Name: "the toolkit", Trial: func() ([]time.Duration, error) { defer start()(); return all(toolkit) }}
	ours := timing.Variant{Name: "mainthread", Trial: func() ([]time.Duration, error) { return all(way{mainthread.Go, mainthread.Call}) }}
	for b.Loop() {
		if err := timing.Compare(os.Stdout, 31, names, theirs, ours); err != nil {
			b.Fatal(err)
		}
	}
}

func timed(calls int, f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began) / time.Duration(calls)
}
