package bench

import (
	"encoding/json"
	"io"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
)

// The exported fields of these types are public API, in format 1.
type (
	document struct {
		Version     int             `json:"version"`
		Machine     measure.Machine `json:"machine"`
		Results     []rowSummary    `json:"results"`
		Skipped     []reason        `json:"skipped,omitempty"`
		Failed      []reason        `json:"failed,omitempty"`
		Noise       measure.Noise   `json:"noise"`
		Warning     string          `json:"warning,omitempty"`
		Experiments []studySummary  `json:"experiments,omitempty"`
		Interrupted bool            `json:"interrupted,omitempty"`
	}
	reason struct {
		Name   string `json:"name"`
		Reason string `json:"reason"`
	}
	// A rowSummary is a row at one point. Each ratio is the baseline's figure over the other.
	rowSummary struct {
		Name    string `json:"name"`
		Op      string `json:"operation"`
		Against string `json:"baseline"`
		Figure  string `json:"figure,omitempty"`
		Point
		Rounds         int     `json:"rounds"`
		Ratio          float64 `json:"ratio"`
		RatioLow       float64 `json:"ratio_low"`
		RatioHigh      float64 `json:"ratio_high"`
		Must           float64 `json:"must"` // Format 1 has two targets for the ratio. Zero means none.
		Aim            float64 `json:"aim"`
		BaselineNs     float64 `json:"baseline_ns"`
		TreadleNs      float64 `json:"treadle_ns"`
		BaselineCPU    float64 `json:"baseline_cpu_ns"`
		TreadleCPU     float64 `json:"treadle_cpu_ns"`
		BaselineAllocs float64 `json:"baseline_allocs"`
		TreadleAllocs  float64 `json:"treadle_allocs"`
		BaselineP99    float64 `json:"baseline_p99_ns,omitempty"`
		TreadleP99     float64 `json:"treadle_p99_ns,omitempty"`
		P99Ratio       float64 `json:"p99_ratio,omitempty"`
		P99Low         float64 `json:"p99_ratio_low,omitempty"`
		P99High        float64 `json:"p99_ratio_high,omitempty"`
		LimitRatio     float64 `json:"limit_ratio,omitempty"`

		label string // of the point, if the user chose it
		built bool   // it compares two builds of a program
	}
	studySummary struct {
		Name       string        `json:"name"`
		Source     string        `json:"source"`
		Op         string        `json:"operation"`
		Unit       string        `json:"unit"`
		Verdict    Verdict       `json:"verdict"`
		Conclusion string        `json:"conclusion"`
		Findings   []Finding     `json:"findings,omitempty"`
		Notes      []string      `json:"notes,omitempty"`
		Cells      []cellSummary `json:"cells"`
	}
	cellSummary struct {
		Variant string `json:"variant"`
		Point
		Median    float64            `json:"median"`
		Low       float64            `json:"low"`
		High      float64            `json:"high"`
		CPU       float64            `json:"cpu_ns,omitempty"`
		Metrics   map[string]float64 `json:"metrics,omitempty"`
		Published string             `json:"published,omitempty"`
		Samples   []float64          `json:"samples"`
		Timeline  *Timeline          `json:"timeline,omitempty"`
	}
)

// WriteJSON writes the report as one JSON document.
func (r *Report) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(r.document())
}

func (r *Report) document() document {
	doc := document{Version: 1, Machine: r.Machine, Results: []rowSummary{}, Noise: r.Noise, Warning: r.Noise.Warning(), Interrupted: r.Interrupted}
	for _, res := range r.Results {
		switch e := res.Experiment; {
		case res.Err != "":
			doc.Failed = append(doc.Failed, reason{e.Name, res.Err})
		case res.Skipped != "":
			doc.Skipped = append(doc.Skipped, reason{e.Name, res.Skipped})
		case e.isRow():
			doc.Results = append(doc.Results, res.asRows()...)
		case res.measured():
			doc.Experiments = append(doc.Experiments, res.asStudy())
		}
	}
	return doc
}

func (r *Result) asRows() (rows []rowSummary) {
	e := r.Experiment
	for _, p := range r.points() {
		b, t := r.cell("baseline", p), r.cell("treadle", p)
		if t == nil { // The first round was interrupted.
			continue
		}
		ratio, tail := timing.Ratio(b.values(), t.values()), timing.Ratio(b.extra(p99), t.extra(p99))
		rows = append(rows, rowSummary{
			Name: e.Name, Op: p.expand(e.op), Against: e.variants[0].about, Figure: e.row.work.figure, Point: p,
			Rounds: min(len(b.Samples), len(t.Samples)), Ratio: ratio.Median, RatioLow: ratio.Low, RatioHigh: ratio.High,
			BaselineNs: b.summary().Median, TreadleNs: t.summary().Median, BaselineCPU: b.cpu(), TreadleCPU: t.cpu(),
			BaselineAllocs: timing.Median(b.extra(allocsPerOp)), TreadleAllocs: timing.Median(t.extra(allocsPerOp)),
			BaselineP99: timing.Median(b.extra(p99)), TreadleP99: timing.Median(t.extra(p99)),
			P99Ratio: tail.Median, P99Low: tail.Low, P99High: tail.High,
			LimitRatio: timing.Ratio(b.values(), r.cell("limit", p).values()).Median,
			label:      r.label(p), built: e.row.work.program != nil,
		})
	}
	return rows
}

func (r *Result) asStudy() studySummary {
	e := r.Experiment
	conclusion, _ := r.conclusion()
	doc := studySummary{e.Name, e.source, e.op, e.unit(), conclusion.Verdict, conclusion.Text, r.Findings, r.Notes, nil}
	for _, c := range r.Cells {
		metrics, sum := map[string]float64{}, c.summary()
		for _, col := range e.columns {
			if x, ok := col.value(c); ok {
				metrics[col.unit] = x
			}
		}
		doc.Cells = append(doc.Cells, cellSummary{c.Variant, c.Point, sum.Median, sum.Low, sum.High, c.cpu(),
			metrics, e.published(c.Variant, c.Point), c.values(), c.typical().Timeline})
	}
	return doc
}
