// Package timing is the method behind every timing of Treadle: variants take turns,
// each ratio is taken within a round, and a figure is the median of the rounds with
// its interval. The benchmarks, doctor's trials and the examples all use it.
package timing

import (
	"fmt"
	"io"
	"iter"
	"time"
)

// Turns yields the order in which n variants run in a round. A different one leads
// each round, so that drift and another's leftovers favour none.
func Turns(round, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for turn := 0; turn < n && yield((round+turn)%n); turn++ {
		}
	}
}

// A Variant is one way to do some work.
type Variant struct {
	Name  string
	Trial func() ([]time.Duration, error) // does it once, and returns a time for each figure
}

// Compare runs n rounds of the variants, and writes a table of the named figures.
// The first variant is the baseline.
func Compare(w io.Writer, n int, figures []string, variants ...Variant) error {
	if n < 1 {
		return fmt.Errorf("%d rounds: it takes at least 1", n)
	}
	type cell struct{ figure, variant int }
	samples := map[cell][]float64{}
	for round := range n {
		for v := range Turns(round, len(variants)) {
			times, err := variants[v].Trial()
			if err != nil {
				return fmt.Errorf("%s: %w", variants[v].Name, err)
			}
			for f, d := range times {
				samples[cell{f, v}] = append(samples[cell{f, v}], float64(d))
			}
		}
	}
	rows := [][]string{{"FIGURE", "VARIANT", "MEDIAN", "SPEED", "SPREAD"}}
	for f, figure := range figures {
		base := samples[cell{f, 0}]
		rows = append(rows, []string{figure, variants[0].Name, Duration(Median(base)), "", ""})
		for v := 1; v < len(variants); v++ {
			speed := Ratio(base, samples[cell{f, v}])
			rows = append(rows, []string{"", variants[v].Name, Duration(Median(samples[cell{f, v}])), Times(speed.Median), speed.Spread(Times)})
		}
	}
	_, err := fmt.Fprintln(w, Table(rows))
	return err
}
