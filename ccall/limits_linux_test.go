//go:build cgo

package ccall_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/cstack"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

func count(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	must(t, err)
	return len(entries)
}

// noLeaks checks that f leaves no descriptor and no C thread behind.
func noLeaks(t *testing.T, f func()) {
	must(t, newQueue(t, 64).Close()) // The poller's descriptors stay.
	fds := count(t, "/proc/self/fd")
	f()
	// malloc opens a file for a moment when it makes an arena.
	testutil.Eventually(t, "the descriptors to be closed", func() bool { return count(t, "/proc/self/fd") <= fds })
	if !emulated { // An emulator has threads of its own.
		testutil.Eventually(t, "every thread to be Go's", func() bool { return count(t, "/proc/self/task") == ccall.ThreadCount() })
	}
}

var emulated = os.Getenv("TREADLE_TEST_EXEC") != ""

// withLimit runs f with a lower limit on a resource of this process.
func withLimit(t *testing.T, resource int, limit uint64, f func()) {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(resource, &old))
	must(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limit, Max: old.Max}))
	defer func() { must(t, syscall.Setrlimit(resource, &old)) }()
	f()
}

// huge is the size of the mappings that the tests below run out of. The runtime
// may start a thread or reserve a heap arena at any moment, so each limit lies half
// of this from the nearest outcome: more than all of those together.
const huge = 1 << 30

// inLimitedChild is inChild for a body that limits its address space.
func inLimitedChild(t *testing.T, body func()) {
	if ccall.Checked || emulated {
		t.Skip("sanitizers cannot live with RLIMIT_AS, and emulators ignore it")
	}
	// Otherwise glibc reserves 64 MiB for each new thread, and twice that for a moment.
	inChild(t, body, "MALLOC_ARENA_MAX=1", "GOMAXPROCS=2")
}

