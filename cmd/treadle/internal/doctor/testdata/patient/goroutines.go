package main

import (
	"runtime"
	"sync"
	"time"
)

func init() {
	programs["locked"] = locked
	programs["locked-crowd"] = func() { lockedCallers(32) }
	programs["locked-few"] = func() { lockedCallers(1) }
	programs["ring"] = ring
	programs["mutex"] = mutex
	programs["healthy-workers"] = healthyWorkers
	programs["healthy-mutex"] = healthyMutex
	programs["healthy-pairs"] = healthyPairs
	programs["healthy-turns"] = healthyTurns
	programs["healthy-consumer"] = healthyConsumer
	programs["healthy-frames"] = healthyFrames
	programs["healthy-jobs"] = healthyJobs
	programs["healthy-idle"] = func() { time.Sleep(50 * time.Millisecond) }
}

// serve starts a goroutine that is locked to its thread, and runs what it is sent.
func serve() (calls chan func(), done chan struct{}) {
	calls, done = make(chan func()), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		for f := range calls {
			f()
			done <- struct{}{}
		}
	}()
	return calls, done
}

func locked() {
	calls, done := serve()
	n, batch := 300**scale, 1
	if *cured {
		batch = 100
	}
	work := func() { compute(100 * batch) }
	for range n / batch {
		calls <- work // planted: locked
		<-done
	}
}

// lockedCallers makes each call from a new goroutine, as a server does, with n at once.
func lockedCallers(n int) {
	calls := make(chan chan int, n)
	go func() {
		runtime.LockOSThread()
		for done := range calls {
			close(done)
		}
	}()
	together(n, func(int) {
		for range 400 * *scale / n {
			together(1, func(int) {
				compute(50_000)
				done := make(chan int)
				calls <- done // planted: callers
				<-done
			})
		}
	})
}

func ring() {
	batch := 1
	if *cured {
		batch = 100
	}
	var links [4]chan int
	for i := range links {
		links[i] = make(chan int, 1)
	}
	links[0] <- 0
	together(len(links), func(i int) {
		for range 2000 * *scale / batch {
			links[(i+1)%len(links)] <- <-links[i] + int(compute(batch)) // planted: ring
		}
	})
}

func mutex() {
	if *cured {
		runtime.GOMAXPROCS(1)
	}
	var mu sync.Mutex
	together(8, func(int) {
		for range 300_000 * *scale {
			mu.Lock() // planted: mutex
			compute(20)
			mu.Unlock()
		}
	})
}

// healthyWorkers share a busy channel, but do their real work side by side.
func healthyWorkers() {
	jobs := make(chan int)
	together(5, func(i int) {
		if i == 0 {
			for j := range 1500 {
				jobs <- j
			}
			close(jobs)
		}
		for range jobs {
			compute(40_000)
		}
	})
}

// healthyMutex has its goroutines wait often, but do most of their work outside the lock.
func healthyMutex() {
	var mu sync.Mutex
	together(8, func(int) {
		for range 400 {
			compute(20_000)
			mu.Lock()
			compute(10_000)
			mu.Unlock()
		}
	})
}

// healthyPairs wait very often, but two pairs work side by side.
func healthyPairs() {
	links := [2]chan int{make(chan int), make(chan int)}
	together(4, func(i int) {
		for range 3000 {
			if compute(600); i < 2 {
				links[i%2] <- 0
			} else {
				<-links[i%2]
			}
		}
	})
}

// healthyTurns leaves a P idle for a mutex, which has nothing to do with threads or C.
func healthyTurns() {
	var mu sync.Mutex
	together(4, func(int) {
		for range 100 {
			mu.Lock()
			compute(500_000)
			mu.Unlock()
		}
	})
}

// healthyConsumer is not locked, though it keeps waking on the same idle thread.
func healthyConsumer() {
	results := make(chan uint64, 1)
	go func() {
		for range results {
		}
	}()
	for range 500 {
		results <- compute(200_000)
	}
}

// healthyFrames calls a locked thread, but seldom.
func healthyFrames() {
	calls, done := serve()
	for range 30 {
		calls <- func() {}
		<-done
		time.Sleep(4 * time.Millisecond)
	}
}

// healthyJobs hands over often, but a millisecond of work each time.
func healthyJobs() {
	calls, done := serve()
	for range 200 {
		calls <- func() {
			for start := time.Now(); time.Since(start) < time.Millisecond; {
			}
		}
		<-done
		time.Sleep(100 * time.Microsecond)
	}
}
