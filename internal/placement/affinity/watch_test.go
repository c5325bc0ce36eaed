package affinity

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

// taskset does what "taskset -a" does.
func taskset(t *testing.T, s cpuset.Set) {
	tasks, err := sys.Tasks()
	must(t, err)
	for _, task := range tasks {
		_ = sys.SetTaskMask(task, []byte(s)) // Some may have gone.
	}
}

// pinnedWorker returns a worker, and what ends its pin.
func pinnedWorker(t *testing.T, s cpuset.Set) (w *worker, unpin func()) {
	var (
		undo func() error
		err  error
	)
	w = newWorker(t)
	w.do(func() { undo, err = PinThread(s) })
	must(t, err)
	unpin = func() {
		w.do(func() { err = undo() })
		must(t, err)
	}
	t.Cleanup(unpin)
	return w, unpin
}

func TestLostPinIsRestoredOrReported(t *testing.T) {
	all, a, b := twoCPUs(t)
	w, unpin := pinnedWorker(t, b)
	reset := func(s cpuset.Set) []error {
		state.Mu.Lock() // or the timer's check could come first
		defer state.Mu.Unlock()
		taskset(t, s)
		return restorePins()
	}
	for i, c := range []struct {
		reset, want cpuset.Set
		reports     int
	}{{all, b, 0}, {a, a, 1}, {a, a, 0}, {all, b, 0}, {a, a, 1}} {
		if lost := reset(c.reset); len(lost) != c.reports || len(lost) > 0 && !strings.Contains(lost[0].Error(), "pinned to CPUs "+b.String()) {
			t.Errorf("change %d reported %v", i, lost)
		}
		w.expect(t, c.want)
	}
	unpin()
	w.expect(t, a) // with the others, and not where it was before the pin
	reset(all)
	w.expect(t, all)
}

func TestOnlyTheInnermostPinIsRestored(t *testing.T) {
	all, a, b := twoCPUs(t)
	w, _ := pinnedWorker(t, a)
	var inner func() error
	w.do(func() { inner, _ = PinThread(b) })
	for _, want := range []cpuset.Set{b, a} {
		state.Mu.Lock()
		taskset(t, all)
		restorePins()
		state.Mu.Unlock()
		w.expect(t, want)
		w.do(func() { _ = inner() })
	}
}

func TestChecksResume(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the checks to pause")
	}
	for name, resume := range map[string]func(){"Watch": Watch, "a collection": runtime.GC} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, code := testutil.InChild(t, func() {
				all, a, _ := twoCPUs(t)
				w, _ := pinnedWorker(t, a)
				testutil.Eventually(t, "the checks to pause", func() bool {
					state.Mu.Lock()
					defer state.Mu.Unlock()
					watch.cpu = time.Hour // So the process seems idle, whatever it has used.
					return watch.state.Load() == watchPaused
				})
				taskset(t, all)
				resume()
				testutil.Eventually(t, "the pin to be back", func() bool {
					mask, _ := maskOf(w.task)
					return mask == a
				})
			})
			if code != 0 {
				t.Error(out)
			}
		})
	}
}

func TestChecksResumeOnce(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		state.Mu.Lock() // for good, which keeps the timers from changing the state
		for range 1000 {
			var (
				timers atomic.Int32
				wakers sync.WaitGroup
			)
			watch.state.Store(watchPaused)
			for range 4 {
				wakers.Go(func() {
					if resumeChecks() {
						timers.Add(1)
					}
				})
			}
			if wakers.Wait(); timers.Load() != 1 {
				t.Fatalf("%d timers were started", timers.Load())
			}
		}
	})
	if code != 0 {
		t.Error(out)
	}
}

func TestPinInABubbleStartsNoTimer(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		_, a, _ := twoCPUs(t)
		synctest.Test(t, func(t *testing.T) {
			unpin, err := PinThread(a)
			must(t, err)
			if watch.state.Load() == watchOn {
				t.Error("the checks would end with the bubble")
			}
			must(t, unpin())
		})
	})
	if code != 0 {
		t.Error(out)
	}
}
