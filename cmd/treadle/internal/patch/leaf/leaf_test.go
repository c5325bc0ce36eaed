package leaf_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/patchtest"
)

type cgoCases struct{ patchtest.Program }

func TestChangesToCgo(t *testing.T) {
	patchtest.NeedCgo(t)
	c := cgoCases{patchtest.Build(t, "testdata/leaves", "--leaf", "l*f_*,malloc", "-leaf=de?_tw*e")}
	t.Run("results", c.results)
	t.Run("blocking", c.blocking)
	t.Run("long", c.long)
	t.Run("callbacks", c.callbacks)
	t.Run("pointers", c.pointers)
	t.Run("crash", c.crash)
	t.Run("handles", c.handles)
	t.Run("stress", c.stress)
}

func (c cgoCases) results(t *testing.T) {
	// The program makes 100 calls to each of four named functions, and of two others.
	// A loaded machine can get one demoted, and a collection sends a call the normal way.
	counts := c.Run(t, "results", "20000 100\n").Counts["leaf"]
	if calls := counts["calls"]; counts["functions"] != 4 || calls > 400 || calls < 390-100*min(counts["demoted"], 3) {
		t.Errorf("got the counts %v", counts)
	}
	if counts, listed := c.Run(t, "results", "20000 100\n", "TREADLE_TUNE=-leaf").Counts["leaf"]; !listed || len(counts) > 0 {
		t.Errorf("switched off, got the counts %v", counts)
	}
}

func (c cgoCases) blocking(t *testing.T) {
	for _, env := range []string{"GOMAXPROCS=1", "GOMAXPROCS=4", "GODEBUG=asyncpreemptoff=1"} {
		c.Run(t, "block", "traceback: true\nundisturbed: true\n", env)
	}
}

func (c cgoCases) long(t *testing.T) {
	for mode, most := range map[string]uint64{"long": 2, "often": 3, "rare": 101} {
		r := c.Run(t, mode, "")
		counts := r.Counts["leaf"]
		if strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, " leaf_sleep ran for ") || counts["demoted"] != 1 {
			t.Errorf("%s: got the counts %v and\n%s", mode, counts, r.Stderr)
		}
		if counts["calls"] > most {
			t.Errorf("%s: %d calls were leaves, want at most %d", mode, counts["calls"], most)
		}
	}
}

func (c cgoCases) callbacks(t *testing.T) {
	for _, env := range []string{"GOMAXPROCS=1", "GOMAXPROCS=4"} {
		// The time that a callback spends in Go is not the C function's.
		if r := c.Run(t, "callback", "2 4 12 out 8\n", env); regexp.MustCompile(`ran for [3-9]\d\d ms`).MatchString(r.Stderr) {
			t.Error(r.Stderr)
		}
	}
}

func (c cgoCases) pointers(t *testing.T) {
	stock := c.Try(t, "pointers", "TREADLE_TUNE=off").Stdout
	if strings.Count(stock, "x") < 10 || strings.Count(stock, ".") < 30 {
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

func (c cgoCases) stress(t *testing.T) {
	dir := t.TempDir()
	r := c.Try(t, "stress "+dir, "GODEBUG=clobberfree=1", "GOGC=20")
	traces, _ := filepath.Glob(filepath.Join(dir, "*.trace"))
	if r.Err != nil || len(traces) == 0 || r.Counts["leaf"]["calls"] == 0 {
		t.Fatalf("got %v, %d traces, the counts %v and\n%s", r.Err, len(traces), r.Counts, r.Stderr)
	}
	for _, name := range traces {
		patchtest.TraceLogs(t, name)
	}
}
