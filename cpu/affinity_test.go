package cpu_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) { os.Exit(testutil.NoLeaks(m.Run())) }

// twoCPUs returns the allowed set, and two of its CPUs.
func twoCPUs(t *testing.T) (all, a, b cpu.Set) {
	testutil.SpareThreads(8)
	all, err := cpu.Allowed()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cpu.ThreadCPUs(); errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	cpus := slices.Collect(all.All())
	if len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	return all, cpu.Of(cpus[0]), cpu.Of(cpus[1])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, get func() (cpu.Set, error), want cpu.Set) {
	t.Helper()
	if got, err := get(); got != want || err != nil {
		t.Errorf("CPUs are %v, %v; want %v", got, err, want)
	}
}

func TestPinThread(t *testing.T) {
	all, a, b := twoCPUs(t)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	outer, err := cpu.PinThread(a)
	must(t, err)
	inner, err := cpu.PinThread(b)
	must(t, err)
	expect(t, cpu.ThreadCPUs, b)
	expect(t, cpu.Allowed, all)

	elsewhere := make(chan error)
	go func() { elsewhere <- inner() }()
	if <-elsewhere == nil || outer() == nil {
		t.Error("a pin ended on another goroutine, or out of order")
	}
	must(t, inner())
	must(t, inner())
	expect(t, cpu.ThreadCPUs, a)
	must(t, outer())
	expect(t, cpu.ThreadCPUs, all)
}

func TestRefusalChangesNothing(t *testing.T) {
	all, a, _ := twoCPUs(t)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	absent := cpu.Of(cpu.Limit - 1)
	for _, s := range []cpu.Set{{}, absent, a.Union(absent)} {
		if _, err := cpu.PinThread(s); err == nil {
			t.Errorf("PinThread(%v) succeeded", s)
		}
		if cpu.PinProcess(s) == nil {
			t.Errorf("PinProcess(%v) succeeded", s)
		}
		expect(t, cpu.ThreadCPUs, all)
		expect(t, cpu.Allowed, all)
	}
}

func TestUnsupportedSaysSo(t *testing.T) {
	if slices.Contains([]string{"linux", "windows", "freebsd"}, runtime.GOOS) {
		t.Skip("this OS has affinity")
	}
	if _, err := cpu.PinThread(cpu.Of(0)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("PinThread: %v", err)
	}
	if err := cpu.PinProcess(cpu.Of(0)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("PinProcess: %v", err)
	}
}

func TestPinProcessSparesPinnedThreads(t *testing.T) {
	all, a, b := twoCPUs(t)
	defer func() { must(t, cpu.PinProcess(all)) }()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unpin, err := cpu.PinThread(a)
	must(t, err)
	must(t, cpu.PinProcess(a.Union(b)))
	expect(t, cpu.ThreadCPUs, a)
	must(t, cpu.PinProcess(b))
	if runtime.GOOS != "windows" { // There, a thread cannot be outside its process.
		expect(t, cpu.ThreadCPUs, a)
	}
	expect(t, cpu.Allowed, b)
	must(t, unpin())
	expect(t, cpu.ThreadCPUs, b)
}

func TestPinProcessWhileThreadsComeAndGo(t *testing.T) {
	all, a, b := twoCPUs(t)
	defer func() { must(t, cpu.PinProcess(all)) }()
	var (
		stop atomic.Bool
		wg   sync.WaitGroup
	)
	defer wg.Wait()
	defer stop.Store(true)
	for range 2 {
		wg.Go(func() {
			for !stop.Load() {
				var one sync.WaitGroup
				one.Go(runtime.LockOSThread) // A goroutine that ends locked takes its thread along.
				one.Wait()
				time.Sleep(50 * time.Microsecond)
			}
		})
	}
	for i := range 10 {
		want := [...]cpu.Set{a, b}[i%2]
		// The OS may keep a thread half made, and so out of reach, for as long as it likes.
		testutil.Eventually(t, "every thread to have CPUs "+want.String(), func() bool {
			must(t, cpu.PinProcess(want))
			tasks, err := sys.Tasks()
			must(t, err)
			return !slices.ContainsFunc(tasks, func(task int) bool {
				mask, err := sys.TaskMask(task)
				return err == nil && cpuset.FromBits(mask).String() != want.String()
			})
		})
	}
}

func TestPinProcessReachesCThreads(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" || os.Getenv("TREADLE_TEST_EXEC") != "" {
		t.Skip("builds and runs a Linux program")
	}
	_, a, _ := twoCPUs(t)
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(out)) != "1" {
		t.Skip("needs cgo")
	}
	if out, err := exec.Command("go", "run", "./testdata/cthread", a.String()).CombinedOutput(); err != nil || string(out) != "1\n" {
		t.Errorf("the C thread counts %q CPUs, want 1; %v", out, err)
	}
}

func TestDiscover(t *testing.T) {
	m, err := cpu.Discover()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(t, err)
	var inCores cpu.Set
	for _, core := range m.Cores {
		inCores = inCores.Union(core)
	}
	if m.Allowed.Len() == 0 || m.Allowed.Difference(m.Online).Len() != 0 || len(m.Kinds) == 0 ||
		len(m.Missing) == 0 && (inCores != m.Online || m.Allowed.Len() != min(runtime.NumCPU(), m.Online.Len()) && !sys.ManyGroups()) {
		t.Errorf("on %d CPUs: %+v", runtime.NumCPU(), m)
	}
	t.Logf("%+v", m)
}
