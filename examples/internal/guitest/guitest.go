//go:build linux

// Package guitest tests the examples' event loops on an X server of their own.
package guitest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/test/testutil"
	"github.com/treadle/treadle/mainthread"
)

// Main is the body of a TestMain. program serves the main thread, and calls tests on
// another goroutine. The user's display is never used, since the tests type on it.
func Main(m *testing.M, program func(tests func()) error) {
	for _, tool := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") != "true" {
			fmt.Println("skipping every test:", err)
			return
		}
	}
	stop, err := startXvfb()
	if err == nil {
		err = program(func() { m.Run() })
		stop()
	}
	if err != nil {
		log.Fatal(err)
	}
}

// startXvfb starts an X server on a free display, and points the toolkits at it.
func startXvfb() (stop func(), err error) {
	// Without -r, a key would repeat whenever xdotool was held up before releasing it.
	cmd := exec.Command("Xvfb", "-r", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "800x600x24")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // should the test crash
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
		_ = cmd.Wait()                          // The signal is its exit status.
	}
	number, err := bufio.NewReader(out).ReadString('\n') // It comes once the server is ready.
	if err != nil {
		stop()
		return nil, fmt.Errorf("no display from Xvfb: %s", &complaints)
	}
	for name, value := range map[string]string{
		"DISPLAY":               ":" + strings.TrimSpace(number),
		"LIBGL_ALWAYS_SOFTWARE": "1",
		"SDL_VIDEODRIVER":       "x11",
		"GDK_BACKEND":           "x11",

		// Keep away from the desktop's services.
		"DBUS_SESSION_BUS_ADDRESS": "disabled:",
		"DBUS_SYSTEM_BUS_ADDRESS":  "disabled:",
		"GSETTINGS_BACKEND":        "memory",
		"NO_AT_BRIDGE":             "1",
		"XMODIFIERS":               "@im=none",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return stop, err
}

// CheckKeys types 200 keys into the window of that title, while 10,000 goroutines
// keep calling the main thread. typed, which runs there, must come to hold them all.
func CheckKeys(t *testing.T, title string, typed func() string) {
	const callers = 10_000
	before := mainthread.CallV(typed)
	xdotool(t, "search", "--sync", "--onlyvisible", "--name", "^"+title+"$", "windowfocus", "--sync")

	var (
		begun, ended sync.WaitGroup
		stop         atomic.Bool
		sent         atomic.Int64
		ran          int64
	)
	begun.Add(1)
	// The first call holds the thread until all the others wait behind it.
	mainthread.Go(func() {
		for mainthread.Thread().Stats().Queued < callers {
			time.Sleep(time.Millisecond)
		}
		begun.Done()
	})
	for range callers {
		ended.Go(func() {
			for count := func() { mainthread.AssertCurrent(); ran++ }; !stop.Load(); sent.Add(1) {
				mainthread.Call(count)
			}
		})
	}
	begun.Wait()
	defer func() {
		stop.Store(true)
		if ended.Wait(); ran != sent.Load() {
			t.Errorf("%d of %d calls ran", ran, sent.Load())
		}
		t.Logf("%d calls", ran)
	}()

	text := strings.Repeat("abcdefghij", 20)
	xdotool(t, "type", "--delay", "4", text)
	var got string
	defer func() {
		if got != text {
			t.Errorf("%d of %d keys came: %s", len(got), len(text), got)
		}
	}()
	testutil.Eventually(t, "the keys", func() bool {
		got = mainthread.CallV(typed)[len(before):]
		return len(got) >= len(text)
	})
}

func xdotool(t *testing.T, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testutil.Patience)
	defer cancel()
	if out, err := exec.CommandContext(ctx, "xdotool", args...).CombinedOutput(); err != nil {
		t.Fatalf("xdotool %s: %v\n%s", args[0], err, out)
	}
}

// CheckIdle checks that the main thread comes to sleep for a quarter of a second
// without once being woken, while the process uses under 1% of a CPU.
func CheckIdle(t *testing.T) {
	const period = 250 * time.Millisecond
	mainthread.Call(func() {})
	testutil.Eventually(t, "the loop to sleep", func() bool {
		switches, cpu := mainThreadSwitches(t), processCPU(t)
		time.Sleep(period)
		cpu = processCPU(t) - cpu
		t.Logf("%v of CPU in %v", cpu, period)
		return mainThreadSwitches(t) == switches && cpu < period/100
	})
}

func mainThreadSwitches(t *testing.T) string {
	status, err := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/status", os.Getpid()))
	_, counts, found := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
	if err != nil || !found {
		t.Fatalf("no count of context switches: %v", err)
	}
	return counts
}

func processCPU(t *testing.T) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
