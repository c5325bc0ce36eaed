package seccomp_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func build(t *testing.T) patchtest.Program {
	patchtest.NeedCgo(t)
	if status, err := os.ReadFile("/proc/self/status"); !strings.Contains(string(status), "Seccomp_filters:\t0") {
		t.Skip("the test itself may be under a filter", err)
	}
	return patchtest.Build(t, "testdata/program")
}

func TestOwnFilter(t *testing.T) {
	p := build(t)
	for _, how := range []string{"prctl", "seccomp"} {
		// Without these settings, Go and malloc would read the quota and the affinity themselves.
		t.Run(how, func(t *testing.T) { p.Run(t, how, "", "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1") })
	}
}

func TestInheritedFilter(t *testing.T) {
	p := build(t)
	const on, off = "treadle: sleep: on", "treadle: sleep: off, since a seccomp filter"

	for _, c := range []struct{ steps, tune, want string }{
		{"", "", on},
		{"forbid", "", off},
		{"forbid", "sleep", "bad system call"}, // which shows that the filter is fatal
		{"container allow", "", on},
		{"container allow forbid", "", off},
		{"container fail", "", on + ", 0 released"},
		{"container forbid", "-sleep,-crowd", "treadle: sleep: off"},
	} {
		t.Run(c.steps+" "+c.tune, func(t *testing.T) {
			cmd := p.Command(t, "launch "+c.steps, "TREADLE_REPORT=text", "TREADLE_TUNE="+c.tune)
			if strings.HasPrefix(c.steps, "container") {
				cmd.SysProcAttr = &syscall.SysProcAttr{
					Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
					UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
				}
			}
			out, err := cmd.CombinedOutput()
			if cmd.SysProcAttr != nil && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == 3) {
				t.Skip("may not make a container:", err)
			}
			if got := cmd.ProcessState.String() + "\n" + string(out); !strings.Contains(got, c.want) {
				t.Errorf("got %s\nwant %q", got, c.want)
			}
		})
	}
}
