package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
)

// A Report is the measured rows of one run of the command.
type Report struct {
	Machine measure.Machine
	Noise   measure.Noise
	Results []Result
}

// Failed returns the number of cases that failed.
func (r *Report) Failed() (n int) {
	for _, res := range r.Results {
		if res.Err != "" {
			n++
		}
	}
	return n
}

// A Document is the JSON form of a Report. Its fields are public API.
type Document struct {
	Version int             `json:"version"`
	Machine measure.Machine `json:"machine"`
	Results []jsonResult    `json:"results"`
	Skipped []Reason        `json:"skipped,omitempty"`
	Failed  []Reason        `json:"failed,omitempty"`
	Noise   measure.Noise   `json:"noise"`
	Warning string          `json:"warning,omitempty"`
}

type jsonResult struct {
	Result
	BaselineNs     float64 `json:"baseline_ns"`
	TreadleNs      float64 `json:"treadle_ns"`
	BaselineCPU    float64 `json:"baseline_cpu_ns"`
	TreadleCPU     float64 `json:"treadle_cpu_ns"`
	BaselineAllocs float64 `json:"baseline_allocs"`
	TreadleAllocs  float64 `json:"treadle_allocs"`

	// For servers. Each ratio is the baseline's figure over the other.
	BaselineP99 float64 `json:"baseline_p99_ns,omitempty"`
	TreadleP99  float64 `json:"treadle_p99_ns,omitempty"`
	P99Ratio    float64 `json:"p99_ratio,omitempty"`
	P99Low      float64 `json:"p99_ratio_low,omitempty"`
	P99High     float64 `json:"p99_ratio_high,omitempty"`
	LimitRatio  float64 `json:"limit_ratio,omitempty"`
}

// A Reason says why something was skipped, or failed.
type Reason struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Document returns the report in its JSON form.
func (r *Report) Document() Document {
	doc := Document{Version: 1, Machine: r.Machine, Results: []jsonResult{}, Noise: r.Noise, Warning: r.Noise.Warning()}
	for _, res := range r.Results {
		switch {
		case res.Err != "":
			doc.Failed = append(doc.Failed, Reason{res.Name, res.Err})
		case res.Skipped != "":
			doc.Skipped = append(doc.Skipped, Reason{res.Name, res.Skipped})
		default:
			doc.Results = append(doc.Results, res.summary())
		}
	}
	return doc
}

func (r Result) summary() jsonResult {
	b, t, median := r.Baseline, r.Treadle, timing.Median
	j := jsonResult{
		Result: r, BaselineNs: median(b.Cost), TreadleNs: median(t.Cost), BaselineCPU: median(b.CPU), TreadleCPU: median(t.CPU),
		BaselineAllocs: median(b.Allocs), TreadleAllocs: median(t.Allocs), BaselineP99: median(b.P99), TreadleP99: median(t.P99),
	}
	if len(b.P99) > 0 {
		s := timing.Ratio(b.P99, t.P99)
		j.P99Ratio, j.P99Low, j.P99High = s.Median, s.Low, s.High
	}
	if len(r.Limit.Cost) > 0 {
		j.LimitRatio = timing.Ratio(b.Cost, r.Limit.Cost).Median
	}
	return j
}

// tables returns the cells of the whole programs' table and of the operations',
// leaving out one that is empty. Each has a header, then a row per measured case.
func (r *Report) tables() [][][]string {
	head := []string{"NAME", "OPERATION", "BASELINE", "TREADLE", "RATIO", "SPREAD", "TARGET"}
	programs := [][]string{slices.Concat(head, []string{"LIMIT", "P99"})}
	operations := [][]string{slices.Concat(head, []string{"ALLOCS"})}
	for _, res := range r.Document().Results {
		cost := timing.Duration
		if res.P99Ratio > 0 && res.Figure == Wall {
			cost = func(ns float64) string { return digits(1e6/ns) + "k/s" }
		}
		var target, limit, p99 string
		if res.Must > 0 {
			target = fmt.Sprintf("%gx", res.Must)
			if res.Ratio < res.Must {
				target += " missed"
			}
		}
		if res.LimitRatio > 0 {
			limit = digits(res.LimitRatio) + "x"
		}
		if res.P99Ratio > 0 {
			p99 = timing.Duration(res.BaselineP99) + " -> " + timing.Duration(res.TreadleP99)
		}
		row := []string{
			res.Name, res.Op, cost(res.BaselineNs), cost(res.TreadleNs),
			digits(res.Ratio) + "x", digits(res.RatioLow) + "-" + digits(res.RatioHigh), target,
		}
		if strings.HasPrefix(res.Name, programGroup) {
			programs = append(programs, append(row, limit, p99))
		} else {
			operations = append(operations, append(row, formatAllocs(res.BaselineAllocs)+" -> "+formatAllocs(res.TreadleAllocs)))
		}
	}
	return slices.DeleteFunc([][][]string{programs, operations}, func(rows [][]string) bool { return len(rows) == 1 })
}

const ratioLegend = `Ratio: the baseline's cost over Treadle's, so above 1 is a gain. It is the median of interleaved
rounds. Spread: its 95% interval, or the range of under six rounds. --list names each baseline.
Limit: the ratio of a server with no locked thread. k/s: thousands of requests a second.`

// Table returns the rows for a terminal.
func (r *Report) Table() string {
	var b strings.Builder
	for _, rows := range r.tables() {
		tw := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, c := range rows {
			fmt.Fprintf(tw, "%s\t%s\t%8s\t%8s\t%7s\t%s\n", c[0], c[1], c[2], c[3], c[4], strings.Join(c[5:], "\t"))
		}
		tw.Flush()
		b.WriteString("\n")
	}
	fmt.Fprintln(&b, ratioLegend)
	for _, line := range r.Absences() {
		fmt.Fprintln(&b, line)
	}
	return b.String()
}

// Absences returns a line for each case that was skipped, or failed.
func (r *Report) Absences() (lines []string) {
	doc := r.Document()
	for _, s := range doc.Skipped {
		lines = append(lines, "skipped "+s.Name+": "+s.Reason)
	}
	for _, f := range doc.Failed {
		lines = append(lines, "FAILED "+f.Name+": "+f.Reason)
	}
	return lines
}

func digits(x float64) string { return timing.Digits(x, 3) }

func formatAllocs(perOp float64) string { return digits(math.Round(100*perOp) / 100) }

func percentile(samples []time.Duration, p float64) float64 {
	return float64(timing.Percentile(samples, p))
}
