package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
	"github.com/treadle/treadle/mainthread"
)

func TestMain(m *testing.M) {
	mainthread.Init(func() {
		measure.Serve()
		remove, err := measure.Scratch()
		if err != nil {
			panic(err)
		}
		defer remove()
		m.Run()
	})
}

func noProgress(int) {}

func writeAll(t *testing.T, r *Result) string {
	t.Helper()
	var b bytes.Buffer
	all := &Report{Results: []*Result{r}}
	if err := errors.Join(all.WriteText(&b), all.WriteJSON(&b), all.WriteBenchmarks(&b), all.Page("").Write(&b)); err != nil {
		t.Fatal(err)
	}
	if bad := regexp.MustCompile(`.*(NaN|Inf\b|%!| # ).*`).Find(b.Bytes()); bad != nil {
		t.Errorf("the output has %q", bad)
	}
	return b.String()
}

// script returns a workload whose figure is f's.
func script(f func(variant string, p Point) (float64, error)) workload {
	return func(t *trial) error {
		value, err := f(t.Variant, t.Point)
		t.Samples = []Sample{{Value: value, Extra: map[string]float64{p99.unit: 0}}} // as from a coarse clock
		return err
	}
}

// scripted returns a study of variants a and b at two sizes, whose trials are f.
func scripted(f func(variant string, p Point) (float64, error)) *Experiment {
	return &Experiment{
		Name: "scripted", rounds: [scales]int{8}, size: usually("size", 2, 1, 2),
		variants:  []variant{{name: "a", measure: script(f), external: true}, {name: "b", measure: script(f), external: true}},
		published: func(string, Point) string { return "" },
		conclude:  func(r *Result) { r.find(faster, r.speedUp("b", "a", everywhere), timing.Times, "b was # as fast") },
		plot:      plotHashing,
	}
}

func TestRoundsInterleaveAndCancelDrift(t *testing.T) {
	var order []string
	r := scripted(func(variant string, p Point) (float64, error) {
		drift := float64(1 + len(order)/4)
		order = append(order, fmt.Sprint(variant, p.Size))
		return drift * map[string]float64{"a1": 2, "b1": 1, "a2": 80, "b2": 10}[order[len(order)-1]], nil
	}).run(t.Context(), Options{}, noProgress)
	if got, want := strings.Join(order[:8], " "), "a1 b1 a2 b2 b1 a1 b2 a2"; got != want {
		t.Errorf("order %s, want %s", got, want)
	}
	if want := "Conclusion: confirmed: b was 4.00x (4.00-4.00x) as fast."; !strings.Contains(writeAll(t, r), want) {
		t.Errorf("findings %v, want %s", r.Findings, want)
	}
}

func TestWaysToEnd(t *testing.T) {
	for want, failure := range map[string]error{
		"FAILED scripted: a: wrong answer": errors.New("wrong answer"),
		"skipped scripted: a: no cgo":      measure.Unsupported("no cgo"),
		"these are the rounds so far":      context.Canceled,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		trials := 0
		r := scripted(func(string, Point) (float64, error) {
			if trials++; trials < 6 {
				return 1, nil
			} else if errors.Is(failure, context.Canceled) {
				cancel()
			}
			return 0, failure
		}).run(ctx, Options{}, noProgress)
		cancel()
		out := writeAll(t, r)
		if !strings.Contains(out, want) || strings.Contains(out, "Conclusion") != r.Interrupted {
			t.Errorf("after %q:\n%s", failure, out)
		}
	}
}
