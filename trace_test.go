package treadle_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/test/testutil"
)

// ownLabels returns the caller's labels, as a profile shows them.
func ownLabels() string {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1)
	for record := range strings.SplitSeq(profile.String(), "\n\n") {
		if _, labels, found := strings.Cut(record, "# labels: "); found && strings.Contains(record, ".ownLabels+") {
			return labels[:strings.IndexByte(labels, '\n')]
		}
	}
	return ""
}

func as(who string, f func()) {
	pprof.Do(context.Background(), pprof.Labels("who", who), func(context.Context) { f() })
}

func TestProfileLabels(t *testing.T) {
	for _, trace := range []bool{false, true} {
		var th *treadle.Thread
		var called, typed, posted, last string
		as("starter", func() { th = start(t, treadle.Config{Trace: trace, Exit: func() { last = ownLabels() }}) })
		as("sender", func() {
			ok(t, errors.Join(th.Go(func() { posted = ownLabels() }), th.Do(func() { called = ownLabels() })))
			typed, _ = treadle.Call(th, func(int) string { return ownLabels() }, 0)
			testutil.Recovered(func() { _ = th.Do(faultySpot) })
		})
		ok(t, th.Close())
		want := `{"who":"starter"}`
		if last != want {
			t.Errorf("Trace %v: the thread was left with %s", trace, last)
		}
		if trace && rt.CanPin { // The purego tag has no way to read labels.
			want = `{"who":"sender"}`
		}
		if called != want || typed != want || posted != want {
			t.Errorf("Trace %v: labels %s, %s and %s, want %s", trace, called, typed, posted, want)
		}
	}
}

func postSite(th *treadle.Thread, f func()) { _ = th.Go(f) }

func TestPanicShowsWhereItWasPosted(t *testing.T) {
	var stack string
	th := start(t, treadle.Config{Trace: true, OnPanic: func(_ any, s []byte) { stack += string(s) }})
	postSite(th, runtime.Goexit)
	postSite(th, faultySpot)
	ok(t, th.Do(nothing))
	fault, site, _ := strings.Cut(stack, "posted by:")
	if !strings.Contains(fault, "faultySpot") || strings.Count(site, ".postSite(") != 1 || !strings.Contains(site, "trace_test.go:") {
		t.Errorf("OnPanic got:\n%s", stack)
	}
}

func stuckSpot(d time.Duration) { time.Sleep(d) }

type stall struct {
	waited         time.Duration
	thread, sender string
}

func watched(t *testing.T) (*treadle.Thread, chan stall) {
	stalls := make(chan stall, 100)
	return start(t, treadle.Config{StallAfter: time.Second, OnStall: func(waited time.Duration, thread, sender []byte) {
		stalls <- stall{waited, string(thread), string(sender)}
	}}), stalls
}

func TestWatchdogReportsEachStallOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, stalls := watched(t)
		for range 2 {
			ok(t, th.Go(func() { stuckSpot(time.Minute) }))
			postSite(th, func() { time.Sleep(time.Second / 2) }) // Catching up is no new stall.
			if ok(t, th.Do(nothing)); len(stalls) != 1 {
				t.Fatalf("%d reports, want 1", len(stalls))
			}
			s := <-stalls
			if s.waited < time.Second || s.waited > 3*time.Second/2 || !strings.Contains(s.sender, ".postSite(") ||
				!strings.Contains(s.thread, ".stuckSpot(") || strings.Contains(s.thread, "\n\n") {
				t.Errorf("got %+v", s)
			}
			ok(t, th.Go(runtime.Goexit)) // Another goroutine then serves the thread.
		}
	})
}

func TestWatchdogReportsTheNextStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, stalls := watched(t)
		for range 3 {
			ok(t, th.Go(func() { stuckSpot(2 * time.Second) }))
		}
		if ok(t, th.Do(nothing)); len(stalls) != 3 {
			t.Errorf("%d reports, want 3", len(stalls))
		}
	})
}

func TestWatchdogIgnoresWhatDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, stalls := watched(t)
		for range 20 {
			ok(t, errors.Join(th.Go(func() { stuckSpot(900 * time.Millisecond) }), th.Do(nothing)))
		}
		ok(t, th.Do(func() { stuckSpot(time.Minute) }))
		ok(t, th.Go(func() { stuckSpot(900 * time.Millisecond) }))
		impatientSite(t, th)
		time.Sleep(time.Minute)
		if ok(t, th.Close()); len(stalls) != 0 {
			t.Errorf("reported %+v", <-stalls)
		}
	})
}

func impatientSite(t *testing.T, th *treadle.Thread) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	is(t, th.DoContext(ctx, nothing), context.DeadlineExceeded)
}

func TestWatchdogReportsWhoeverIsKeptWaiting(t *testing.T) {
	for sender, wait := range map[string]func(*testing.T, *treadle.Thread){
		".impatientSite(": func(t *testing.T, th *treadle.Thread) {
			for range 40 {
				impatientSite(t, th)
			}
		},
		"Close": func(t *testing.T, th *treadle.Thread) { ok(t, th.Close()) },
	} {
		synctest.Test(t, func(t *testing.T) {
			th, stalls := watched(t)
			ok(t, th.Go(func() { stuckSpot(time.Minute) }))
			time.Sleep(10 * time.Second)
			if wait(t, th); len(stalls) != 1 {
				t.Fatalf("%s: %d reports, want 1", sender, len(stalls))
			}
			if s := <-stalls; s.waited < time.Second || !strings.Contains(s.sender, sender) || !strings.Contains(s.thread, ".stuckSpot(") {
				t.Errorf("got %+v", s)
			}
		})
	}
}

// These goroutines are too many to stop at once, so the stack comes in a later report.
func TestWatchdogAmongManyGoroutines(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		stalls := make(chan string, 100)
		th := start(t, treadle.Config{StallAfter: time.Millisecond, OnStall: func(_ time.Duration, thread, _ []byte) { stalls <- string(thread) }})
		running, gate := make(chan struct{}), make(chan struct{})
		defer close(gate)
		postSite(th, func() { close(running); stuckOn(gate) })
		<-running
		for range 2100 { // Any sooner, and a slow start could spend the budget for dumps.
			go func() { <-gate }()
		}
		ok(t, th.Go(nothing))
		for report := ""; !strings.Contains(report, ".stuckOn("); {
			if report = <-stalls; !strings.Contains(report, "goroutine") {
				t.Fatalf("got the report:\n%s", report)
			}
		}
	})
	if code != 0 {
		t.Error(out)
	}
}

func stuckOn(gate chan struct{}) { <-gate }

func TestWatchdogReportsLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		th, stalls := watched(t)
		for range 500 {
			ok(t, th.Go(func() { stuckSpot(10 * time.Millisecond) }))
		}
		if ok(t, th.Close()); len(stalls) < 3 || len(stalls) > 5 {
			t.Errorf("%d reports in five seconds", len(stalls))
		}
	})
}

func TestWatchdogPrints(t *testing.T) {
	out, _ := testutil.InChild(t, func() {
		synctest.Test(t, func(t *testing.T) {
			th := start(t, treadle.Config{Name: "render", StallAfter: time.Second})
			postSite(th, func() { stuckSpot(time.Minute) })
			postSite(th, nothing)
		})
	})
	for _, want := range []string{`for the thread "render"`, ".stuckSpot(", ".postSite("} {
		if !strings.Contains(out, want) {
			t.Errorf("want %s in:\n%s", want, out)
		}
	}
}

func TestWatchdogConfig(t *testing.T) {
	for _, config := range []treadle.Config{{StallAfter: -1}, {OnStall: func(time.Duration, []byte, []byte) {}}} {
		if _, err := treadle.Start(config); err == nil || !strings.Contains(err.Error(), "StallAfter") {
			t.Errorf("Start returned %v", err)
		}
	}
}
