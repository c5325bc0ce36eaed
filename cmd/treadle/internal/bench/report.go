package bench

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A Report is the outcome of [Run].
type Report struct {
	Machine     measure.Machine
	Noise       measure.Noise
	Results     []*Result
	Interrupted bool
}

// Failed returns the number of experiments that failed.
func (r *Report) Failed() int { return len(r.document().Failed) }

// studies returns the results that take a section each.
func (r *Report) studies() []*Result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(res *Result) bool { return res.Experiment.isRow() || !res.measured() })
}

// observeScatter completes the measure of noise, from how far the rounds agree.
func (r *Report) observeScatter() {
	parts := map[string][][]float64{}
	for _, res := range r.Results {
		part := res.Experiment.Name
		if res.Experiment.isRow() {
			part = "the table"
		}
		for _, c := range res.Cells {
			if res.measured() && !res.Experiment.bytes && !res.Experiment.spread {
				parts[part] = append(parts[part], c.values())
			}
		}
	}
	for part, figures := range parts {
		r.Noise.Observe(part, figures)
	}
}

// Remarks returns a line for each experiment that has no figures, and any warning of noise.
func (r *Report) Remarks() (lines []string) {
	for _, res := range r.Results {
		switch name := res.Experiment.Name; {
		case res.Err != "":
			lines = append(lines, "FAILED "+name+": "+res.Err)
		case res.Skipped != "":
			lines = append(lines, "skipped "+name+": "+res.Skipped)
		case res.Interrupted:
			lines = append(lines, "Interrupted before the end of "+name+".")
		}
	}
	if warning := r.Noise.Warning(); warning != "" {
		lines = append(lines, "Warning: "+warning+".")
	}
	return lines
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintln(&b, r.Machine)
	if rows := r.document().Results; len(rows) > 0 {
		fmt.Fprintf(&b, "\n%s%s\n", rowTables(rows), rowLegend)
	}
	for _, res := range r.studies() {
		e := res.Experiment
		conclusion, rest := res.conclusion()
		fmt.Fprintf(&b, "\n%s: %s\nAfter %s.\n\n%s\n%s\n\nConclusion: %v.\n", e.Name, e.asks, e.source, res.table(), res.method(), conclusion)
		for _, f := range rest {
			fmt.Fprintf(&b, "  - %v.\n", f)
		}
		for _, note := range res.Notes {
			fmt.Fprintln(&b, "Note:", note)
		}
	}
	if remarks := r.Remarks(); remarks != nil {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(remarks, "\n"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteBenchmarks writes every sample in Go's benchmark format, which has no place for the Remarks.
func (r *Report) WriteBenchmarks(w io.Writer) error {
	out := benchfmt.NewWriter(w)
	for _, res := range r.Results {
		for _, line := range res.benchmarks(r.Machine) {
			if err := out.Write(line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Result) benchmarks(m measure.Machine) (lines []*benchfmt.Result) {
	if !r.measured() {
		return nil
	}
	e, kind, key := r.Experiment, "Study/", "variant"
	if e.isRow() {
		kind, key = "Cases/", "side"
	}
	for _, c := range r.Cells {
		name := kind + e.Name
		for _, s := range append(r.settings(c.Point), setting{key, c.Variant}) {
			name += "/" + s.name + "=" + s.value
		}
		for _, s := range c.Samples {
			values := []benchfmt.Value{{Value: s.Value, Unit: e.unit() + "/op"}}
			if s.CPU > 0 {
				values = append(values, benchfmt.Value{Value: s.CPU, Unit: "cpu-ns/op"})
			}
			for _, col := range e.columns {
				if x, ok := s.Extra[col.unit]; ok {
					values = append(values, benchfmt.Value{Value: x, Unit: col.unit})
				}
			}
			lines = append(lines, m.Benchmark(name, max(s.N, 1), values...))
		}
	}
	return lines
}

func (e *Experiment) unit() string {
	if e.bytes {
		return "B"
	}
	return "ns"
}
