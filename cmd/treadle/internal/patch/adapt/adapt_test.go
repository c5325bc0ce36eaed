package adapt_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
	"github.com/treadle/treadle/internal/test/testutil"
)

func probe(t *testing.T) patchtest.Program {
	t.Helper()
	patchtest.NeedLinux(t)
	return patchtest.Build(t, "../testdata/probe", "--adapt")
}

func TestCountsAreExact(t *testing.T) {
	p := probe(t)
	const want = `800 touches: 800 ops, 1 touched, 0 hot
801 touches: 801 ops, 1 touched, 1 hot
drain: 1 ops, 1 touched, 0 hot
two channels: 10002 ops, 2 touched, 1 hot
select: 500 ops, 2 touched, 0 hot
polling: 0 ops, 2 touched, 2 hot
parallel: 16160 ops, 9 touched, 1 hot
teller: 2000 ops, 0 touched, 0 hot
close: 0 ops, 1 touched, 0 hot
`
	for _, setting := range []string{"off", "text:" + os.DevNull} { // A report takes the slow path.
		if out, err := p.Command(t, "count", "TREADLE_ADAPT=off", "GOGC=off", "TREADLE_REPORT="+setting).CombinedOutput(); string(out) != want {
			t.Errorf("TREADLE_REPORT=%s: got %v and\n%s", setting, err, out)
		}
	}
}

