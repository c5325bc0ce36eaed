package mainthread

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
	"github.com/treadle/treadle/internal/thread"
)

const programEnv = "TREADLE_TEST_PROGRAM"

// The runtime holds a thread lock of its own here, as it does in a C callback.
func init() {
	thread.WarnAfter = time.Hour // On a slow machine, a hint could break into the output.
	switch os.Getenv(programEnv) {
	case "Init in an init function":
		Init(func() { Go(runtime.LockOSThread); Go(runtime.Goexit); Call(say("served")) })
	case "stray unlocks":
		for range 100 {
			runtime.UnlockOSThread()
		}
	}
}

func TestMain(m *testing.M) {
	if name := os.Getenv(programEnv); name == "panic" {
		Init(func() { panic(slowError{}) })
		os.Exit(0)
	} else if name == "Goexit" {
		Go(runtime.Goexit)
		Thread().Poll()
	} else if name != "" {
		programs[name].main()
		os.Exit(0)
	}
	var code int
	Init(func() { code = m.Run() })
	os.Exit(testutil.NoLeaks(code))
}

func nothing() {}

func say(what any) func() { return func() { fmt.Print(what, "; ") } }

func sayPanic(f func()) { say(testutil.Recovered(f))() }

func sayLocked() {
	say(strings.Contains(string(debug.Stack()), "locked to thread") && sys.IsMainThread())()
}

// warnings shortens the wait for a hint, and delivers the hints.
func warnings() <-chan string {
	thread.WarnAfter = time.Millisecond
	warned := make(chan string, 2)
	log.SetOutput(writer(func(b []byte) { warned <- string(b) }))
	return warned
}

// inBackground runs f on a new goroutine, and returns a context that ends with it.
func inBackground(f func()) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { defer cancel(); f() }()
	return ctx
}

func endless() { time.Sleep(time.Millisecond); Go(endless) }

