package base_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
	"github.com/treadle/treadle/cmd/treadle/internal/patch"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

func TestProgram(t *testing.T) {
	patchtest.NeedLinux(t)
	for _, flag := range []string{"--adapt=false", "--adapt"} {
		p := patchtest.Build(t, "../testdata/probe", flag)
		for name, test := range map[string]func(*testing.T, patchtest.Program){
			"input and output are the programs own": inputAndOutputAreTheProgramsOwn,
			"ends as it would have":                 endsAsItWouldHave,
			"stuck report does not block signal":    stuckReportDoesNotBlockSignal,
			"report to a broken pipe":               reportToABrokenPipe,
			"deadlock is still reported":            deadlockIsStillReported,
			"bad settings do not stop it":           badSettingsDoNotStopIt,
			"children leave its files alone":        childrenLeaveItsFilesAlone,
			"secure mode ignores settings":          secureModeIgnoresSettings,
			"metrics are live":                      metricsAreLive,
		} {
			t.Run(flag+"/"+name, func(t *testing.T) { test(t, p) })
		}
	}
}

func inputAndOutputAreTheProgramsOwn(t *testing.T, p patchtest.Program) {
	cmd := p.Command(t, "echo x")
	cmd.Stdin = strings.NewReader("input")
	// The number is of goroutines.
	if out, _ := cmd.CombinedOutput(); string(out) != "[\"x\"] 1\ninput" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("got %q and %v", out, cmd.ProcessState)
	}
}

func endsAsItWouldHave(t *testing.T, p patchtest.Program) {
	for _, c := range []struct {
		how   string
		sig   os.Signal
		state string
	}{
		{"return", nil, "exit status 0"},
		{"exit", nil, "exit status 3"},
		{"panic", nil, "exit status 2"},
		{"signal", syscall.SIGTERM, "signal: terminated"},
		{"pipe", nil, "signal: broken pipe"},
		{"handled", os.Interrupt, "exit status 4"},
	} {
		t.Run(c.how, func(t *testing.T) {
			if stderr, state := patchtest.Finish(t, p.Command(t, "end "+c.how), c.sig); state != c.state || strings.Contains(stderr, "treadle:") {
				t.Errorf("got %s, want %s\n%s", state, c.state, stderr)
			}
			name := filepath.Join(t.TempDir(), "trace")
			stderr, state := patchtest.Finish(t, p.Command(t, "end "+c.how, append(instrument.TraceEnv(name), "TREADLE_REPORT=text")...), c.sig)
			if state != c.state || !strings.Contains(stderr, "treadle: handoff: off") {
				t.Errorf("with a report, got %s, want %s\n%s", state, c.state, stderr)
			}
			if logs := patchtest.TraceLogs(t, name); !slices.Equal(logs, []string{"init", "end"}) {
				t.Errorf("the trace has the logs %q", logs)
			}
		})
	}
}

func stuckReportDoesNotBlockSignal(t *testing.T, p patchtest.Program) {
	cmd := p.Command(t, "end clogged", "TREADLE_ADAPT=off", "TREADLE_REPORT=text")
	if _, state := patchtest.Finish(t, cmd, syscall.SIGTERM); state != "signal: terminated" {
		t.Error(state)
	}
}

// As under "2>&1 | head -1". Only a write of the program's own may kill it.
func reportToABrokenPipe(t *testing.T, p patchtest.Program) {
	for _, setting := range []string{"TREADLE_REPORT=text", "TREADLE_REPORT=json", "TREADLE_ADAPT=fast"} {
		cmd := p.Command(t, "end late", setting)
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		cmd.Stderr = w
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 3 {
			t.Errorf("%s: %v", setting, err)
		}
		w.Close()
	}
}

func deadlockIsStillReported(t *testing.T, p patchtest.Program) {
	patchtest.NeedDeadlocks(t)
	for how, want := range map[string]string{"deadlock": "all goroutines are asleep", "goexit": "no goroutines"} {
		for _, setting := range []string{"TREADLE_ADAPT=measure", "TREADLE_ADAPT=vote", "TREADLE_REPORT=json", "TREADLE_TUNE=threads=8"} {
			if stderr, state := patchtest.Finish(t, p.Command(t, "end "+how, setting), nil); state != "exit status 2" || !strings.Contains(stderr, want) {
				t.Errorf("%s with %s: %s\n%s", how, setting, state, stderr)
			}
		}
	}
}

