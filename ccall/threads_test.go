//go:build cgo

package ccall_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

// The runtime starts a thread whenever the idle ones have yet to fall asleep, so no count
// of threads is exact. Each limit here lies halfway between the right and the wrong outcome.

// burst has n plain cgo calls block at once.
func burst(t *testing.T, n int) {
	g := newGate(t)
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() { cfixture.WaitByCgo(g) })
	}
	testutil.Eventually(t, "the calls to block", func() bool { return int(g.Entered.Load()) == n })
	g.Open.Store(1)
	wg.Wait()
}

func TestPrewarm(t *testing.T) {
	inChild(t, func() {
		runtime.GOMAXPROCS(2)
		must(t, ccall.Prewarm(120))
		warm := ccall.ThreadCount()
		burst(t, 60)
		if now := ccall.ThreadCount(); warm < 120 || now > warm+30 {
			t.Errorf("%d threads after Prewarm(120), and %d after 60 blocking calls", warm, now)
		}
		if ccall.Prewarm(-1) == nil || ccall.Prewarm(20000) == nil {
			t.Error("a bad count was accepted")
		}
	})
}

func TestTrim(t *testing.T) {
	inChild(t, func() {
		runtime.GOMAXPROCS(2)
		runtime.LockOSThread()
		mine := cfixture.Thread()
		before := ccall.ThreadCount()
		for range 3 {
			burst(t, 100)
			if ended := ccall.Trim(); ended < 50 {
				t.Errorf("Trim ended %d threads after a burst of 100", ended)
			}
			testutil.Eventually(t, "the threads to end", func() bool { return ccall.ThreadCount() <= before+50 })
		}
		if cfixture.Thread() != mine {
			t.Error("a locked goroutine lost its thread")
		}
	})
}

func TestReceiversHoldNoThreads(t *testing.T) {
	inChild(t, func() {
		runtime.GOMAXPROCS(2)
		before := ccall.ThreadCount()
		var (
			wg     sync.WaitGroup
			queues [60]*ccall.Queue
		)
		for i := range queues {
			queues[i] = newQueue(t, 64)
			wg.Go(func() {
				if _, err := receiveAll(patient(t), queues[i]); !errors.Is(err, ccall.ErrClosed) {
					t.Error(err)
				}
			})
			testutil.Eventually(t, "the receiver to sleep", queues[i].Asleep)
		}
		if now := ccall.ThreadCount(); now > before+len(queues)/2 {
			t.Errorf("threads went from %d to %d", before, now)
		}
		for _, q := range queues {
			must(t, q.Close())
		}
		wg.Wait()
	})
}

func TestConcurrentPrewarmsDoNotAddUp(t *testing.T) {
	inChild(t, func() {
		runtime.GOMAXPROCS(2)
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() { must(t, ccall.Prewarm(40)) })
		}
		wg.Wait()
		if n := ccall.ThreadCount(); n > 80 {
			t.Errorf("%d threads after Prewarm(40)", n)
		}
	})
}
