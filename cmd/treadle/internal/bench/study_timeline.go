package bench

import (
	"os"
	"slices"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/placement/report"
)

// A Timeline is one run under a controller. Its JSON fields are public API.
type Timeline struct {
	Touches []report.Sample `json:"touches"` // running totals; the last is at the end of the run
	Stays   []Stay          `json:"placements"`
}

// A Stay is a stretch of time in one placement.
type Stay struct {
	Start time.Duration `json:"start_ns"`
	End   time.Duration `json:"end_ns"`
	Step  string        `json:"step"` // a step, or onTrial
}

const (
	allCPUs = "all"
	onTrial = "trial" // going to and fro between two steps
)

func readTimeline(name string) (*Timeline, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := report.Read(file)
	if err != nil {
		return nil, err
	}
	return newTimeline(r)
}

func newTimeline(r *report.Report) (*Timeline, error) {
	t := &Timeline{Touches: r.Samples, Stays: []Stay{{Step: allCPUs}}}
	last := func() *Stay { return &t.Stays[len(t.Stays)-1] }
	for _, d := range r.Decisions {
		if d.Error != "" {
			return nil, measure.Unsupported("the controller could not move the program: " + d.Error)
		}
		if d.Kind == "try" {
			d.Step = onTrial
		}
		if d.Step != last().Step {
			last().End = d.At
			t.Stays = append(t.Stays, Stay{Start: d.At, Step: d.Step})
		}
	}
	last().End = last().Start
	if len(r.Samples) > 0 {
		last().End = max(last().End, r.Samples[len(r.Samples)-1].At)
	}
	return t, nil
}

// narrowShare returns the share of the run that was settled on less than all CPUs.
func (t *Timeline) narrowShare() float64 {
	var narrow time.Duration
	for _, s := range t.Stays {
		if s.Step != allCPUs && s.Step != onTrial {
			narrow += s.End - s.Start
		}
	}
	return float64(narrow) / float64(max(1, t.Stays[len(t.Stays)-1].End))
}

// plotTimelines shows the touches and the placement in each controller's median run.
func plotTimelines(p *page.Page, r *Result, at Point) {
	const label = "time since the start"
	names := map[string]string{allCPUs: "all CPUs", onTrial: "on trial", "cpu": "one CPU", "core": "one core", "cache": "one cache", "node": "one node"}
	touches := page.Lines{
		Title: "Touches of channels in the median run" + r.label(at),
		X:     page.Axis{Label: label, Duration: true}, Y: page.Axis{Label: "touches a second"},
	}
	placement := page.Timeline{Title: "Placement in the same runs", Label: label, States: []string{names[allCPUs], names["cpu"], names[onTrial]}}
	for _, c := range r.where(func(p Point) bool { return p == at }) {
		t := c.typical().Timeline
		if t == nil {
			continue
		}
		line, lane := page.Series{Name: c.Variant, Steps: true}, page.Lane{Name: c.Variant}
		var before report.Sample
		for _, s := range t.Touches {
			if d := s.At - before.At; d > time.Millisecond {
				rate := float64(s.Touches-before.Touches) / d.Seconds()
				line.Points = append(line.Points, page.Point{X: float64(before.At), Y: rate}, page.Point{X: float64(s.At), Y: rate})
				before = s
			}
		}
		for _, s := range t.Stays {
			if !slices.Contains(placement.States, names[s.Step]) {
				placement.States = append(placement.States, names[s.Step])
			}
			lane.Spans = append(lane.Spans, page.Span{Start: float64(s.Start), End: float64(s.End), State: slices.Index(placement.States, names[s.Step])})
		}
		touches.Series, placement.Lanes = append(touches.Series, line), append(placement.Lanes, lane)
	}
	p.Lines(touches)
	p.Timeline(placement)
}
