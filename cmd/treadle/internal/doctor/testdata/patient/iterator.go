//go:build go1.23

package main

import "iter"

func init() { programs["healthy-iterator"] = healthyIterator }

// healthyIterator switches between goroutines without the scheduler.
func healthyIterator() {
	next, stop := iter.Pull(func(yield func(int) bool) {
		for yield(0) {
		}
	})
	defer stop()
	for range 5000 {
		next()
	}
}
