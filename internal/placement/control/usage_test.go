package control

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/test/testutil"
)

func TestUsageCountsSwitches(t *testing.T) {
	const rounds = 20_000
	read := newUsageReader()
	before := read()
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			for range rounds {
				runtime.Gosched()
			}
		})
	}
	both.Wait()
	if n := read().Since(before).Switches; n < 2*rounds*3/4 || n > 2*rounds*3/2 {
		t.Errorf("counted %d switches of %d", n, 2*rounds)
	}
}

func TestUsageCountsWaitsForAMutex(t *testing.T) {
	read := newUsageReader()
	before := read()
	testutil.Eventually(t, "a wait to be counted", func() bool {
		var (
			mu      sync.Mutex
			blocked sync.WaitGroup
		)
		mu.Lock()
		for range 200 { // The runtime times one wait in eight.
			blocked.Go(func() { mu.Lock(); defer mu.Unlock() })
		}
		time.Sleep(20 * time.Millisecond)
		mu.Unlock()
		blocked.Wait()
		return read().Since(before).LockWait > 0
	})
}

func TestUsageCountsStalls(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	read := newUsageReader()
	before := read()
	var all sync.WaitGroup
	for range 400 { // They queue for 20 ms, and the runtime times one wait in eight.
		all.Go(func() { spin(50 * time.Microsecond) })
	}
	all.Wait()
	if u := read().Since(before); u.Stalled < 2*time.Millisecond || u.Threads < 2 {
		t.Errorf("got %+v", u)
	}
}

func spin(d time.Duration) {
	for began := time.Now(); time.Since(began) < d; {
	}
}
