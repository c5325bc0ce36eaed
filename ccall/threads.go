package ccall

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/treadle/treadle/internal/sys"
)

// maxPrewarm is half the runtime's default limit, at which it crashes.
const maxPrewarm = 5000

// Prewarm makes sure that the Go runtime has at least n idle threads. A cgo
// call that blocks hands its P to another thread, and with these at hand none
// has to be created at that moment. n may be at most 5,000, and counts towards
// the limit of [runtime/debug.SetMaxThreads].
//
// Prewarm is for plain cgo and [Batch]. For [Workers], set Min.
func Prewarm(n int) error {
	if n < 0 || n > maxPrewarm {
		return fmt.Errorf("ccall: Prewarm takes from 0 to %d threads, not %d", maxPrewarm, n)
	}
	h := newHolder()
	defer h.releaseAll()
	for range n {
		h.hold(false)
	}
	return nil
}

// Trim ends the Go runtime's idle threads, which it never does itself, and
// returns how many it ended. It keeps GOMAXPROCS of them, and leaves alone the
// main thread and any that is locked or in a call. With glibc, it then returns
// malloc's free memory to the system. Without cgo it does nothing.
//
// A thread takes its C thread-local state with it, and runs the destructors.
// On Linux, a child process started with Pdeathsig gets that signal when the
// thread that started it ends, so start such children from a locked thread.
func Trim() int {
	if !haveCgo {
		return 0
	}
	defer cTrim()
	h := newHolder()
	defer h.releaseAll()
	// The runtime does not say how many threads are idle, but it makes a new
	// one only when none is.
	total, keep, ended := threadCount(), runtime.GOMAXPROCS(0), 0
	for held := 0; held < total; held++ {
		if h.hold(held >= keep) {
			ended++
		}
		now := threadCount()
		if now > total {
			break
		}
		total = now
	}
	return ended
}

func threadCount() int {
	s := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(s)
	return int(s[0].Value.Uint64())
}

// A holder takes threads out of use, by locking a sleeping goroutine to each.
type holder struct {
	held    chan bool
	release chan struct{}
	wg      sync.WaitGroup
}

// holding admits one holder at a time. Two would take each other's idle
// threads, and make the runtime start more.
var holding sync.Mutex

func newHolder() *holder {
	holding.Lock()
	return &holder{held: make(chan bool), release: make(chan struct{})}
}

// hold takes one more thread, and reports whether it will end at releaseAll.
func (h *holder) hold(end bool) bool {
	h.wg.Go(func() {
		runtime.LockOSThread()
		end := end && !sys.IsMainThread() // The runtime would not end that, but park it for good.
		if !end {
			defer runtime.UnlockOSThread()
		}
		h.held <- end
		<-h.release
	})
	return <-h.held
}

func (h *holder) releaseAll() {
	close(h.release)
	h.wg.Wait()
	holding.Unlock()
}