func TestReportRanksLinesThatMadeChannels(t *testing.T) {
	p := probe(t)
	name := filepath.Join(t.TempDir(), "report")
	if err := p.Command(t, "sites", "TREADLE_REPORT=json:"+name).Run(); err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("../testdata/probe/main.go")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range patchtest.ReadReport(t, name).Sites {
		if filepath.Base(s.File) == "main.go" {
			_, label, _ := strings.Cut(strings.Split(string(source), "\n")[s.Line-1], "// site: ")
			got = append(got, fmt.Sprintf("%s %d %d", strings.TrimSpace(label), s.Channels, s.Touches))
		}
	}
	if want := []string{"early 1 1000", "loop 3 600", "reflect 1 20", "context 1 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStuckReportDoesNotBlockTheController(t *testing.T) {
	p := probe(t)
	t.Parallel()
	if _, state := patchtest.Finish(t, p.Command(t, "claim-clogged", "TREADLE_REPORT=json"), syscall.SIGTERM); state != "signal: terminated" {
		t.Error(state)
	}
}

func TestGOMAXPROCSIsTheProgramsOwn(t *testing.T) {
	if patchtest.NeedLinux(t); runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	p := patchtest.Build(t, "testdata/procs", "--adapt")
	for mode, want := range map[string]string{
		"race":    "0 wrong, and the Ps are back: true\n",
		"grow":    "grown: true\nchosen: 1\n",
		"default": "narrow: true\nwide: true\n",
	} {
		t.Run(mode, func(t *testing.T) { p.Run(t, mode, want, "GOMAXPROCS=", "TREADLE_ADAPT=off") })
	}
}

func TestWhileNarrow(t *testing.T) {
	p := probe(t)
	if patchtest.NeedLinux(t); runtime.NumCPU() < 2 || runtime.GOMAXPROCS(0) < 2 {
		t.Skip("needs two CPUs")
	}
	for then, want := range map[string]string{
		"spawn":    "GOMAXPROCS as before: true\nnew program: WIDE\nnew program: WIDE\n",
		"claim":    "mask as before: true\nPs as before: true\n",
		"ceiling":  "mask as before: true\nPs as before: false\n",
		"deadlock": "fatal error: all goroutines are asleep",
	} {
		t.Run(then, func(t *testing.T) {
			if then == "deadlock" {
				patchtest.NeedDeadlocks(t)
			}
			name := filepath.Join(t.TempDir(), "report")
			out, _ := p.Command(t, then, "TREADLE_ADAPT=vote", "TREADLE_REPORT=json:"+name).CombinedOutput()
			wide, got, _ := strings.Cut(strings.TrimPrefix(string(out), "start: "), "\n")
			if !strings.HasPrefix(got, strings.ReplaceAll(want, "WIDE", wide)) {
				t.Errorf("got\n%s", out)
			}
			if r := patchtest.ReadReport(t, name); len(r.Samples) == 0 || len(r.Decisions) == 0 || r.Decisions[0].CPUs != wide {
				t.Errorf("the report is %+v", r)
			}
		})
	}
}

func TestCountOfAllocationsDoesNotWaitForAStuckController(t *testing.T) {
	patchtest.NeedLinux(t)
	patchtest.NeedGo(t)
	var out bytes.Buffer
	b := instrument.Builder{Adapt: true, Env: []string{"TREADLE_ADAPT=vote"}, Stdout: &out, Stderr: &out}
	if err := b.Test(t.Context(), "-vet=off", "-count=1", "-timeout="+testutil.Patience.String(), "./testdata/bubble"); err != nil {
		t.Errorf("got %v and\n%s", err, &out)
	}
}

// The program's controller has no Progress, and the built-in one may be anywhere.
func TestProgramWithItsOwnController(t *testing.T) {
	if patchtest.NeedLinux(t); runtime.NumCPU() < 2 {
		t.Skip("needs two CPUs")
	}
	p := patchtest.Build(t, "testdata/takeover", "--adapt")
	for _, policy := range []string{"off", "measure", "vote"} {
		out, err := p.Command(t, "", "TREADLE_ADAPT="+policy).CombinedOutput()
		if err != nil || string(out) != "child is wide: true\nrestored: true\n" {
			t.Errorf("TREADLE_ADAPT=%s: got %v and\n%s", policy, err, out)
		}
	}
}

// On one CPU the library's calls wait on channels, and on two they do not. Were
// that progress, the controller would keep the slower placement.
func TestLibraryWakeUpsAreNoProgress(t *testing.T) {
	patchtest.NeedCgo(t)
	// The one hot channel of "select" is the context's.
	patchtest.Build(t, "testdata/library", "--adapt").Run(t, "", `thread: 0 ops, 0 hot
crowd: 0 ops, 0 hot
select: 0 ops, 1 hot
pool: 0 ops, 0 hot
queue: 0 ops, 0 hot
offload: 0 ops, 0 hot
own: 2 ops, 1 hot
hook: 0 ops, 0 hot
serve: 0 ops, 0 hot
`, "GOMAXPROCS=1", "TREADLE_ADAPT=off")
}

// The controller allocates for each sample. It must take none during the count, and go on after it.
func TestCountOfAllocationsLeavesOutTheController(t *testing.T) {
	patchtest.NeedGo(t)
	binary, name := filepath.Join(t.TempDir(), "test.exe"), filepath.Join(t.TempDir(), "report")
	if err := (&instrument.Builder{Adapt: true}).Test(t.Context(), "-vet=off", "-c", "-o", binary, "./testdata/allocs"); err != nil {
		t.Fatal(err)
	}
	counting := exec.Command(binary)
	counting.Env = append(counting.Environ(), "TREADLE_REPORT=json:"+name)
	if out, err := counting.CombinedOutput(); err != nil {
		t.Errorf("got %v and\n%s", err, out)
	}
	if s := patchtest.ReadReport(t, name).Samples; len(s) < 2 || s[len(s)-2].At < 500*time.Millisecond {
		t.Errorf("got the samples %v", s)
	}
}

func TestWrongPolicyDoesNotStopTheProgram(t *testing.T) {
	stderr, state := patchtest.Finish(t, probe(t).Command(t, "end exit", "TREADLE_ADAPT=fast"), nil)
	if state != "exit status 3" || !strings.Contains(stderr, `treadle: TREADLE_ADAPT: "fast" is not`) {
		t.Errorf("%s\n%s", state, stderr)
	}
}
