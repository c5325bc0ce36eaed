package bench

import (
	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

const rowLegend = `Ratio: the baseline's cost over Treadle's, so above 1 is a gain. It is the median of interleaved
rounds. Spread: its 95% interval, or the range of under six rounds. --list names each baseline.
Limit: the ratio of a server with no locked thread. k/s: thousands of requests a second.`

// levelSpread is how far a tie's spread may reach. A wider one could hide a gain or a loss.
const levelSpread = 1.25

// verdict says whether all of the spread is on one side, and the ratio is more than a tie.
func (r rowSummary) verdict() string {
	switch {
	case r.RatioLow > 1 && r.Ratio > tied.high:
		return "gain"
	case r.RatioHigh < 1 && r.Ratio < tied.low:
		return "LOSS"
	case tied.low <= r.Ratio && r.Ratio <= tied.high && r.RatioLow > 1/levelSpread && r.RatioHigh < levelSpread:
		return "level"
	}
	return "unclear"
}

// rowTables returns a table of the unmodified programs, and one of the library.
func rowTables(rows []rowSummary) (text string) {
	for _, section := range []struct {
		title string
		built bool
	}{{"Unmodified programs: treadle build against go build", true}, {"The library, against the usual way", false}} {
		lines := [][]string{{"NAME", "OPERATION", "BASELINE", "TREADLE", "RATIO", "SPREAD", "VERDICT", "LIMIT", "P99"}}
		for _, r := range rows {
			if r.built == section.built {
				lines = append(lines, r.cells())
			}
		}
		if len(lines) > 1 {
			text += section.title + "\n" + timing.Table(lines) + "\n"
		}
	}
	return text
}

func (r rowSummary) cells() []string {
	cost, limit, tail := timing.Duration, "", ""
	if r.P99Ratio > 0 {
		tail = cost(r.BaselineP99) + " -> " + cost(r.TreadleP99)
		if r.Figure == "" {
			cost = func(ns float64) string { return digits(1e6/ns) + "k/s" }
		}
	}
	if r.LimitRatio > 0 {
		limit = timing.Times(r.LimitRatio)
	}
	spread := timing.Summary{Low: r.RatioLow, High: r.RatioHigh}.Spread(timing.Times)
	return []string{r.Name, r.Op + r.label, cost(r.BaselineNs), cost(r.TreadleNs), timing.Times(r.Ratio), spread, r.verdict(), limit, tail}
}

func plotRows(p *page.Page, rows []rowSummary) {
	plot := page.Bars{Title: "Ratio, with its spread", Value: page.Axis{Label: "the baseline's cost over Treadle's (times)", Log: true}}
	for _, r := range rows {
		plot.Bars = append(plot.Bars, page.Bar{Name: r.Name + r.label, Series: r.verdict(), Value: r.Ratio, Lo: r.RatioLow, Hi: r.RatioHigh})
	}
	p.Heading("Treadle against its baselines")
	p.Bars(plot)
	p.Code(rowTables(rows))
	p.Text(rowLegend)
}
