package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/treadle/treadle/internal/test/testutil"
)

// inSession returns the names of a session's processes, but for the dead.
func inSession(id int) (names []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // It may have gone.
		if end := strings.LastIndex(string(stat), ") "); end > 0 {
			_, name, _ := strings.Cut(string(stat[:end]), "(")
			if fields := strings.Fields(string(stat[end+2:])); fields[0] != "Z" && fields[3] == strconv.Itoa(id) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (u benchUser) testInterrupt(t *testing.T) {
	running := func(wanted ...string) func([]string) bool {
		return func(names []string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(wanted, name) })
		}
	}
	const endless = " hotpotato --size 2000000000"
	for _, c := range []struct {
		name, args string
		ready      func(processes []string) bool
		signal     syscall.Signal // SIGINT goes to the group, as from a terminal
		want       string
	}{
		{"grandchildren of a row", "handle/table adapt/pair --time 50ms", func(names []string) bool { return len(names) >= 4 }, syscall.SIGINT, `^handle/table `},
		{"the compiler", "http --quick --rounds 1" + endless, running("go", "stock.exe"), syscall.SIGTERM, `(?s)^Conclusion: .*^Interrupted before`},
		{"a workload", "alloc-steps --quick --rounds 1 --json --html cut.html" + endless, running("stock.exe"), syscall.SIGINT, `(?s)"name": "alloc-steps".*"interrupted": true`},
	} {
		t.Run(c.name, func(t *testing.T) {
			cmd, stdout, stderr := u.command(t, c.args)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			id := cmd.Process.Pid
			testutil.Eventually(t, c.name, func() bool { return c.ready(inSession(id)) })
			target := id
			if c.signal == syscall.SIGINT {
				target = -id
			}
			if err := syscall.Kill(target, c.signal); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("ended with %v\n%s", err, stderr)
			}
			// A killed process needs a moment to die, but an endless one that was missed stays.
			testutil.Eventually(t, "the end of every process", func() bool { return len(inSession(id)) == 0 })
			wantPatterns(t, stdout.String(), c.want)
			wantPatterns(t, stderr.String(), "treadle: interrupted")
		})
	}
	if info, err := os.Stat(filepath.Join(u.dir, "cut.html")); err != nil || info.Size() == 0 {
		t.Errorf("an interrupted run wrote no page: %v", err)
	}
}
