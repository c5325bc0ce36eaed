package main

/*
int add(int a, int b);
int add_many(int a, int n);
void store(int *p);
typedef struct { char *text; int length; } cell;
static int measure(cell *c) { return c->length; }
void nap(int us);
void await(int fd, int ms);
void each(int n, int us);
void on_c_thread(int n);
*/
import "C"

import (
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func init() {
	programs["short"] = short
	programs["short-crowd"] = shortCrowd
	programs["check"] = check
	programs["sleep"] = sleep
	programs["context"] = context
	programs["generations"] = generations
	programs["healthy-sleepers"] = healthySleepers
	programs["woken"] = woken
	programs["callbacks"] = callbacks
	programs["nested"] = nested
	programs["pile"] = pile
	programs["pile-syscall"] = pileSyscall
	programs["wait"] = wait
	programs["wait-callback"] = waitCallback
	programs["wait-crowd"] = waitCrowd
	programs["wait-c-thread"] = waitCThread
	programs["healthy-c"] = healthyC
}

func short() {
	var sum C.int
	if *cured {
		for range 30 * *scale {
			sum = C.add_many(sum, 1000)
		}
		return
	}
	for range 30_000 * *scale {
		sum = C.add(sum, 1) // planted: short
	}
}

// shortCrowd has more callers than Ps, so they also wait for their turns.
func shortCrowd() {
	together(6, func(int) {
		n := new(C.int)
		for range 5000 * *scale {
			C.store(n) // planted: short-crowd
		}
	})
}

// check has cgo check a whole slice on each call, or if cured a copy of one element.
func check() {
	cells := make([]C.cell, 300_000)
	for i := range 1000 {
		if *cured {
			one := cells[i]
			C.measure(&one)
		} else {
			C.measure(&cells[i]) // planted: check
		}
	}
}

// sleep has calls that keep the Ps from their callers, and from a goroutine that takes their results.
func sleep() {
	if *cured {
		runtime.GOMAXPROCS(17)
	}
	results := make(chan int)
	go func() {
		for range results {
		}
	}()
	together(16, func(int) {
		for i := range 50 * *scale {
			C.nap(100) // planted: sleep
			results <- i
		}
	})
}

// healthySleepers keep Ps too, but are in their calls or on a timer nearly all the time.
func healthySleepers() {
	together(24, func(int) {
		for range 40 {
			C.nap(1000)
			time.Sleep(time.Millisecond)
		}
	})
}

// context has callers share one mutex around their calls, or if cured have one each.
func context() {
	var shared sync.Mutex
	together(4, func(int) {
		mu := &shared
		if *cured {
			mu = new(sync.Mutex)
		}
		for range 100 * *scale {
			mu.Lock() // planted: context
			C.add_many(0, 100_000)
			mu.Unlock()
		}
	})
}

var visited func()

//export visit
func visit() { visited() }

func callbacks() {
	visited = func() {}
	if *cured {
		C.add_many(0, C.int(15_000**scale))
		for range 15_000 * *scale {
			visited()
		}
		return
	}
	for range 30 * *scale {
		C.each(500, 0) // planted: callbacks
	}
}

func nested() {
	visited = func() {
		for range 10 {
			C.add(1, 2) // planted: nested
		}
	}
	for range 1000 {
		C.each(3, 0)
	}
}

// crowd has 200 goroutines wait for a descriptor, which becomes ready once all
// have come, however slow the machine. If cured, they wait briefly, 8 at a time.
func crowd(wait func(fd int, timeout time.Duration)) {
	const n = 200
	limit, timeout := make(chan struct{}, n), time.Minute
	if *cured {
		limit, timeout = make(chan struct{}, 8), 5*time.Millisecond
	}
	var (
		pipe [2]int
		come atomic.Int32
	)
	must(syscall.Pipe(pipe[:]))
	together(n, func(int) {
		limit <- struct{}{}
		if come.Add(1) == n {
			time.AfterFunc(50*time.Millisecond, func() { syscall.Close(pipe[1]) })
		}
		wait(pipe[0], timeout)
		<-limit
	})
}

func pile() {
	crowd(func(fd int, timeout time.Duration) {
		C.await(C.int(fd), C.int(timeout.Milliseconds())) // planted: pile
	})
}

// generations lasts for three of the trace's.
func generations() {
	for range 3 {
		pile()
		time.Sleep(time.Second)
	}
}

func pileSyscall() {
	crowd(func(fd int, _ time.Duration) {
		syscall.Read(fd, make([]byte, 1)) // planted: pile-syscall
	})
}

// loaded runs f while other goroutines want every P, or all but one if cured.
func loaded(f func()) {
	var done atomic.Bool
	busy := 2 * runtime.GOMAXPROCS(0)
	if *cured {
		busy = runtime.GOMAXPROCS(0) - 1
	}
	together(1+busy, func(i int) {
		if i == 0 {
			f()
			done.Store(true)
		}
		for !done.Load() {
			compute(10_000)
		}
	})
}

func wait() {
	loaded(func() {
		for range 12 * *scale {
			C.nap(25_000) // planted: wait
		}
	})
}

func woken() {
	loaded(func() {
		for range 20 {
			time.Sleep(2 * time.Millisecond) // planted: woken
		}
	})
}

func waitCallback() {
	visited = func() {}
	loaded(func() {
		// This outlasts a generation of the trace.
		C.each(C.int(12**scale), 100_000) // planted: wait-callback
	})
}

// waitCrowd has callers that wait for a P only because the others' callbacks hold it.
func waitCrowd() {
	visited = func() {
		compute(5_000_000)
		runtime.Gosched() // This gives the trace a stack inside the callback.
	}
	together(24, func(int) {
		C.each(4, 25_000) // planted: wait-crowd
	})
}

//export deliver
func deliver() {
	runtime.Gosched() // planted: wait-c-thread
}

func waitCThread() {
	loaded(func() { C.on_c_thread(C.int(12 * *scale)) })
}

// healthyC makes calls that are long enough to be worth their crossing.
func healthyC() {
	for range 1000 {
		C.add_many(0, 20_000)
	}
	together(2, func(int) {
		for range 5 {
			C.nap(5000)
		}
	})
}