// programs are whole main functions, and what they must print, in order.
var programs = map[string]struct {
	main func()
	want []string
}{
	"calls before Init wait for it": {func() {
		warned := warnings()
		Go(say("post"))
		var early sync.WaitGroup
		early.Go(func() { Call(say("call")) })
		say(<-warned)()
		for Thread().Stats().Queued < 2 {
			runtime.Gosched()
		}
		Init(early.Wait)
	}, []string{"TestMain", "post; call; "}},

	"a wait after a failed Init is not silent": {func() {
		warned := warnings()
		say(InitConfig(treadle.Config{Init: func() error { return io.EOF }}, nothing))()
		go Call(nothing)
		say(<-warned)()
	}, []string{"EOF; ", "for Init"}},

	"the main goroutine cannot wait before Init": {func() {
		sayPanic(func() { Call(say("wrong")) })
		Init(func() { Call(say("ok")) })
	}, []string{"before it has called Init", "never end; ok; "}},

	"posts run before Init returns": {func() {
		n := 0
		var chain func()
		chain = func() {
			if n++; n < 50 { // A longer chain could be cut on a slow machine.
				Go(chain)
			}
		}
		Init(func() { Go(func() { time.Sleep(10 * time.Millisecond) }); Go(chain) })
		say(n)()
	}, []string{"50; "}},

	"a slow post's follow-up runs": {func() {
		Init(func() { Go(func() { Go(func() { time.Sleep(1100 * time.Millisecond); Go(say("committed")) }) }) })
	}, []string{"committed; "}},

	"endless posts make Init fail": {func() {
		say(InitConfig(treadle.Config{Exit: say("exit")}, func() { Go(endless) }))()
		say(errors.Is(Error(), treadle.ErrClosed))()
		Init(func() { Call(say("again")) })
	}, []string{"has returned", "exit; ", "has not run", "true; again; "}},

	"a post from Exit makes detach fail": {func() {
		detach, _ := Attach(treadle.Config{Exit: func() { Go(say("wrong")) }})
		sayPanic(detach)
	}, []string{"has not run"}},

	"posts run before Loop returns": {func() {
		event := make(chan struct{}, 100)
		for _, endedFirst := range []bool{false, true} {
			n := 0
			ctx := inBackground(func() {
				for range 20 {
					Go(func() { time.Sleep(time.Millisecond); Go(func() { _ = Thread().TryGo(func() { n++ }) }) })
				}
			})
			if endedFirst {
				<-ctx.Done()
			}
			say(Thread().Loop(ctx, func() { <-event }, func() { event <- struct{}{} }))()
			say(n)()
		}
	}, []string{"context canceled; 20; context canceled; 20; "}},

	"posts run before Serve returns, past a Goexit": {func() {
		ctx, stop := context.WithCancel(context.Background())
		Go(func() { stop(); time.Sleep(2 * time.Millisecond) })
		Go(func() { Go(say("follow-up")); runtime.Goexit() })
		Go(say("post"))
		say(Serve(ctx))()
	}, []string{"post; follow-up; context canceled; "}},

	"other goroutines do not keep Serve": {func() {
		var again func()
		again = func() { <-inBackground(func() { Go(again) }).Done() }
		Go(again)
		say(Serve(inBackground(nothing)))()
	}, []string{"context canceled; "}},

	"endless posts do not keep Serve, and are reported": {func() {
		Go(endless)
		say(errors.Is(Serve(inBackground(nothing)), context.Canceled))()
	}, []string{"the last has not run", "true; "}},

	"a late post is reported at once": {func() {
		Init(nothing)
		<-inBackground(func() { Go(say("wrong")) }).Done()
	}, []string{"posted after Init's function returned"}},

	"a loop that outlasts Init's function is not silent": {func() {
		warned := warnings()
		Init(func() {
			Go(func() {
				for len(warned) == 0 {
					Thread().Poll()
					time.Sleep(time.Millisecond)
				}
			})
		})
	}, []string{"once Closed reports true"}},

	"Init runs again, and calls between fail": {func() {
		for i := range 2 {
			Init(func() { _ = Thread().Do(say(i)) })
			sayPanic(func() { Call(nothing) })
			sayPanic(func() { Go(nothing) })
			sayPanic(func() { CallV(time.Now) })
		}
	}, []string{"0; ", "has returned", "has returned", "has returned", "1; ", "has returned"}},

	"Init returns after Goexit anywhere": {func() {
		Init(func() {
			Go(runtime.LockOSThread)
			Go(runtime.Goexit)
			Call(runtime.Goexit)
			say("wrong")()
		})
		time.Sleep(time.Millisecond)
		say(sys.IsMainThread())()
	}, []string{"true; "}},

	"Config": {func() {
		Go(say("early"))
		config := treadle.Config{Init: func() error { return io.EOF }, Exit: say("exit")}
		say(InitConfig(config, say("wrong")))()
		config.Init = func() error { Call(say("init")); return nil }
		config.OnPanic = func(v any, _ []byte) { say(v)() }
		say(InitConfig(config, func() { Go(func() { panic("handled") }) }))()
		say(Error())()
	}, []string{"EOF; init; early; handled; exit; <nil>; handled; "}},

	"the end of main wakes an event loop": {func() {
		event := make(chan struct{}, 100)
		_ = InitConfig(treadle.Config{Wake: func() { event <- struct{}{} }}, func() {
			Go(func() {
				for !Thread().Closed() {
					<-event
					Thread().Poll()
				}
			})
			Call(say("polled"))
		})
		say("returned")()
	}, []string{"polled; returned; "}},

	"Init in an init function": {func() { Init(func() { Call(say("again")) }) }, []string{"served; again; "}},

	"Init keeps its caller's thread locks": {func() {
		runtime.LockOSThread()
		next, stop := iter.Pull(slices.Values([]int{1}))
		Init(nothing)
		_, resumed := next() // The runtime crashes if the count has changed.
		stop()
		say(resumed)()
	}, []string{"true; "}},

	"stray unlocks": {func() {
		sayLocked()
		Init(func() { Call(runtime.UnlockOSThread); Call(sayLocked) })
		Thread().Poll()
		for range 3 * thread.LockReserve {
			Go(runtime.UnlockOSThread)
			Thread().PollFor(time.Hour)
		}
		sayLocked()
		for range 2 * thread.LockReserve {
			CallV(func() bool { runtime.UnlockOSThread(); return true })
		}
		sayLocked()
	}, []string{"true; true; true; true; "}},

	"goroutines left behind wait for the next Init": {func() {
		warned := warnings()
		Init(nothing)
		<-inBackground(func() { Go(say("post")) }).Done()
		<-warned
		late := inBackground(func() { Call(say("call")); say(CallV(func() int { return 7 }))() })
		say(strings.Contains(<-warned, "after Init's function returned"))()
		Init(func() { <-late.Done() })
	}, []string{"true; post; call; 7; "}},

	"a late call cannot hang Close": {func() {
		other, _ := treadle.Start(treadle.Config{})
		Init(nothing)
		var refused any
		_ = other.Go(func() { refused = testutil.Recovered(func() { Call(say("wrong")) }) })
		err := other.Close()
		if err == nil {
			err, _ = refused.(error)
		}
		say(errors.Is(err, treadle.ErrDeadlock))()
	}, []string{"true; "}},

	"Init under Init": {func() {
		Init(func() {
			Init(func() { Go(say("from a goroutine")) })
			Call(func() { Init(func() { Call(sayLocked); Go(say("from a call")) }); say("returned")() })
			Init(runtime.Goexit)
			say(InitConfig(treadle.Config{Init: func() error { sayLocked(); return nil }, Exit: say("exit")}, say("main")))()
			say(InitConfig(treadle.Config{Init: func() error { return io.EOF }}, say("wrong")))()
			say(InitConfig(treadle.Config{Wake: nothing}, say("wrong")))()
			Call(say("outer"))
		})
	}, []string{"from a goroutine; true; from a call; returned; true; main; exit; <nil>; EOF; ", "already has a Config", "outer; "}},

	"a panic in a post is printed, whatever the log's level": {func() {
		slog.SetDefault(slog.New(slog.DiscardHandler))
		Init(func() { Go(func() { panic("no such texture") }) })
	}, []string{"no such texture", "mainthread_test.go"}},

	"Serve": {func() {
		for range 2 {
			say(Serve(inBackground(func() {
				Go(runtime.Goexit)
				Go(func() { panic(io.EOF) })
				Call(nothing)
				Init(func() { Call(sayLocked) })
			})))()
			say(Error())()
			Call(say("inline"))
			Init(func() { Call(say("Init")) })
		}
	}, []string{"true; context canceled; EOF; inline; Init; ", "true; context canceled; EOF; inline; Init; "}},

	"a wait after Serve is not silent": {func() {
		warned := warnings()
		_ = Serve(inBackground(func() { Call(nothing) }))
		go Call(nothing)
		say(strings.Contains(<-warned, "keep serving"))()
	}, []string{"true; "}},

	"the program's own loop": {func() {
		for ctx := inBackground(func() { Call(sayLocked) }); ctx.Err() == nil; time.Sleep(time.Millisecond) {
			Thread().Poll()
		}
		event := make(chan struct{}, 100)
		say(Thread().Loop(inBackground(func() { Call(say("loop")) }), func() { <-event }, func() { event <- struct{}{} }))()
		AssertCurrent()
	}, []string{"true; loop; context canceled; "}},

	"Attach": {func() {
		Go(say("early"))
		_, err := Attach(treadle.Config{Init: func() error { return io.EOF }, Exit: say("wrong")})
		say(err)()
		event := make(chan struct{}, 100)
		detach, _ := Attach(treadle.Config{Wake: func() { event <- struct{}{} }, Exit: say("exit")})
		<-event
		Thread().Poll()
		_, err = Attach(treadle.Config{})
		say(err)()
		Init(func() { Call(func() { sayPanic(detach) }) })
		Go(say("last"))
		detach()
		detach()
		say(Thread().Closed())()
	}, []string{"EOF; early; ", "already has a Config", "let that return first; last; exit; true; "}},

	"detach runs what a loop around Poll has left": {func() {
		detach, _ := Attach(treadle.Config{})
		defer detach()
		Thread().Poll()
		<-inBackground(func() { Go(func() { Go(say("follow-up")) }) }).Done()
	}, []string{"follow-up; "}},

	"Init off the main thread": {func() {
		var wg sync.WaitGroup
		wg.Go(func() { sayPanic(func() { Init(nothing) }) })
		wg.Wait()
	}, []string{"call it directly from func main"}},
}

