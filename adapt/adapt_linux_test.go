package adapt_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/treadle/treadle/adapt"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestRestoresAutomaticGOMAXPROCS(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the runtime's next update")
	}
	t.Setenv("GOMAXPROCS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var all, one cpu.Set
	withRig(t, func(t *testing.T, r *rig) {
		runtime.SetDefaultGOMAXPROCS()
		procs := runtime.GOMAXPROCS(0)
		r.start(adapt.Config{})
		all, one = r.all, r.await(adapt.Move, "cpu").CPUs
		r.finish(r.all, procs)
		r.procs = 0
	})
	defer func() { _ = cpu.PinProcess(all) }()
	if err := cpu.PinProcess(one); err != nil {
		t.Fatal(err)
	}
	testutil.Eventually(t, "the runtime to follow the mask", func() bool { return runtime.GOMAXPROCS(0) == 1 })
}

func TestGOMAXPROCSFollowsTheAllowedSetAndNotTheMask(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		t.Setenv("GOMAXPROCS", "")
		runtime.SetDefaultGOMAXPROCS()
		procs := runtime.GOMAXPROCS(0)
		defer r.pinProcess(r.all)
		r.pinProcess(cpu.Of(slices.Collect(r.all.All())[0]))
		runtime.SetDefaultGOMAXPROCS()
		r.start(adapt.Config{})
		r.await(adapt.Start, "all")
		r.pinProcess(r.all)
		r.await(adapt.Move, "cpu")
		// The runtime looks at the mask once a second, on the real clock.
		for range 150 {
			_ = unix.Nanosleep(&unix.Timespec{Nsec: 10e6}, nil)
			if got := runtime.GOMAXPROCS(0); got != procs {
				t.Fatalf("GOMAXPROCS is %d, want %d", got, procs)
			}
		}
	})
}

// An open file would keep /proc from being unmounted.
func TestHoldsNothingInProc(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		testutil.Eventually(t, "a moment with nothing open in /proc", func() bool {
			links, _ := filepath.Glob("/proc/self/fd/*")
			return len(links) > 0 && !slices.ContainsFunc(links, func(link string) bool {
				target, _ := os.Readlink(link)
				return strings.HasPrefix(target, "/proc/") && filepath.Base(target) != "statm" // which Go 1.28 holds
			})
		})
	})
}

func TestChildrenGetTheAllowedSet(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		var status []byte
		err := adapt.Unconfined(func() (err error) {
			status, err = exec.Command("cat", "/proc/self/status").Output()
			return err
		})
		if err != nil || !strings.Contains(string(status), "Cpus_allowed_list:\t"+r.all.String()+"\n") {
			t.Errorf("want CPUs %v; got %v and\n%s", r.all, err, status)
		}
		if err := adapt.Unconfined(func() error { return exec.ErrDot }); !errors.Is(err, exec.ErrDot) {
			t.Errorf("the function's error became %v", err)
		}
	})
}

// A lock on an open file excludes this process too, so it can play the other.
func TestClaimExcludesOthers(t *testing.T) {
	if _, err := os.Stat("/sys/devices/system/cpu/cpu0"); err != nil {
		t.Skip("claims need sysfs: ", err)
	}
	release, ok := sys.ClaimCPU(0)
	if !ok {
		t.Skip("another process has the claim")
	}
	defer release()
	if release, ok := sys.ClaimCPU(0); ok {
		release()
		t.Error("a CPU was claimed twice")
	}
}

func TestRunsOutOfDescriptors(t *testing.T) {
	if testing.Short() || rt.Race || os.Getenv("TREADLE_TEST_EXEC") != "" {
		t.Skip("makes millions of system calls")
	}
	withRig(t, func(t *testing.T, r *rig) {
		r.start(adapt.Config{})
		r.await(adapt.Move, "cpu")
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
			t.Fatal(err)
		}
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) }()
		born := make([]int, 40) // more than the runtime has idle
		for i := range born {
			born[i] = r.park(func() func() { return func() {} })
		}
		// The controller gives up if it has made a move meanwhile.
		if err := r.stop(); err != nil && !errors.Is(err, syscall.EMFILE) {
			t.Error(err)
		}
		for _, thread := range born {
			if got := maskOf(thread); got != r.all {
				t.Fatalf("a thread that began meanwhile is left with CPUs %v", got)
			}
		}
	})
}

func TestKernelRefuses(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		withRig(t, func(t *testing.T, r *rig) {
			runtime.GOMAXPROCS(3)
			forbidAffinity(t)
			began := time.Now()
			err := adapt.Run(t.Context(), adapt.Config{Progress: func() uint64 { return uint64(time.Since(began)) }})
			if !errors.Is(err, syscall.EPERM) || runtime.GOMAXPROCS(0) != 3 || maskOf(r.thread) != r.all {
				t.Errorf("error %v, GOMAXPROCS %d, CPUs %v", err, runtime.GOMAXPROCS(0), maskOf(r.thread))
			}
			println("Run returned")
		})
	})
	if code == 0 && !strings.Contains(out, "Run returned") {
		t.Skip("needs seccomp and two CPUs")
	}
	if code != 0 || !strings.Contains(out, "WARN adapt: stop") || !strings.Contains(out, "not permitted") {
		t.Errorf("exit code %d:\n%s", code, out)
	}
}

// forbidAffinity makes sched_setaffinity fail in this process, as a sandbox may.
func forbidAffinity(t *testing.T) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_SCHED_SETAFFINITY, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // If it fails, so does the next call.
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("seccomp: ", errno)
	}
}
