package calls_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestInheritedFilter(t *testing.T) {
	patchtest.NeedCgo(t)
	if status, err := os.ReadFile("/proc/self/status"); !strings.Contains(string(status), "Seccomp:\t0") {
		t.Skip("the test itself may be under a filter", err)
	}
	p := patchtest.Build(t, "testdata/program", "-ldflags=-checklinkname=0")
	const on, off = "treadle: sleep: on", "treadle: sleep: off, since a seccomp filter"

	for _, c := range []struct{ steps, tune, want string }{
		{"", "", on},
		{"forbid", "", off},
		{"forbid", "sleep", "bad system call"}, // which shows that the filter is fatal
		{"container allow", "", on},
		{"container allow forbid", "", off},
		{"container fail", "", "treadle: sleep: off, since clock_gettime fails"},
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