func badSettingsDoNotStopIt(t *testing.T, p patchtest.Program) {
	missing := filepath.Join(t.TempDir(), "missing", "file")
	for setting, want := range map[string]string{
		"TREADLE_TUNE=-hand":             `treadle: TREADLE_TUNE: "-hand" is ignored`,
		"TREADLE_REPORT=xml":             `treadle: TREADLE_REPORT: "xml" is not`,
		"TREADLE_REPORT=json:" + missing: "treadle: TREADLE_REPORT: cannot create",
		"TREADLE_TRACE=" + missing:       "treadle: TREADLE_TRACE: cannot create",
		"TREADLE_REPORT=text:/dev/full":  "treadle: TREADLE_REPORT: writing failed",
		"TREADLE_TRACE=/dev/full":        "treadle: TREADLE_TRACE: writing failed",
	} {
		if stderr, state := patchtest.Finish(t, p.Command(t, "end exit", setting), nil); state != "exit status 3" || !strings.Contains(stderr, want) {
			t.Errorf("%s: %s\n%s", setting, state, stderr)
		}
	}
}

func childrenLeaveItsFilesAlone(t *testing.T, p patchtest.Program) {
	dir := t.TempDir()
	out, err := p.Command(t, "inherit", "TREADLE_TRACE="+dir+"/trace", "TREADLE_REPORT=text:"+dir+"/report").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "PATH=") || strings.Contains(string(out), dir) {
		t.Errorf("got %v, and a child with\n%s", err, out)
	}
}

func secureModeIgnoresSettings(t *testing.T, p patchtest.Program) {
	dir := t.TempDir()
	program, err := os.ReadFile(p.Path())
	if err != nil {
		t.Fatal(err)
	}
	// Any group but our own will do, and gives the program no rights that we lack.
	groups, _ := os.Getgroups()
	group := cmp.Or(append(slices.DeleteFunc(groups, func(g int) bool { return g == os.Getgid() }), 65534)...)
	setgid := filepath.Join(dir, "setgid")
	if err := cmp.Or(os.WriteFile(setgid, program, 0o700), os.Chown(setgid, -1, group), os.Chmod(setgid, 0o710|os.ModeSetgid)); err != nil {
		t.Skip("cannot make a setgid program:", err)
	}
	cmd := exec.Command(setgid, "secure")
	cmd.Env = []string{"TREADLE_TRACE=" + dir + "/trace", "TREADLE_REPORT=text:" + dir + "/report", "TREADLE_TUNE=wrong", "TREADLE_ADAPT=wrong"}
	out, err := cmd.CombinedOutput()
	if strings.HasSuffix(string(out), "secure: false\n") {
		t.Skip("the file system ignores setgid")
	}
	if files, _ := os.ReadDir(dir); err != nil || string(out) != "secure: true\n" || len(files) != 1 {
		t.Errorf("got %v, the files %v and\n%s", err, files, out)
	}
}

func metricsAreLive(t *testing.T, p patchtest.Program) {
	r := p.Try(t, "metrics")
	var counts int
	for change, values := range r.Counts {
		for name := range values {
			if counts++; !strings.Contains(r.Stdout, "/treadle/"+change+"/"+strings.ReplaceAll(name, "_", "-")+":") {
				t.Errorf("no metric has the count %s of %s", name, change)
			}
		}
	}
	if r.Err != nil || strings.Count(r.Stdout, "/treadle/") != counts || !regexp.MustCompile(`/handoff/direct:events rose by [1-9]`).MatchString(r.Stdout) {
		t.Errorf("got %v and\n%s%s", r.Err, r.Stdout, r.Stderr)
	}
}

// A program that imports nothing has its report, and gains no package.
func TestSmallestProgram(t *testing.T) {
	p := patchtest.Build(t, "testdata/empty")
	var listed []string
	for name := range p.Run(t, "", "").Counts {
		listed = append(listed, name)
	}
	if slices.Sort(listed); !slices.Equal(listed, patch.Switches()) {
		t.Errorf("the report has the changes %q, want %q", listed, patch.Switches())
	}
	symbols, err := exec.Command("go", "tool", "nm", p.Path()).Output()
	if extra := regexp.MustCompile(`(?m) (os\.|_treadle/|runtime\.treadle(Agent|Window)).*`).Find(symbols); err != nil || extra != nil {
		t.Errorf("got %v and the symbol %s", err, extra)
	}
	for policy, lines := range map[string]int{"": 0, "off": 0, "measure": 1, "vote": 1} {
		stderr := p.Run(t, "", "", "TREADLE_ADAPT="+policy).Stderr
		if strings.Count(stderr, "\n") != lines || strings.Count(stderr, "treadle build --adapt") != lines {
			t.Errorf("TREADLE_ADAPT=%s: got %q", policy, stderr)
		}
	}
	if counts := p.Run(t, "", "", "TREADLE_TUNE=off,handoff").Counts; counts["handoff"] == nil || counts["handle"] != nil {
		t.Errorf("with one change on, got the counts %v", counts)
	}
}
