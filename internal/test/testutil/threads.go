package testutil

import (
	"runtime"
	"sync"
)

// SpareThreads leaves the runtime with about n idle threads, so that it has no need to
// start one for a while. A thread that is half made has a CPU mask that nothing can see
// or change, for as long as the OS cares to keep it so.
func SpareThreads(n int) {
	var locked, done sync.WaitGroup
	locked.Add(n)
	for range n {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
}