type writer func([]byte)

func (w writer) Write(b []byte) (int, error) { w(b); return len(b), nil }

func TestPrograms(t *testing.T) {
	for name, p := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out, code := testutil.InChild(t, nil, programEnv+"="+name)
			rest, found := out, true
			for i := 0; i < len(p.want) && found; i++ {
				_, rest, found = strings.Cut(rest, p.want[i])
			}
			if code != 0 || !found || strings.Contains(out, "wrong") {
				t.Errorf("exit code %d; want %q in:\n%s", code, p.want, out)
			}
		})
	}
}

// The value is slow to print, which gives main time to return if it can.
type slowError struct{}

func (slowError) Error() string { time.Sleep(50 * time.Millisecond); return "slow" }

func TestPanicInMainIsNoSuccess(t *testing.T) {
	if out, code := testutil.InChild(t, nil, programEnv+"=panic"); code != 2 || !strings.Contains(out, "panic: slow") {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestGoexitInTheProgramsOwnLoopIsNoHang(t *testing.T) {
	if out, code := testutil.InChild(t, nil, programEnv+"=Goexit"); code != 2 || !strings.Contains(out, "ends the program's own loop") {
		t.Errorf("exit code %d, output:\n%s", code, out)
	}
}

func TestCallsRunOnTheMainThread(t *testing.T) {
	var posted, called bool
	Go(func() { posted = sys.IsMainThread() })
	Call(func() { called = CallV(sys.IsMainThread) && Thread().IsCurrent() })
	if !posted || !called || !CallV(sys.IsMainThread) || Thread().IsCurrent() {
		t.Error("a call ran elsewhere, or IsCurrent is wrong")
	}
}

func TestInBubble(t *testing.T) {
	for range 2 {
		synctest.Test(t, TestCallsRunOnTheMainThread)
	}
}

func TestPanics(t *testing.T) {
	if v := testutil.Recovered(func() { CallV(func() int { panic(io.EOF) }) }); v != io.EOF { //nolint:errorlint // The very value.
		t.Errorf("recovered %v", v)
	}
	var logged strings.Builder
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	os.Stderr = nil // Writes to it fail, which keeps the test's output short.
	Go(func() { panic(io.EOF) })
	for i := range 2 * maxErrors {
		Go(func() { panic(i) })
	}
	Call(nothing)
	if n := strings.Count(logged.String(), "panic in a posted function"); n != 2*maxErrors+1 || !errors.Is(Error(), io.EOF) {
		t.Errorf("logged %d panics, or lost the first", n)
	}
	for i := range maxErrors - 1 {
		if err := Error(); fmt.Sprint(err) != fmt.Sprint(i) {
			t.Fatalf("Error() = %v, want %d", err, i)
		}
	}
	if err := Error(); err != nil {
		t.Errorf("Error() = %v, want nil", err)
	}
}

func TestMisuse(t *testing.T) {
	for _, c := range []struct {
		f    func()
		want string
	}{
		{func() { Call(nil) }, "nil"},
		{func() { Go(nil) }, "nil"},
		{func() { CallV[int](nil) }, "nil"},
		{func() { Init(nil) }, "nil"},
		{func() { _ = Serve(t.Context()) }, "Serve is not on the main thread"},
		{func() { _, _ = Attach(treadle.Config{}) }, "Attach is not on the main thread"},
		{Thread().Poll, "Poll called outside"},
		{AssertCurrent, "must run on the main thread"},
		{func() { panic(Thread().Close()) }, "not by Close"},
	} {
		if got := fmt.Sprint(testutil.Recovered(c.f)); !strings.Contains(got, c.want) || got == "<nil>" {
			t.Errorf("got %q, want a panic with %q", got, c.want)
		}
	}
}

func TestNoAllocation(t *testing.T) {
	pair := func() [2]int { return [2]int{1, 2} }
	// The count is the whole process's, so the runtime can add to one measurement.
	testutil.Eventually(t, "calls not to allocate", func() bool {
		return testing.AllocsPerRun(200, func() { Go(nothing); Call(nothing); CallV(pair) }) == 0
	})
}
