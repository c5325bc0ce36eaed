//go:build cgo

package ccall_test

import (
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestLeafDoesNotAllocate(t *testing.T) {
	skipIfInstrumented(t)
	data := []byte{1, 2, 3}
	allocs := testing.AllocsPerRun(100, func() {
		a, s := cfixture.AddArgs{A: 2, B: 3}, cfixture.SumArgs{Data: data}
		ccall.Leaf(cfixture.Add, &a)
		ccall.Leaf(cfixture.Sum, &s)
		if a.Sum != 5 || s.Sum != 6 {
			t.Errorf("got %d and %d", a.Sum, s.Sum)
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestLeafNil(t *testing.T) {
	ccall.Leaf[cfixture.SumArgs](cfixture.Nothing, nil)
	err, _ := testutil.Recovered(func() { _ = ccall.LeafErrno(nil, new(int)) }).(error)
	if err == nil || !strings.Contains(err.Error(), "nil Func") {
		t.Errorf("a nil Func gave %v", err)
	}
}

func TestLeafHasItsStatedStack(t *testing.T) {
	if !ccall.Direct {
		t.Skip("Leaf runs on the thread's own stack in this build")
	}
	bytes := int64(ccall.LeafStack - 4096)
	ccall.Leaf(cfixture.BigFrame, &bytes)
	if bytes != 1 {
		t.Errorf("the function did not finish: %d", bytes)
	}
}

func TestLeafFailuresAreFatalAndNamed(t *testing.T) {
	size := func(n int64) *int64 { return &n }
	callGo := func(t *testing.T) {
		h := callback(t, func() { println("survived") })
		ccall.Leaf(cfixture.CallGo, &h)
	}
	const overflow, calledBack = "overflowed its stack", "called back into Go"
	for _, c := range []struct {
		name, symbol, want string
		call               func(t *testing.T)
	}{
		{"overflow", "fx_stack", overflow, func(*testing.T) { ccall.Leaf(cfixture.Recurse, size(2*ccall.LeafStack)) }},
		{"frame just too big", "fx_big_frame", overflow, func(*testing.T) { ccall.Leaf(cfixture.BigFrame, size(ccall.LeafStack+64)) }},
		{"huge frame", "fx_big_frame", overflow, func(*testing.T) { ccall.Leaf(cfixture.BigFrame, size(60<<20)) }},
		{"fault", "fx_add", "(segmentation fault)", func(*testing.T) { ccall.Leaf[cfixture.AddArgs](cfixture.Add, nil) }},
		{"abort", "fx_abort", "raised signal 6", func(*testing.T) { _ = ccall.LeafErrno(cfixture.Abort, new(int)) }},
		{"trap", "fx_trap", "raised signal", func(*testing.T) { ccall.Leaf(cfixture.Trap, new(int)) }},
		{"overrun", "fx_overrun", "raised signal", func(*testing.T) { ccall.Leaf(cfixture.Overrun, size(4000)) }},
		{"callback", "fx_call_go", calledBack, callGo},
		{"callback after other calls", "fx_call_go", calledBack, func(t *testing.T) {
			ccall.Leaf(cfixture.Nothing, new(int))
			cfixture.AddByCgo(1)
			callGo(t)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !ccall.Direct && c.want != calledBack {
				t.Skip("the report is cgo's in this build")
			}
			out, code := testutil.InChild(t, func() {
				runtime.GOMAXPROCS(1)
				testutil.Recovered(func() { c.call(t) })
				println("survived")
			})
			if code != 2 || strings.Contains(out, "survived") {
				t.Errorf("exit code %d:\n%s", code, out)
			}
			_, report, _ := strings.Cut(out, "ccall: Leaf function ")
			report, _, _ = strings.Cut(report, "\n")
			wantText(t, report, c.want, "leaf_test.go:")
			if os.Getenv("TREADLE_TEST_SYMBOLS") != "" {
				wantText(t, report, c.symbol+" ")
			}
		})
	}
}

// What catches a leaf function's failures must leave those of other code alone.
func TestFaultsAndCallbacksOutsideLeaf(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ccall.Leaf(cfixture.Nothing, new(int))
	var p *int
	if _, ok := testutil.Recovered(func() { *p = 1 }).(runtime.Error); !ok {
		t.Error("a nil pointer did not panic")
	}
	var (
		b   ccall.Batch
		add = cfixture.AddArgs{A: 2, B: 3}
	)
	ccall.Add(&b, cfixture.CallGo, callback(t, func() { ccall.Leaf(cfixture.Add, &add) }))
	if b.Run(); add.Sum != 5 {
		t.Errorf("Leaf in a callback gave %d", add.Sum)
	}
}

// Code that looks at its stack must see in checked mode what it sees otherwise.
func TestLeafLeavesTheThreadsStack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var (
		b      ccall.Batch
		byLeaf uintptr
	)
	byCgo := ccall.Add(&b, cfixture.Frame, uintptr(0))
	b.Run()
	ccall.Leaf(cfixture.Frame, &byLeaf)
	if same := max(byLeaf, *byCgo)-min(byLeaf, *byCgo) < 4096; same == ccall.Direct {
		t.Errorf("the frame is at %#x by Leaf and %#x by cgo", byLeaf, *byCgo)
	}
}

func TestCheckedModeNamesSlowFunctions(t *testing.T) {
	if !ccall.Checked {
		t.Skip("needs -race or -tags treadle_checked")
	}
	out := inChild(t, func() {
		for range 2 {
			d := 3 * time.Millisecond
			ccall.Leaf(cfixture.Sleep, &d)
		}
		d := 20 * time.Millisecond
		ccall.Leaf(cfixture.Spin, &d)
	})
	if n := strings.Count(out, "ran too long"); n != 2 {
		t.Errorf("%d reports for two functions:\n%s", n, out)
	}
	wantText(t, out, "TestCheckedModeNamesSlowFunctions", "leaf_test.go:")
	// go test strips the symbols unless it keeps the binary.
	if os.Getenv("TREADLE_TEST_SYMBOLS") != "" {
		wantText(t, out, "Leaf function fx_sleep ", "Leaf function fx_spin ")
	}
}

func TestLeafLoopLetsTheWorldStop(t *testing.T) {
	// Without signals, only Leaf's own prologue can stop the loop.
	out, code := testutil.InChild(t, func() {
		started := make(chan struct{})
		go func() {
			close(started)
			for a := (cfixture.AddArgs{}); ; {
				ccall.Leaf(cfixture.Add, &a)
			}
		}()
		<-started
		for range 3 {
			runtime.GC()
		}
		println("stopped")
		os.Exit(3)
	}, "GODEBUG=asyncpreemptoff=1")
	if code != 3 || !strings.Contains(out, "stopped") {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}

func TestLeafStress(t *testing.T) {
	inChild(t, func() {
		var (
			done  atomic.Bool
			calls atomic.Int64
			wg    sync.WaitGroup
		)
		repeat := func(pause time.Duration, f func(i int)) {
			wg.Go(func() {
				for i := 0; i == 0 || !done.Load(); i++ {
					f(i)
					time.Sleep(pause)
				}
			})
		}
		must(t, pprof.StartCPUProfile(io.Discard))
		defer pprof.StopCPUProfile()
		must(t, trace.Start(io.Discard))
		defer trace.Stop()
		repeat(time.Millisecond, func(int) { runtime.GC() })
		repeat(5*time.Millisecond, func(i int) { runtime.GOMAXPROCS(1 + i%6) })
		repeat(5*time.Millisecond, func(int) { must(t, pprof.Lookup("goroutine").WriteTo(io.Discard, 2)) })
		if runtime.GOOS != "windows" {
			signal.Notify(make(chan os.Signal, 1), os.Interrupt)
			self, err := os.FindProcess(os.Getpid())
			must(t, err)
			repeat(100*time.Microsecond, func(int) { must(t, self.Signal(os.Interrupt)) })
		}
		for range 4 {
			repeat(0, func(i int) {
				// A new goroutine has a small stack, which must then move.
				var one sync.WaitGroup
				one.Go(func() { calls.Add(exerciseLeaf(t, i)) })
				one.Wait()
			})
		}
		time.Sleep(time.Duration(effort(1000)) * time.Millisecond)
		done.Store(true)
		wg.Wait()
		if calls.Load() == 0 {
			t.Error("no call was made")
		}
	})
}

func exerciseLeaf(t *testing.T, seed int) (calls int64) {
	for i := range 200 {
		add := cfixture.AddArgs{A: int64(seed), B: int64(i)}
		mix := cfixture.MixArgs{In: float64(i)}
		sum := cfixture.SumArgs{Data: []byte{byte(i), 1}}
		code := int32(i)
		growStack(i / 4)
		ccall.Leaf(cfixture.Add, &add)
		ccall.Leaf(cfixture.Mix, &mix)
		var zeroed [8]int // by a vector register that C may have changed
		runtime.KeepAlive(&zeroed)
		ccall.Leaf(cfixture.Sum, &sum)
		errno := ccall.LeafErrno(cfixture.Fail, &code)
		if add.Sum != int64(seed+i) || mix.Out != float64(2*i) || sum.Sum != uint(i+1) || int(errno) != i || zeroed != [8]int{} {
			t.Errorf("call %d: %+v %+v %+v errno %d %v", i, add, mix, sum, errno, zeroed)
			break
		}
		calls += 4
	}
	return calls
}
