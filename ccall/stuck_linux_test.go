//go:build cgo

package ccall_test

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
)

// A function that is stopped again and again, or meets one slow page fault after another, is not stuck.
func TestPausesInALeafCallDoNotAddUp(t *testing.T) {
	inChild(t, func() {
		*ccall.StuckAfter = 300 * time.Millisecond
		ccall.Leaf(cfixture.Stall, &[2]int64{6, int64(110 * time.Millisecond)})
	})
}

func TestADebuggerMayKeepALeafCall(t *testing.T) {
	const tracedEnv = "TREADLE_TEST_TRACED"
	if os.Getenv(tracedEnv) != "" {
		*ccall.StuckAfter = 50 * time.Millisecond
		ccall.Leaf(cfixture.Sleep, new(500*time.Millisecond))
		return
	}
	if os.Getenv("TREADLE_TEST_EXEC") != "" || ccall.Sanitized {
		t.Skip("neither an emulator nor a sanitizer can be traced")
	}
	runtime.LockOSThread() // The tracer is a thread.
	defer runtime.UnlockOSThread()
	exe, err := os.Executable()
	must(t, err)
	pid, err := syscall.ForkExec(exe, []string{exe, "-test.run=^" + t.Name() + "$"}, &syscall.ProcAttr{
		Env:   append(os.Environ(), tracedEnv+"=1", "GORACE=atexit_sleep_ms=0"),
		Files: []uintptr{0, 2, 2},
		Sys:   &syscall.SysProcAttr{Ptrace: true},
	})
	if errors.Is(err, syscall.EPERM) {
		t.Skip("tracing is not permitted")
	}
	must(t, err)
	for {
		var status syscall.WaitStatus
		_, err := syscall.Wait4(pid, &status, 0, nil)
		if must(t, err); !status.Stopped() {
			if status.ExitStatus() != 0 {
				t.Errorf("the traced process ended with status %#x", status)
			}
			return
		}
		pass := status.StopSignal()
		if pass == syscall.SIGTRAP { // from exec
			pass = 0
		}
		_ = syscall.PtraceCont(pid, int(pass)) // Another thread may have ended the process.
	}
}
