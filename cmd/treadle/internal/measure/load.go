package measure

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Load starts n goroutines that compute without pause until stop is called.
func Load(n int) (stop func()) {
	var (
		done atomic.Bool
		wg   sync.WaitGroup
	)
	for range n {
		wg.Go(func() {
			x := uint64(1)
			for !done.Load() {
				x = Churn(x, 1000)
			}
		})
	}
	return func() {
		done.Store(true)
		wg.Wait()
	}
}

// Compute is Churn for a caller that has no use for the result.
func Compute(n int) { runtime.KeepAlive(Churn(1, n)) }

// Churn stands for computation: n dependent steps that touch no memory.
//
//go:noinline
func Churn(x uint64, n int) uint64 {
	for range n {
		x = (x ^ x>>29) * 0x9e3779b97f4a7c15
	}
	return x
}

// StepTime returns the nanoseconds that a step of Churn takes on this machine.
var StepTime = sync.OnceValue(func() (ns float64) {
	const steps = 200_000
	ns = math.Inf(1)
	for range 10 {
		began, done := time.Now(), 0
		for ; done == 0 || time.Since(began) < 4*ClockTick(); done += steps {
			Compute(steps)
		}
		ns = min(ns, float64(time.Since(began))/float64(done))
	}
	return ns
})
