package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"syscall"
	"time"
)

// stress does all that the changes touch, beside all that disturbs the scheduler, for
// the given time.
func stress(duration, traceFile string) {
	d, err := time.ParseDuration(duration)
	must(err)
	file, err := os.Create(traceFile)
	must(err)
	must(pprof.StartCPUProfile(io.Discard))
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)

	var wg sync.WaitGroup
	end := time.Now().Add(d)
	repeat := func(n int, f func()) {
		for range n {
			wg.Go(func() {
				for range 3 {
					f()
				}
				for time.Now().Before(end) {
					f()
				}
			})
		}
	}
	some := func() int { return []int{0, 50, 500, 3000, 12_000}[rand.N(5)] }
	pause := func() { time.Sleep(rand.N(5 * time.Millisecond)) }
	var ours, theirs int64 // callbacks; each has one writer
	repeat(3, func() { stay(some()) })
	repeat(1, func() { stayAndCallBack(some()); ours++ })
	repeat(1, func() { callBackFromNewThread(some()); theirs += 3 })
	repeat(1, func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		id := threadID()
		stay(some())
		runtime.Gosched()
		expect(threadID(), id)
	})
	repeat(1, func() { // A borrower is locked only until it runs.
		stay(some())
		stack := make([]byte, 100)
		expect(bytes.Contains(stack[:runtime.Stack(stack, false)], []byte("locked to thread")), false)
	})
	work := lockedWorker()
	repeat(24, func() { expect(work(1), 2); pause() })
	repeat(3, func() {
		for start := time.Now(); time.Since(start) < 15*time.Millisecond; {
			runtime.KeepAlive(make([]*int, rand.N(100)))
		}
	})
	repeat(1, runtime.GC)
	repeat(1, func() { runtime.GOMAXPROCS(1 + rand.N(4)); pause() })
	repeat(1, func() { must(syscall.Kill(os.Getpid(), syscall.SIGUSR1)); <-signals })
	repeat(1, func() { must(pprof.Lookup("goroutine").WriteTo(io.Discard, rand.N(3))); pause() })
	must(trace.Start(file)) // in the middle of things
	wg.Wait()
	trace.Stop()
	pprof.StopCPUProfile()
	must(file.Close())
	expect(callbacks.Load(), ours+theirs)
	fmt.Println("survived")
}

// dump prints all goroutines, over and over, while some are leaving C. Tracing makes
// those read the clock.
func dump() {
	must(trace.Start(io.Discard))
	for i := range 3 {
		go func() {
			for {
				stay(1 + 10*i)
			}
		}()
	}
	buf := make([]byte, 1<<16)
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		expect(bytes.Contains(buf[:runtime.Stack(buf, true)], []byte("unexpected return pc")), false)
		for pause := time.Now(); time.Since(pause) < 20*time.Microsecond; {
		}
	}
}