// withRoom runs f with address space to spare for n huge mappings, and no more of them.
func withRoom(t *testing.T, n uint64, f func()) {
	statm, err := os.ReadFile("/proc/self/statm")
	must(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	must(t, err)
	withLimit(t, syscall.RLIMIT_AS, pages*uint64(os.Getpagesize())+n*huge+huge/2, f)
}

func TestOutOfDescriptors(t *testing.T) {
	inChild(t, func() {
		noLeaks(t, func() {
			withLimit(t, syscall.RLIMIT_NOFILE, 0, func() {
				_, queue := ccall.NewQueue(64)
				_, workers := ccall.NewWorkers(ccall.WorkersConfig{Min: 2})
				if !errors.Is(queue, syscall.EMFILE) || !errors.Is(workers, syscall.EMFILE) {
					t.Errorf("got %v and %v", queue, workers)
				}
			})
		})
	})
}

func TestOutOfThreads(t *testing.T) {
	inLimitedChild(t, func() {
		noLeaks(t, func() {
			w := newWorkers(t, ccall.WorkersConfig{Max: 4, StackSize: huge})
			withRoom(t, 0, func() {
				if err := ccall.Offload(patient(t), w, cfixture.Nothing, new(int)); !errors.Is(err, syscall.EAGAIN) {
					t.Errorf("with no thread to be had, Offload gave %v", err)
				}
			})
			withRoom(t, 1, func() {
				if _, err := ccall.NewWorkers(ccall.WorkersConfig{Min: 3, StackSize: huge}); !errors.Is(err, syscall.EAGAIN) {
					t.Errorf("with room for one thread of three, NewWorkers gave %v", err)
				}
			})
			// With one thread, calls wait for it or until another can be had.
			g := newGate(t)
			var results [2]<-chan error
			withRoom(t, 1, func() {
				for i := range results {
					results[i] = start(patient(t), w, cfixture.Wait, g)
				}
				awaitStats(t, w, ccall.WorkersStats{Threads: 1, Running: 1, Queued: 1})
			})
			awaitStats(t, w, ccall.WorkersStats{Threads: 2, Running: 2})
			g.Open.Store(1)
			must(t, errors.Join(<-results[0], <-results[1], w.Close()))
		})
	})
}

func TestOutOfAddressSpace(t *testing.T) {
	inLimitedChild(t, func() {
		noLeaks(t, func() {
			withRoom(t, 0, func() {
				if _, err := ccall.NewQueue(huge); err == nil || !strings.Contains(err.Error(), "out of memory") {
					t.Errorf("NewQueue gave %v", err)
				}
			})
		})
	})
}

func TestLeafTakesLittleOfALimitedAddressSpace(t *testing.T) {
	if !ccall.Direct {
		t.Skip("Leaf has no stacks in this build")
	}
	inLimitedChild(t, func() {
		stacks := 0
		withLimit(t, syscall.RLIMIT_AS, 8<<30, func() {
			for p := range 64 { // These Ps do not exist.
				if cstack.Provide(100+p, func(*cstack.Stack) {}) {
					stacks++
				}
			}
		})
		if stacks != 32 {
			t.Errorf("%d stacks, want 32 of 8 MiB: a 32nd of the limit", stacks)
		}
		// None is left for this P, so Leaf must use cgo.
		for range 2 {
			a := cfixture.AddArgs{A: 1, B: 2}
			if ccall.Leaf(cfixture.Add, &a); a.Sum != 3 || cstack.Of(0) != nil || cstack.Of(1) != nil {
				t.Errorf("Leaf gave %d, or took one more stack", a.Sum)
			}
		}
	})
}

func TestCloseFreesTheBuffer(t *testing.T) {
	if !cfixture.Glibc || ccall.Sanitized {
		t.Skip("it takes glibc's malloc to say what is allocated")
	}
	const size = 8 << 20 // All else that C allocates here is some kilobytes.
	inChild(t, func() {
		noLeaks(t, func() {
			q := newQueue(t, size)
			cfixture.Push(q, []byte("unread"))
			open := cfixture.Allocated()
			must(t, q.Close())
			if closed := cfixture.Allocated(); open < size || closed >= size {
				t.Errorf("malloc had given out %d bytes before Close, and %d after", open, closed)
			}
		})
	})
}

func TestWaitingCallersHoldNoThreads(t *testing.T) {
	callers := 100_000
	if testing.Short() || rt.Race {
		callers = 3000
	}
	t.Log(inChild(t, func() {
		runtime.GOMAXPROCS(2)
		before := count(t, "/proc/self/task")
		w, g := newWorkers(t, ccall.WorkersConfig{Max: 16}), newGate(t)
		var wg sync.WaitGroup
		for range callers {
			wg.Go(func() {
				if err := ccall.Offload(t.Context(), w, cfixture.Wait, g); err != nil {
					t.Error(err)
				}
			})
		}
		awaitStats(t, w, ccall.WorkersStats{Threads: 16, Running: 16, Queued: callers - 16})
		g.Open.Store(1)
		wg.Wait()
		// Neither kind of thread has had time to exit, so this is the peak.
		peak := count(t, "/proc/self/task")
		fmt.Printf("%d callers: from %d threads to %d\n", callers, before, peak)
		if peak > before+16+callers/20 || int(g.Left.Load()) != callers {
			t.Errorf("too many threads, or too few calls: %d", g.Left.Load())
		}
	}))
}

func TestWorkersDoNotInheritFromCallers(t *testing.T) {
	inChild(t, func() {
		runtime.LockOSThread()
		must(t, unix.Prctl(unix.PR_SET_TIMERSLACK, math.MaxInt16, 0, 0, 0))
		for least := range 2 {
			h := callback(t, func() {
				if slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0); slack == math.MaxInt16 || err != nil {
					t.Errorf("with Min %d, the worker has timer slack %d: %v", least, slack, err)
				}
			})
			must(t, ccall.Offload(patient(t), newWorkers(t, ccall.WorkersConfig{Min: least}), cfixture.CallGo, &h))
		}
	})
}
