//go:build cgo

package ccall_test

import (
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

// As in a plain cgo call, the write must fail and the process live on.
func TestAFailedWriteOnAWorkerIsOnlyAnError(t *testing.T) {
	inChild(t, func() {
		r, pipe, err := os.Pipe()
		must(t, err)
		must(t, r.Close())
		defer pipe.Close()
		file, err := os.Create(filepath.Join(t.TempDir(), "full"))
		must(t, err)
		defer file.Close()

		for least := range 2 {
			w := newWorkers(t, ccall.WorkersConfig{Min: least, Max: 1})
			write := func(f *os.File, want syscall.Errno) {
				a := [2]int32{int32(f.Fd())}
				if errno, err := ccall.OffloadErrno(patient(t), w, cfixture.Write, &a); a[1] != -1 || errno != want || err != nil {
					t.Errorf("write gave %d, errno %d and %v; want %v", a[1], errno, err, want)
				}
			}
			// A callback makes the runtime change the thread's signal mask.
			h := callback(t, func() {})
			for range 2 {
				write(pipe, syscall.EPIPE)
				withLimit(t, syscall.RLIMIT_FSIZE, 0, func() { write(file, syscall.EFBIG) })
				must(t, ccall.Offload(patient(t), w, cfixture.CallGo, &h))
			}
		}
	})
}

// A child process inherits the mask, and one that blocks SIGPIPE outlives its pipeline.
func TestWorkersBlockWhatCgoBlocks(t *testing.T) {
	var byCgo, onWorker uint64
	ccall.CallByCgo(cfixture.Blocked, &byCgo)
	must(t, ccall.Offload(patient(t), newWorkers(t, ccall.WorkersConfig{}), cfixture.Blocked, &onWorker))
	if onWorker != byCgo {
		t.Errorf("the signal mask is %#x on a worker, and %#x in a cgo call", onWorker, byCgo)
	}
}

func TestSignalsOnAWorkerDoAsInCgo(t *testing.T) {
	inChild(t, func() {
		// A library that ignores SIGPIPE just now will put Go's handler back.
		ignoring := int32(1)
		ccall.CallByCgo(cfixture.IgnorePipe, &ignoring)
		w := newWorkers(t, ccall.WorkersConfig{})
		ignoring = 0
		ccall.CallByCgo(cfixture.IgnorePipe, &ignoring)

		raise := func(sig syscall.Signal) {
			n := int32(sig)
			must(t, ccall.Offload(patient(t), w, cfixture.Raise, &n))
		}
		const realTime = syscall.Signal(40)
		for _, sig := range []syscall.Signal{syscall.SIGPIPE, syscall.SIGUSR1, syscall.SIGALRM, syscall.SIGIO, realTime} {
			raise(sig)
		}

		wanted := make(chan os.Signal, 1)
		signal.Notify(wanted, syscall.SIGUSR2)
		raise(syscall.SIGUSR2)
		testutil.Eventually(t, "os/signal to get the signal", func() bool { return len(wanted) == 1 })
	})
}

// A handler in front of Go's works under Leaf. Go would not pass the fault to
// one behind it, so the report must name the call, in checked mode too.
func TestLeafWithAFaultHandlerInC(t *testing.T) {
	if !ccall.Direct {
		t.Skip("Leaf is cgo in this build")
	}
	for _, when := range []string{"before Go", "before the first Leaf", "after the first Leaf"} {
		t.Run(when, func(t *testing.T) {
			var env []string
			if when == "before Go" {
				env = append(env, cfixture.GuardEarly)
			}
			out, code := testutil.InChild(t, func() {
				if when == "after the first Leaf" {
					ccall.Leaf(cfixture.Nothing, new(int))
				}
				page, g := cfixture.GuardPage()
				g.Open.Store(1)
				if ccall.Leaf(cfixture.Sum, &cfixture.SumArgs{Data: page}); g.Left.Load() != 1 {
					t.Error("the handler did not run")
				}
			}, env...)
			if when == "before Go" {
				wantText(t, out, "ccall: Leaf function", "signal_linux_test.go:", "handles such faults itself")
			} else if code != 0 {
				t.Errorf("exit code %d:\n%s", code, out)
			}
		})
	}
}
