package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/treadle/treadle/internal/timing"
)

// A Result is what one run of an experiment found.
type Result struct {
	Experiment *Experiment
	Cells      []*Cell   // by point, then variant
	Findings   []Finding // the first is the conclusion
	Notes      []string

	Interrupted  bool
	Skipped, Err string // why it could not run, or failed
}

// A Cell holds the samples of one variant at one point, in the order of the rounds.
type Cell struct {
	Point
	Variant string
	Samples []Sample
}

// A Sample is one measurement.
type Sample struct {
	Part       string             // if a trial measures several things, what to add to the variant's name
	Value, CPU float64            // for one operation
	N          int                // operations
	Extra      map[string]float64 // by unit
	Growth     []float64          // the value at even steps of the way, from the start
	Timeline   *Timeline
}

func (r *Result) measured() bool { return r.Err == "" && r.Skipped == "" && len(r.Cells) > 0 }

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Result) cell(variant string, p Point) *Cell {
	for _, c := range r.Cells {
		if c.Variant == variant && c.Point == p {
			return c
		}
	}
	return nil
}

func (r *Result) add(variant string, p Point, s Sample) {
	c := r.cell(variant, p)
	if c == nil {
		c = &Cell{Point: p, Variant: variant}
		at := len(r.Cells)
		for i, other := range r.Cells {
			if other.Point == p {
				at = i + 1
			}
		}
		r.Cells = slices.Insert(r.Cells, at, c)
	}
	c.Samples = append(c.Samples, s)
}

// distinct returns the different values of key among cells, in their order.
func distinct[K comparable](cells []*Cell, key func(*Cell) K) (keys []K) {
	for _, c := range cells {
		if k := key(c); !slices.Contains(keys, k) {
			keys = append(keys, k)
		}
	}
	return keys
}

func (r *Result) points() []Point { return distinct(r.Cells, func(c *Cell) Point { return c.Point }) }

// A filter picks points.
type filter func(Point) bool

func everywhere(Point) bool { return true }

func (r *Result) where(keep filter) []*Cell {
	return slices.DeleteFunc(slices.Clone(r.Cells), func(c *Cell) bool { return !keep(c.Point) })
}

// span returns the least and the greatest value that a parameter took.
func (r *Result) span(parameter func(*Cell) int) (least, most int) {
	values := distinct(r.Cells, parameter)
	return slices.Min(values), slices.Max(values)
}

func workersOf(c *Cell) int { return c.Workers }
func sizeOf(c *Cell) int    { return c.Size }
func loadOf(c *Cell) int    { return c.Load }

func (c *Cell) each(figure func(Sample) float64) (xs []float64) {
	if c != nil {
		for _, s := range c.Samples {
			xs = append(xs, figure(s))
		}
	}
	return xs
}

func (c *Cell) values() []float64       { return c.each(func(s Sample) float64 { return s.Value }) }
func (c *Cell) summary() timing.Summary { return timing.Summarize(c.values()) }
func (c *Cell) cpu() float64 {
	return timing.Median(c.each(func(s Sample) float64 { return s.CPU }))
}

// extra returns the values of a column, from the samples that have one.
func (c *Cell) extra(col column) (xs []float64) {
	for _, s := range c.Samples {
		if x, ok := s.Extra[col.unit]; ok {
			xs = append(xs, x)
		}
	}
	return xs
}

// typical returns the sample whose value is the median.
func (c *Cell) typical() Sample {
	values := c.values()
	return c.Samples[slices.Index(values, slices.Sorted(slices.Values(values))[len(values)/2])]
}

// paired combines the values that two cells had in each round that both finished.
func paired(a, b *Cell, combine func(a, b float64) float64) []float64 {
	return timing.Paired(a.values(), b.values(), combine)
}

// speedUp returns, for each round, how many times as fast as base the variant
// was: the geometric mean over the chosen points.
func (r *Result) speedUp(variant, base string, at filter) []float64 {
	var (
		sums   []float64
		points int
	)
	for _, p := range r.points() {
		// Under a nanosecond is real for a direct call, but zero is a coarse clock.
		logs := paired(r.cell(base, p), r.cell(variant, p), func(a, b float64) float64 { return math.Log(max(a, 0.01) / max(b, 0.01)) })
		if !at(p) || len(logs) == 0 {
			continue
		}
		if points++; points == 1 {
			sums = make([]float64, len(logs))
		}
		sums = sums[:min(len(sums), len(logs))]
		for i := range sums {
			sums[i] += logs[i]
		}
	}
	for i := range sums {
		sums[i] = math.Exp(sums[i] / float64(points))
	}
	return sums
}
