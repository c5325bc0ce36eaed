package treadle_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

//go:noinline
func faultySpot() { panic("boom") }

func TestPanicReachesTheCaller(t *testing.T) {
	a, b := start(t, treadle.Config{}), start(t, treadle.Config{})
	id := threadID(t, a)
	for _, value := range []any{"text", io.EOF, new(int), point{1, 2, 3}} {
		raise := func() { panic(value) }
		for name, call := range map[string]func(){
			"Do":     func() { _ = a.Do(raise) },
			"Call":   func() { _, _ = treadle.Call(a, func(v any) int { panic(v) }, value) },
			"nested": func() { _ = a.Do(func() { _ = a.Do(raise) }) },
			"relay":  func() { _ = b.Do(func() { _ = a.Do(raise) }) },
			"Goexit": func() { _ = a.Do(func() { defer raise(); runtime.Goexit() }) },
		} {
			if got := testutil.Recovered(call); got != value {
				t.Errorf("%s: recovered %v, want %v", name, got, value)
			}
		}
	}
	if _, isNil := testutil.Recovered(func() { _ = a.Do(func() { panic(nil) }) }).(*runtime.PanicNilError); !isNil {
		t.Error("panic(nil) was lost")
	}
	if threadID(t, a) != id {
		t.Error("the thread changed")
	}
}

func TestPanicNilWithOldSemantics(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		th, returned := start(t, treadle.Config{}), false
		testutil.Recovered(func() {
			_ = th.Do(func() { panic(nil) })
			returned = true
		})
		if returned || th.Do(nothing) != nil {
			t.Error("the panic was lost, or the thread")
		}
		handled := 0
		th = start(t, treadle.Config{OnPanic: func(any, []byte) { handled++ }})
		if ok(t, errors.Join(th.Go(func() { panic(nil) }), th.Do(nothing))); handled != 1 {
			t.Errorf("OnPanic ran %d times for a post", handled)
		}
	}, "GODEBUG=panicnil=1")
	if code != 0 {
		t.Error(out)
	}
}

func TestCrashShowsTheFaultingStack(t *testing.T) {
	for name, crash := range map[string]func(a, b *treadle.Thread){
		"Do":    func(a, _ *treadle.Thread) { _ = a.Do(faultySpot) },
		"relay": func(a, b *treadle.Thread) { _ = b.Do(func() { _ = a.Do(faultySpot) }) },
		"Go":    func(a, _ *treadle.Thread) { _ = a.Go(faultySpot); _ = a.Do(nothing) },
		"GoUnderPoll": func(a, _ *treadle.Thread) {
			_ = a.Do(func() { _ = a.Go(faultySpot); testutil.Recovered(a.Poll) })
		},
		"Exit": func(_, _ *treadle.Thread) {
			th, _ := treadle.Start(treadle.Config{Exit: faultySpot})
			_ = th.Close()
		},
		"Wake": func(_, _ *treadle.Thread) {
			th, _ := treadle.Start(treadle.Config{Wake: faultySpot})
			testutil.Recovered(func() { _ = th.Do(nothing) })
			_ = th.Close()
		},
		"OnPanic": func(_, _ *treadle.Thread) {
			th, _ := treadle.Start(treadle.Config{OnPanic: func(any, []byte) { faultySpot() }})
			_ = th.Go(func() { panic(1) })
			_ = th.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, code := testutil.InChild(t, func() {
				a, _ := treadle.Start(treadle.Config{})
				b, _ := treadle.Start(treadle.Config{})
				crash(a, b)
			})
			if code != 2 || !strings.Contains(out, "panic: boom") || !strings.Contains(out, "faultySpot") {
				t.Errorf("exit code %d, output:\n%s", code, out)
			}
		})
	}
}

func TestAssertCurrent(t *testing.T) {
	render, audio := start(t, treadle.Config{Name: "render"}), start(t, treadle.Config{Name: "audio"})
	ok(t, render.Do(render.AssertCurrent))
	for where, f := range map[string]func(){
		"another thread":     func() { entryPoint(render) },
		`the thread "audio"`: func() { _ = audio.Do(func() { entryPoint(render) }) },
	} {
		got := fmt.Sprint(testutil.Recovered(f))
		if !strings.Contains(got, `must run on the thread "render", but is on `+where) || !strings.Contains(got, ".entryPoint(") {
			t.Errorf("on %s, got: %s", where, got)
		}
	}
}

func entryPoint(th *treadle.Thread) { th.AssertCurrent() }

