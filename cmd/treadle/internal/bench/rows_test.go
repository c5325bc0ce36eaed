package bench

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// Each of the library's rows runs for real, once, at sizes that are not its own.
// .ci/checks/study runs those that build programs.
func TestLibraryRows(t *testing.T) {
	if testing.Short() {
		t.Skip("starts over a hundred processes")
	}
	for _, e := range All() {
		if !e.isRow() || e.row.work.program != nil {
			continue
		}
		e.row.length = 80 * time.Millisecond
		t.Run(e.Name, func(t *testing.T) {
			r := e.run(t.Context(), Options{Workers: []int{3}, Sizes: []int{7}, Load: []int{0}, Rounds: 1}, noProgress)
			if r.Skipped != "" {
				t.Skip(r.Skipped)
			}
			if rows := r.asRows(); r.Err != "" || len(rows) != 1 || rows[0].Ratio <= 0 || strings.Contains(rows[0].Op, "{") {
				t.Fatalf("%s\n%+v", r.Err, rows)
			}
			writeAll(t, r)
		})
	}
}

// scriptedRow returns a row whose trials are f.
func scriptedRow(f func(variant string, p Point) (float64, error)) *Experiment {
	e := group("a/", "", []row{{name: "b", op: "{size} µs", size: microseconds(5), work: sides{baseline: script(f), treadle: script(f)}}})[0]
	e.variants[0].external, e.variants[1].external = true, true
	return e
}

func TestRowAtEachPoint(t *testing.T) {
	costs := map[string][]float64{"baseline": {100, 300, 800}, "treadle": {10, 20, 20}}
	trials := map[Point]int{}
	e := scriptedRow(func(variant string, p Point) (float64, error) {
		round := trials[p] / 2
		if trials[p]++; variant == "treadle" {
			return costs[variant][round] * float64(p.Size), nil
		}
		return costs[variant][round], nil
	})
	// With no time to spare, it runs the fewest rounds.
	out := writeAll(t, e.run(t.Context(), Options{Scale: Default, Sizes: []int{100, 1}, Time: time.Nanosecond}, func(int) { time.Sleep(time.Millisecond) }))
	for _, want := range []string{
		`a/b +1 µs \(microseconds 1\) +300 ns +20 ns +15x +10-40x +gain\n`,
		`a/b +100 µs \(microseconds 100\) +300 ns +2 µs +0.15x +0.10-0.40x +LOSS\n`,
		`BenchmarkCases/a/b/microseconds=100/side=treadle-\d+ 1 1000 ns/op`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %q in:\n%.2000s", want, out)
		}
	}
}

func TestRowTooFineForTheClock(t *testing.T) {
	r := scriptedRow(func(string, Point) (float64, error) { return 0, nil }).run(t.Context(), Options{Rounds: 1}, noProgress)
	if out := writeAll(t, r); !strings.Contains(out, "skipped a/b: baseline: this system's clock") {
		t.Error(out)
	}
}

func TestRowVerdicts(t *testing.T) {
	for x, want := range map[[3]float64]string{
		{1.01, 1.1, 2}: "gain", {0.5, 0.9, 0.99}: "LOSS", {0.97, 0.98, 0.99}: "level", {0.9, 1.5, 2}: "unclear", {0.1, 1, 5}: "unclear",
	} {
		if got := (rowSummary{RatioLow: x[0], Ratio: x[1], RatioHigh: x[2]}).verdict(); got != want {
			t.Errorf("%v is %s, want %s", x, got, want)
		}
	}
}

func TestSelect(t *testing.T) {
	names := func(args ...string) (names []string) {
		picked, err := Select(args)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range picked {
			names = append(names, e.Name)
		}
		return names
	}
	if got := names("http", "pool/do", "thread/go", "pool/do"); !slices.Equal(got, []string{"thread/go", "pool/do", "http"}) {
		t.Errorf("got %v", got)
	}
	if table := names(); !strings.HasPrefix(table[0], "program/build-") || slices.Contains(table, "thread/one-cpu") || slices.Contains(table, "http") {
		t.Errorf("the default table is %v", table)
	}
	if !slices.Contains(names("thread"), "thread/one-cpu") {
		t.Error("a group leaves out a row")
	}
	for _, e := range All() {
		if got := names(e.Name); len(got) != 1 {
			t.Errorf("%s picks %v", e.Name, got)
		}
	}
	if _, err := Select([]string{"thr"}); err == nil {
		t.Error("part of a name was accepted")
	}
}
