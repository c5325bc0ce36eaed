package main

// #include "leaves.h"
import "C"

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"sync/atomic"
)

// stress calls leaves and checks their results, while the runtime does all that
// needs a goroutine or its P. It leaves traces in the directory os.Args[2].
func stress() {
	const rounds = 10
	var stop atomic.Bool
	var workers sync.WaitGroup
	for w := range 4 {
		workers.Go(func() {
			if w == 0 {
				runtime.LockOSThread()
			}
			for i := 0; !stop.Load(); i++ {
				// Only this frame keeps the block alive, so it must be scanned properly.
				block := &[32]C.int{C.int(i), 31: C.int(i)}
				if C.leaf_load(&block[0]) != C.int(i) || C.leaf_add(C.int(i), 1) != block[31]+1 {
					panic("wrong result")
				}
				if i%16 == 0 && twice(func() int { return deep(i%200) + int(C.leaf_load(&block[31])) }) != 2+2*i {
					panic("wrong result of a callback")
				}
				if i%256 == 0 {
					runtime.Gosched()
				}
			}
		})
	}
	check(pprof.StartCPUProfile(io.Discard))
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	self, _ := os.FindProcess(os.Getpid())
	disturb := func(procs int) {
		runtime.GOMAXPROCS(procs)
		runtime.GC()
		runtime.ReadMemStats(new(runtime.MemStats))
		metrics.Read([]metrics.Sample{{Name: "/sched/goroutines/not-in-go:goroutines"}})
		check(pprof.Lookup("goroutine").WriteTo(io.Discard, 0))
		self.Signal(os.Interrupt) // Windows cannot.
	}
	for round := range rounds {
		for procs := range 4 {
			disturb(procs + 1)
		}
		f, err := os.Create(fmt.Sprintf("%s/%d.trace", os.Args[2], round))
		check(err)
		check(trace.Start(f))
		runtime.GC()
		trace.Stop()
		check(f.Close())
	}
	stop.Store(true)
	workers.Wait()
	pprof.StopCPUProfile()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