func TestOnPanic(t *testing.T) {
	var (
		value any
		stack []byte
	)
	th := start(t, treadle.Config{OnPanic: func(v any, s []byte) { value, stack = v, s; runtime.Goexit() }})
	ok(t, errors.Join(th.Go(faultySpot), th.Do(nothing)))
	if value != "boom" || !bytes.Contains(stack, []byte("faultySpot")) {
		t.Errorf("OnPanic got %v and:\n%s", value, stack)
	}
}

func TestGoexitEndsTheCallerOnly(t *testing.T) {
	th := start(t, treadle.Config{Exit: runtime.Goexit})
	id := threadID(t, th)
	depth := func() (n int) {
		ok(t, th.Do(func() { n = runtime.Callers(0, make([]uintptr, 1000)) }))
		return n
	}
	before := depth()
	for range scaled(200) {
		ok(t, th.Go(runtime.Goexit))
		if !exits(func() { _ = th.Do(runtime.Goexit) }) || !exits(func() { _ = th.Do(func() { _ = th.Do(runtime.Goexit) }) }) {
			t.Fatal("the caller went on")
		}
	}
	if after := depth(); threadID(t, th) != id || rt.CanPin && after != before {
		t.Errorf("the thread changed, or its stack grew from %d to %d frames", before, after)
	}
}

func TestCallsMayLockAndUnlock(t *testing.T) {
	times := func(n int, f func()) func() {
		return func() {
			for range n {
				f()
			}
			time.Sleep(time.Microsecond) // A chance to change threads.
		}
	}
	for name, c := range map[string]struct {
		calls int
		f     func()
	}{
		"unlock once a call":  {scaled(20_000), runtime.UnlockOSThread},
		"unlock many at once": {1, times(4000, runtime.UnlockOSThread)},
		"lock":                {10, times(10_000, runtime.LockOSThread)},
	} {
		t.Run(name, func(t *testing.T) {
			th := start(t, treadle.Config{})
			id := threadID(t, th)
			for range c.calls {
				ok(t, th.Go(c.f))
			}
			ok(t, errors.Join(th.Go(times(0, nil)), th.Go(runtime.Goexit)))
			if threadID(t, th) != id {
				t.Error("the thread changed")
			}
			ok(t, th.Close())
			checkGone(t, id)
		})
	}
}

