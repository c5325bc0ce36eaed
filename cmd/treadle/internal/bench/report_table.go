package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/internal/timing"
)

// A column is a further figure that an experiment takes.
type column struct {
	head   string
	unit   string // its name in JSON, in the benchmark format and in Sample.Extra
	format func(float64) string
	of     func(values []float64) float64 // if nil, the median of Sample.Extra
}

var (
	bytesPerOp  = column{head: "BYTES", unit: "B/op", format: whole}
	allocsPerOp = column{head: "ALLOCS", unit: "allocs/op", format: formatAllocs}
)

func (col column) value(c *Cell) (float64, bool) {
	if col.of != nil {
		return col.of(c.values()), true
	}
	xs := c.extra(col)
	return timing.Median(xs), xs != nil
}

func digits(x float64) string { return timing.Digits(x, 3) }

func formatAllocs(perOp float64) string { return digits(math.Round(100*perOp) / 100) }

func whole(x float64) string   { return strconv.FormatFloat(x, 'f', 0, 64) }
func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }

func formatBytes(n float64) string {
	switch {
	case math.Abs(n) < 1000:
		return whole(n) + " B"
	case math.Abs(n) < 1000<<10:
		return digits(n/(1<<10)) + " KiB"
	}
	return digits(n/(1<<20)) + " MiB"
}

func (s *Experiment) format(value float64) string {
	if s.bytes {
		return formatBytes(value)
	}
	return timing.Duration(value)
}

// A setting is a parameter's name in one experiment, and its value.
type setting struct{ name, value string }

// settings lists the parameters that have a meaning in r, with their values at p.
// A row has none at its usual point.
func (r *Result) settings(p Point) (list []setting) {
	s := r.Experiment
	if s.isRow() && len(r.points()) == 1 && (p == s.usual() || p == s.points(Options{Scale: Quick})[0]) {
		return nil
	}
	if p.Mode != "" {
		list = append(list, setting{"mode", p.Mode})
	}
	if _, most := r.span(loadOf); most > 0 || s.load.name != "" {
		list = append(list, setting{"load", strconv.Itoa(p.Load)})
	}
	if p.Workers != 0 {
		list = append(list, setting{s.workers.name, strconv.Itoa(p.Workers)})
	}
	if p.Size != 0 {
		list = append(list, setting{s.size.name, strconv.Itoa(p.Size)})
	}
	return list
}

// label describes p for a title, as in " (workers 8, hashes 10)".
func (r *Result) label(p Point) string {
	var words []string
	for _, s := range r.settings(p) {
		words = append(words, s.name+" "+s.value)
	}
	if words == nil {
		return ""
	}
	return " (" + strings.Join(words, ", ") + ")"
}

// table returns a line for each cell.
func (r *Result) table() string {
	s := r.Experiment
	var head []string
	for _, setting := range r.settings(r.Cells[0].Point) {
		head = append(head, strings.ToUpper(setting.name))
	}
	head = append(head, "VARIANT", "MEDIAN", "INTERVAL", "CPU", "SPEED")
	for _, col := range s.columns {
		head = append(head, col.head)
	}
	rows := [][]string{append(head, "PUBLISHED")}
	for i, c := range r.Cells {
		var row []string
		for _, setting := range r.settings(c.Point) {
			if i > 0 && r.Cells[i-1].Point == c.Point {
				setting.value = ""
			}
			row = append(row, setting.value)
		}
		rows = append(rows, append(row, r.figures(c)...))
	}
	return timing.Table(rows)
}

func (r *Result) figures(c *Cell) []string {
	s, sum := r.Experiment, c.summary()
	var interval, cpu, speed string
	if len(c.Samples) > 1 {
		interval = sum.Spread(s.format)
	}
	if c.cpu() > 0 {
		cpu = timing.Duration(c.cpu())
	}
	if xs := r.speed(c); xs != nil {
		speed = timing.Times(timing.Summarize(xs).Median)
	}
	row := []string{c.Variant, s.format(sum.Median), interval, cpu, speed}
	for _, col := range s.columns {
		text := ""
		if x, ok := col.value(c); ok {
			text = col.format(x)
		}
		row = append(row, text)
	}
	return append(row, s.published(c.Variant, c.Point))
}

// speed compares c with the study's first variant, if that means anything.
func (r *Result) speed(c *Cell) []float64 {
	if r.Experiment.bytes || r.Experiment.spread {
		return nil
	}
	return r.speedUp(c.Variant, r.Experiment.variants[0].name, func(p Point) bool { return p == c.Point })
}

// method says what the table's figures are.
func (r *Result) method() string {
	rounds := slices.Max(distinct(r.Cells, func(c *Cell) int { return len(c.Samples) }))
	interval := "95% interval"
	if rounds < timing.EnoughRounds {
		interval = "range"
	}
	text := fmt.Sprintf("Figures are for %s: the median and %s of %d interleaved rounds, a fresh process each.", r.Experiment.op, interval, rounds)
	text += "\nA verdict is on a claim's direction, not its size."
	if r.speed(r.Cells[len(r.Cells)-1]) != nil {
		text += " Speed is relative to " + r.Experiment.variants[0].name + "."
	}
	return text
}
