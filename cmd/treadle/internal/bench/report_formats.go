package bench

import (
	"fmt"
	"strconv"

	"golang.org/x/perf/benchfmt"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

// Benchmarks returns a line for each round of each side, with the names and
// units that BenchmarkCases has.
func (r *Report) Benchmarks() (lines []*benchfmt.Result) {
	for _, res := range r.Document().Results {
		for i, s := range []Side{res.Baseline, res.Treadle, res.Limit} {
			name := fmt.Sprintf("Cases/%s/side=%s", res.Name, [...]string{"baseline", "treadle", "limit"}[i])
			for round, cost := range s.Cost {
				values := []benchfmt.Value{{Value: cost, Unit: "ns/op"}, {Value: s.CPU[round], Unit: "cpu-ns/op"}, {Value: s.Allocs[round], Unit: "mallocs/op"}}
				if len(s.P99) > 0 {
					values = append(values, benchfmt.Value{Value: s.P99[round], Unit: "p99-ns"})
				}
				lines = append(lines, r.Machine.Benchmark(name, s.N, values...))
			}
		}
	}
	return lines
}

// AddTo adds the table and a plot of its ratios to p.
func (r *Report) AddTo(p *page.Page) {
	doc := r.Document()
	p.Heading("Treadle against its baselines")
	p.Text(ratioLegend)
	plot := page.Bars{Title: "Ratio, with its spread", Value: page.Axis{Label: "the baseline's cost over Treadle's (times)", Log: true}}
	var details [][]string
	for _, res := range doc.Results {
		verdict := "within noise"
		if res.RatioLow > 1 {
			verdict = "Treadle gains"
		} else if res.RatioHigh < 1 {
			verdict = "Treadle loses"
		}
		plot.Bars = append(plot.Bars, page.Bar{Name: res.Name, Series: verdict, Value: res.Ratio, Lo: res.RatioLow, Hi: res.RatioHigh})
		details = append(details, []string{res.Name, res.Against, timing.Duration(res.BaselineCPU), timing.Duration(res.TreadleCPU), strconv.Itoa(res.Rounds)})
	}
	if len(details) > 0 {
		p.Bars(plot)
		for _, rows := range r.tables() {
			p.Table(rows[0], rows[1:])
		}
		p.Subheading("Baselines, and CPU time for an operation")
		p.Table([]string{"NAME", "BASELINE", "ITS CPU", "TREADLE'S CPU", "ROUNDS"}, details)
	}
	for _, line := range r.Absences() {
		p.Text(line)
	}
}
