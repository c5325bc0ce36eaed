package thread

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

func TestDumpsStayWithinTheirShare(t *testing.T) {
	const run = time.Hour
	for _, n := range []int{1000, 20_000, 100_000} {
		for _, each := range []time.Duration{goroutineTime / 2, 5 * goroutineTime} {
			var (
				b            dumpBudget
				spent, pause time.Duration = 0, time.Duration(n) * each
			)
			for now := time.Duration(0); now < run; now += 50 * time.Millisecond {
				if b.take(int64(now), n, run) {
					b.settle(n, pause)
					spent += pause
				}
			}
			if spent == 0 || spent > run/dumpShare+pause {
				t.Errorf("%d goroutines at %v each: dumps took %v of %v", n, each, spent, run)
			}
		}
	}
	var b dumpBudget
	if b.take(int64(run), 100_000, time.Second) {
		t.Error("the world is stopped for as long as the thread has been stuck")
	}
}

func earnFrom(when int64) {
	dumps.mu.Lock()
	defer dumps.mu.Unlock()
	dumps.from = when
}

func TestReportWithoutAStackNamesTheRunningCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		earnFrom(rt.Nanotime() + int64(time.Hour))
		end := make(chan struct{})
		defer close(end)
		for range fewGoroutines {
			go func() { <-end }()
		}
		reports := make(chan string, 10)
		th, err := Start(Config{StallAfter: time.Second, OnStall: func(_ time.Duration, thread, _ []byte) { reports <- string(thread) }})
		if err != nil {
			t.Fatal(err)
		}
		_ = th.Go(func() { time.Sleep(time.Minute) })
		_ = th.Go(func() {})
		time.Sleep(20 * time.Second)
		earnFrom(rt.Nanotime() - int64(time.Hour))
		if _ = th.Close(); len(reports) != 2 {
			t.Fatalf("%d reports, want 2", len(reports))
		}
		if first, second := <-reports, <-reports; !strings.Contains(first, "a call that was sent by:\n") || !strings.Contains(second, "time.Sleep(") {
			t.Errorf("got the reports:\n%s\nand:\n%s", first, second)
		}
	})
}
