//go:build cgo

package ccall_test

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
)

// The function waits for its own report, and the program then goes on.
func TestALeafCallThatHangsIsNamed(t *testing.T) {
	if !ccall.Direct {
		t.Skip("Leaf is cgo in this build")
	}
	for name, procs := range map[string]int{"on the only P": 1, "while the world stops": 2} {
		t.Run(name, func(t *testing.T) {
			inChild(t, func() {
				*ccall.StuckAfter = 20 * time.Millisecond
				runtime.GOMAXPROCS(procs)
				r, w, err := os.Pipe()
				must(t, err)
				must(t, unix.Dup3(int(w.Fd()), unix.Stderr, 0))
				in := &cfixture.Input{FD: int32(r.Fd())}
				go func() {
					for in.Entered.Load() == 0 {
						runtime.Gosched()
					}
					runtime.GC()
				}()
				_ = ccall.LeafErrno(cfixture.AwaitInput, in)
				report, err := bufio.NewReader(r).ReadString('\n')
				must(t, err)
				// go test strips the symbols unless it keeps the binary.
				want := "fx_await_input"
				if os.Getenv("TREADLE_TEST_SYMBOLS") == "" && !strings.Contains(report, want) {
					want = fmt.Sprintf("%p", cfixture.AwaitInput)
				}
				wantText(t, report, "ccall: Leaf function "+want+" has not returned after 20 ms")
			})
		})
	}
}

// Here the function itself sends the signals with which the runtime would try to preempt it.
func TestALeafCallThatSeemsStuck(t *testing.T) {
	if !ccall.Direct {
		t.Skip("Leaf is cgo in this build")
	}
	for name, c := range map[string]struct {
		calls, signals int64
		pause          time.Duration
		reports        int
	}{
		"signals in one call add up": {calls: 2, signals: 100, reports: 2},
		"separate ones do not":       {calls: 100, signals: 1},
		"pauses do not":              {calls: 1, signals: 3, pause: 110 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			out := inChild(t, func() {
				*ccall.StuckAfter = time.Nanosecond
				for range c.calls {
					ccall.Leaf(cfixture.Prod, &[2]int64{c.signals, int64(c.pause)})
				}
			}, "GODEBUG=asyncpreemptoff=1")
			if n := strings.Count(out, "has not returned"); n != c.reports {
				t.Errorf("%d reports, want %d:\n%s", n, c.reports, out)
			}
		})
	}
}
