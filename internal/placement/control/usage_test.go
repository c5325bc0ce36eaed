package control

import (
	"runtime"
	"sync"
	"testing"
	"time"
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
	var (
		mu      sync.Mutex
		waiters sync.WaitGroup
	)
	mu.Lock()
	for range 200 { // The runtime times one wait in eight.
		waiters.Go(func() { mu.Lock(); defer mu.Unlock() })
	}
	time.Sleep(50 * time.Millisecond)
	mu.Unlock()
	waiters.Wait()
	if d := read().Since(before).LockWait; d <= 0 {
		t.Errorf("200 goroutines waited %v in all", d)
	}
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
