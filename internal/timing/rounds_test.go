package timing

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"
)

// The ranks are those of the sign test's tables.
func TestSummarize(t *testing.T) {
	for n, want := range map[int]Summary{
		0: {}, 1: {1, 1, 1}, 2: {1.5, 1, 2}, 5: {3, 1, 5}, 6: {3.5, 1, 6}, 8: {4.5, 1, 8}, 9: {5, 2, 8},
		20: {10.5, 6, 15}, 100: {50.5, 40, 61}, 2000: {1000.5, 956, 1045},
	} {
		var xs []float64
		for i := range n {
			xs = append(xs, float64(n-i))
		}
		if got := Summarize(xs); got != want {
			t.Errorf("1 to %d: got %v, want %v", n, got, want)
		}
	}
}

func TestCompareInterleavesAndDivides(t *testing.T) {
	var order, out strings.Builder
	scripted := func(name string, costs ...time.Duration) Variant {
		return Variant{name, func() ([]time.Duration, error) {
			order.WriteString(name)
			cost := costs[0]
			costs = costs[1:]
			return []time.Duration{cost, time.Second}, nil
		}}
	}
	err := Compare(&out, 3, []string{"first", "second"}, scripted("a", 100, 300, 800), scripted("b", 10, 20, 20))
	const want = `FIGURE  VARIANT  MEDIAN  SPEED  SPREAD
first   a        300 ns
        b        20 ns   15x    10-40x
second  a        1 s
        b        1 s     1.00x  1.00-1.00x

`
	if err != nil || order.String() != "abbaab" || out.String() != want {
		t.Errorf("ran %s, and got %v and\n%s", &order, err, &out)
	}
}

func TestCompareFails(t *testing.T) {
	wrong := errors.New("wrong answer")
	failing := Variant{"a", func() ([]time.Duration, error) { return nil, wrong }}
	if err := Compare(io.Discard, 1, nil, failing); !errors.Is(err, wrong) {
		t.Errorf("a failed trial gave %v", err)
	}
	if Compare(io.Discard, 0, nil) == nil {
		t.Error("no rounds were accepted")
	}
}

func TestDuration(t *testing.T) {
	for ns, want := range map[float64]string{0: "0 ns", 35.26: "35.3 ns", 999.7: "1 µs", 1.5e6: "1.5 ms", 4321e9: "4320 s"} {
		if got := Duration(ns); got != want {
			t.Errorf("Duration(%v) = %q, want %q", ns, got, want)
		}
	}
}

func TestTableLeavesOutEmptyColumns(t *testing.T) {
	if got := Table([][]string{{"A", "B", "C"}, {"one", "", ""}, {"", "", "µ"}}); got != "A    C\none\n     µ\n" {
		t.Errorf("got %q", got)
	}
}