// A call that spends every lock, but is not moved, must not leave the next without.
func TestEachCallBeginsLocked(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		th, _ := treadle.Start(treadle.Config{OnPanic: func(any, []byte) {}})
		unlockAll := func() {
			for range 5000 {
				runtime.UnlockOSThread()
			}
		}
		// Should a preemption move the goroutine, that call panics and the rest are refused.
		for range 10 {
			testutil.Recovered(func() { _ = th.Do(unlockAll) })
			_ = th.Do(func() {
				if runtime.UnlockOSThread(); !bytes.Contains(debug.Stack(), []byte("locked to thread")) {
					t.Error("a call that unlocks once is not locked")
				}
			})
		}
		if !t.Failed() {
			os.Exit(3)
		}
	})
	if code != 3 {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestStrayUnlocksWhilePreempted(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	preempter := async(func() error {
		for stats := new(runtime.MemStats); ctx.Err() == nil; time.Sleep(20 * time.Microsecond) {
			runtime.ReadMemStats(stats)
		}
		return nil
	})
	defer func() { stop(); is(t, <-preempter, nil) }()
	th := start(t, treadle.Config{})
	id := threadID(t, th)
	for range scaled(500_000) {
		ok(t, th.Go(runtime.UnlockOSThread))
	}
	if threadID(t, th) != id {
		t.Error("the thread changed")
	}
}

func TestKeepOSThread(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		exited := false
		th, _ := treadle.Start(treadle.Config{KeepOSThread: true, Exit: func() { exited = true }})
		id := threadID(t, th)
		ok(t, errors.Join(th.Go(runtime.Goexit), th.Close(), th.Close()))
		is(t, th.Do(nothing), treadle.ErrClosed)
		for range 20 { // These would take the thread, and end it, if it were free.
			other := start(t, treadle.Config{})
			if threadID(t, other) == id {
				t.Error("the kept thread was used again")
			}
			ok(t, other.Close())
		}
		if _, err := os.Stat(fmt.Sprint("/proc/self/task/", id)); !exited || err != nil && runtime.GOOS == "linux" {
			t.Errorf("Exit ran: %v; the thread: %v", exited, err)
		}
		if !t.Failed() {
			os.Exit(3) // Past the leak gate.
		}
	})
	if code != 3 {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func leaveThread() {
	id := sys.ThreadID()
	for range 100_000 {
		runtime.UnlockOSThread()
	}
	// It ends locked to the new thread, so that it cannot move back.
	for runtime.LockOSThread(); sys.ThreadID() == id; runtime.LockOSThread() {
		runtime.UnlockOSThread()
		go func() { runtime.LockOSThread(); time.Sleep(time.Millisecond) }()
		runtime.Gosched()
	}
}

func TestLoopNeverWaitsOnAnotherThread(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		th, _ := treadle.Start(treadle.Config{})
		_ = th.Do(func() {
			_ = th.Go(leaveThread)
			_ = th.Loop(t.Context(), func() { os.Exit(3) }, nothing)
		})
	})
	if code != 2 || !strings.Contains(out, "UnlockOSThread") {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestLostThreadRefusesCalls(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		th, _ := treadle.Start(treadle.Config{})
		if v := testutil.Recovered(func() { _ = th.Do(leaveThread) }); !strings.Contains(fmt.Sprint(v), "UnlockOSThread") {
			t.Errorf("the caller recovered %v, want the cause", v)
		}
		testutil.Eventually(t, "the thread to close", th.Closed)
		is(t, th.Do(nothing), treadle.ErrClosed)
		if err := th.Close(); err == nil || !strings.Contains(err.Error(), "UnlockOSThread") {
			t.Errorf("Close() = %v, want the cause", err)
		}
		if !t.Failed() {
			os.Exit(3) // Past the leak gate: the lost thread's goroutines cannot end.
		}
	})
	if code != 3 {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestInlineCallsMayUnlock(t *testing.T) {
	unlock := func() bool {
		runtime.UnlockOSThread()
		return true
	}
	frames := func(call func()) {
		for range 5000 { // more than the reserve
			call()
		}
		if !bytes.Contains(debug.Stack(), []byte("locked to thread")) {
			t.Error("the thread is not locked")
		}
	}
	th := start(t, treadle.Config{})
	ok(t, th.Do(func() { frames(func() { _ = th.Do(runtime.UnlockOSThread) }) }))
	ok(t, th.Do(func() { frames(func() { _, _ = treadle.Call(th, func(int) bool { return unlock() }, 0) }) }))

	pool, err := treadle.NewPool(treadle.PoolConfig[int]{})
	ok(t, err)
	ok(t, pool.Do(t.Context(), func(int) error {
		frames(func() { _ = pool.Do(t.Context(), func(int) error { unlock(); return nil }) })
		return nil
	}))
	ok(t, pool.Close())
}

func TestLeavingTheThreadIsNeverSilent(t *testing.T) {
	for name, f := range map[string]func(*treadle.Thread){
		"in an inline call": func(th *treadle.Thread) { _ = th.Do(leaveThread); os.Exit(4) },
		"before one":        func(th *treadle.Thread) { leaveThread(); _ = th.Do(nothing); os.Exit(4) },
	} {
		t.Run(name, func(t *testing.T) {
			if name == "before one" && rt.G() == 0 {
				t.Skip("goroutines cannot be told apart cheaply in this build")
			}
			out, code := testutil.InChild(t, func() {
				th, _ := treadle.Start(treadle.Config{})
				_ = th.Do(func() { f(th) })
			})
			if code != 2 || !strings.Contains(out, "UnlockOSThread") {
				t.Errorf("exit code %d, output:\n%s", code, out)
			}
		})
	}
}

// A collection preempts at any moment, and must never find the thread unlocked:
// not as it starts, after a Goexit, or as it ends.
func TestStaysLockedWhileCollecting(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	collector := async(func() error {
		for ctx.Err() == nil {
			runtime.GC()
		}
		return nil
	})
	defer func() { stop(); is(t, <-collector, nil) }()
	th := start(t, treadle.Config{})
	id := threadID(t, th)
	for range scaled(100) {
		var first uint64
		brief := start(t, treadle.Config{Init: func() error { first = sys.ThreadID(); return nil }})
		if threadID(t, brief) != first {
			t.Fatal("Init ran on another thread")
		}
		ok(t, brief.Close())
	}
	for range scaled(1000) {
		ok(t, th.Go(runtime.Goexit))
	}
	if threadID(t, th) != id {
		t.Error("the thread changed")
	}
}
