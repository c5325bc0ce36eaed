package leaf_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

type cgoCases struct{ patchtest.Program }

func TestChangesToCgo(t *testing.T) {
	patchtest.NeedCgo(t)
	c := cgoCases{patchtest.Build(t, "testdata/program")}
	t.Run("results", c.results)
	t.Run("blocking", c.blocking)
	t.Run("callbacks", c.callbacks)
	t.Run("pointers", c.pointers)
	t.Run("crash", c.crash)
	t.Run("handles", c.handles)
	t.Run("profile", c.profile)
}

func (c cgoCases) blocking(t *testing.T) {
	for _, env := range []string{"GOMAXPROCS=1", "GOMAXPROCS=4", "GODEBUG=asyncpreemptoff=1"} {
		c.Run(t, "block", "traceback: true\nundisturbed: true\n", env)
	}
}

func (c cgoCases) pointers(t *testing.T) {
	stock := c.Try(t, "pointers", "TREADLE_TUNE=off").Stdout
	if strings.Count(stock, "x") < 10 || strings.Count(stock, ".") < 30 || !strings.HasSuffix(stock, "true true ") {
		t.Errorf("the cases do not cover both outcomes:\n%s", stock)
	}
	c.Run(t, "pointers", stock)
}

func (c cgoCases) crash(t *testing.T) {
	r := c.Try(t, "crash")
	for _, want := range []string{"signal arrived during ", "_Cfunc_leaf_load(", "main.crash("} {
		if r.Err == nil || !strings.Contains(r.Stderr, want) {
			t.Fatalf("got %v, and no %q in\n%s", r.Err, want, r.Stderr)
		}
	}
}

func (c cgoCases) handles(t *testing.T) {
	want := "1 value <nil>\n" + strings.Repeat(`"runtime/cgo: misuse of an invalid Handle"`+"\n", 4)
	if counts := c.Run(t, "handles", want, "GOMAXPROCS=1").Counts["handle"]; counts["made"] != 2 {
		t.Errorf("got the counts %v", counts)
	}
	c.Run(t, "handles", want, "TREADLE_TUNE=-handle")
}

func (c cgoCases) results(t *testing.T) {
	// The program makes 400 calls, and the runtime a few. A collection or a preemption sends one the normal way.
	if counts := c.Run(t, "results", "5050 100\n").Counts["leaf"]; counts["calls"] < 200 {
		t.Errorf("got the counts %v", counts)
	}
	if counts, listed := c.Run(t, "results", "5050 100\n", "TREADLE_TUNE=-leaf").Counts["leaf"]; !listed || len(counts) > 0 {
		t.Errorf("switched off, got the counts %v", counts)
	}
}

func (c cgoCases) callbacks(t *testing.T) {
	for _, env := range []string{"GOMAXPROCS=1", "GOMAXPROCS=4"} {
		c.Run(t, "callback", "2 4 12 out 8\n", env)
	}
}

// A profile has the stacks that Go's has.
func (c cgoCases) profile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "profile")
	if err := os.WriteFile(name, []byte(c.Try(t, "profile").Stdout), 0o666); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("go", "tool", "pprof", "-traces", name).CombinedOutput()
	if !regexp.MustCompile(`runtime.cgocall\s+main._Cfunc_leaf_spin\s+main.profile`).Match(out) {
		t.Errorf("got %v and\n%s", err, out)
	}
}
