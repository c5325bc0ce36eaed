package bench

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/placement/report"
	"github.com/treadle/treadle/internal/timing"
)

// Every study runs for real, at sizes that do not divide evenly, and is written
// in every form.
func TestEveryStudy(t *testing.T) {
	if testing.Short() {
		t.Skip("starts dozens of processes, and builds a program")
	}
	for _, s := range slices.DeleteFunc(All(), (*Experiment).isRow) {
		t.Run(s.Name, func(t *testing.T) {
			r := s.run(t.Context(), Options{Workers: []int{3}, Sizes: []int{101}, Load: []int{0}, Rounds: 1}, noProgress)
			if r.Skipped != "" {
				t.Skip(r.Skipped)
			}
			if !r.measured() || len(r.Findings) == 0 {
				t.Fatalf("%+v", r)
			}
			if !slices.ContainsFunc(r.Cells, func(c *Cell) bool { return strings.HasPrefix(c.Variant, "treadle") }) {
				t.Error("no variant is Treadle's")
			}
			writeAll(t, r)
			// Ctrl-C may come after any trial of the first round.
			measured := slices.DeleteFunc(r.Cells, func(c *Cell) bool { return c.Variant == bestFixed })
			for n := 1; n < len(measured); n++ {
				cut := &Result{Experiment: s}
				for _, c := range measured[:n] {
					cut.add(c.Variant, c.Point, c.Samples[0])
				}
				s.conclude(cut)
				writeAll(t, cut)
			}
		})
	}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		claim     claim
		low, high float64
		rounds    int
		want      Verdict
	}{
		{faster, 1.1, 2, 6, Confirmed},
		{faster, 1.1, 2, 5, WithinNoise},
		{faster, 0.9, 2, 6, WithinNoise},
		{faster, 0.5, 0.9, 6, Contradicted},
		{slower, 0.5, 0.9, 6, Confirmed},
		{slower, 1.1, 2, 6, Contradicted},
		{tied, 0.98, 1.02, 6, Confirmed},
		{tied, 0.8, 1.2, 6, WithinNoise},
		{tied, 1.1, 1.2, 6, Contradicted},
		{noClaim, 1.1, 2, 6, ""},
	} {
		if got := c.claim.judge(timing.Summary{Low: c.low, High: c.high}, c.rounds); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestDistribution(t *testing.T) {
	xs := append(slices.Repeat([]float64{1}, 99), 101)
	for name, c := range map[string][2]float64{"mean": {mean(xs), 2}, "deviation": {deviation(xs), 10}, "outliers": {outliers(xs), 0.01}} {
		if math.Abs(c[0]-c[1]) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
}

func TestBestFixed(t *testing.T) {
	r := &Result{Experiment: hotPotato()}
	for size, values := range [][]float64{{5, 1, 7}, {5, 1, 3}} {
		for i, variant := range []string{"stock", "treadle", "fixed-cpu"} {
			r.add(variant, Point{Size: size}, Sample{Value: values[i]})
		}
	}
	addBestFixed(r)
	if got := append(r.cell(bestFixed, Point{}).values(), r.cell(bestFixed, Point{Size: 1}).values()...); !slices.Equal(got, []float64{5, 3}) {
		t.Errorf("the best are %v", got)
	}
}

func TestTimeline(t *testing.T) {
	r := &report.Report{
		Samples: []report.Sample{{At: 100}},
		Decisions: []report.Decision{
			{At: 1, Kind: "start", Step: "all"}, {At: 10, Kind: "try", Step: "cpu"}, {At: 20, Kind: "move", Step: "cpu"},
			{At: 30, Kind: "keep", Step: "cpu"}, {At: 60, Kind: "move", Step: "all"},
		},
	}
	got, err := newTimeline(r)
	want := []Stay{{0, 10, "all"}, {10, 20, "trial"}, {20, 60, "cpu"}, {60, 100, "all"}}
	if err != nil || !slices.Equal(got.Stays, want) || got.narrowShare() != 0.4 {
		t.Errorf("got %+v, %v", got, err)
	}
	r.Decisions[4].Error = "refused"
	if _, err := newTimeline(r); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a run that the kernel refused to move gave %v", err)
	}
}

func TestGenerate(t *testing.T) {
	const lines = 10_600
	text := func(seed uint64) ([]byte, uint64) {
		var b bytes.Buffer
		planted, err := generate(t.Context(), &b, lines, seed)
		if err != nil {
			t.Fatal(err)
		}
		return b.Bytes(), planted
	}
	first, planted := text(1)
	again, _ := text(1)
	if other, _ := text(2); !bytes.Equal(first, again) || bytes.Equal(first, other) {
		t.Error("the text does not follow from the seed")
	}
	if n := bytes.Count(first, []byte("\n")); n != lines || len(first) < 530_000 || len(first) > 540_000 {
		t.Errorf("%d lines in %d bytes, want a thousandth of the published file", n, len(first))
	}
	if n := bytes.Count(first, []byte("@example.")); uint64(n) != planted {
		t.Errorf("%d addresses, but it counted %d", n, planted)
	}
}

// forgetful loses every value.
type forgetful struct{ anyDesign }

func (forgetful) lookUp(uintptr) *int { return nil }

func TestWorkloadsCheckTheirAnswers(t *testing.T) {
	idle := func(int) (crew, error) { return func(job) error { return nil }, nil }
	for name, measure := range map[string]func(*trial) error{
		"calls":   func(t *trial) error { return backToBack(t, func(func()) {}) },
		"handles": func(t *trial) error { return cycleHandles(t, forgetful{}) },
		"rows": callers(func() (func(func()) call, error) {
			return func(func()) call { return func(context.Context) error { return nil } }, nil
		}),
		"hashes": hashing("", "", idle).measure,
	} {
		if measure(&trial{Point: Point{Workers: 2, Size: 2}, Slice: time.Microsecond, StepTime: 1}) == nil {
			t.Errorf("%s: work that was not done passed", name)
		}
	}
}
