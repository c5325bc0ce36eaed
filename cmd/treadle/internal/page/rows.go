package page

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// axisHeight is the room that the horizontal axis takes, in points.
const axisHeight = 44

// Bars is a chart of horizontal bars, each labelled with its value.
type Bars struct {
	Title string
	Value Axis
	Bars  []Bar
}

// A Bar is one row. If Lo < Hi, they are drawn as its interval.
type Bar struct {
	Name          string
	Series        string // bars of one series share a colour and an entry in the legend
	Value, Lo, Hi float64
}

// Bars adds a bar chart, with the first bar on top.
func (p *Page) Bars(b Bars) {
	c := newChart()
	var names, series []string
	for i, bar := range b.Bars {
		names = append(names, bar.Name)
		if !slices.Contains(series, bar.Series) {
			c.name(len(series), bar.Series)
			series = append(series, bar.Series)
		}
		if !b.Value.shows(bar.Value) {
			continue
		}
		row, interval := -float64(i), b.Value.showsInterval(bar.Lo, bar.Hi)
		c.include(bar.Value, row)
		if interval {
			c.include(bar.Lo, row)
			c.include(bar.Hi, row)
		}
		c.Add(painter(func(dc draw.Canvas, x, y func(float64) vg.Length) {
			start, end := dc.Min.X, x(bar.Value)
			if !b.Value.Log {
				start = x(0)
			}
			fill(dc, colorOf(slices.Index(series, bar.Series)), start, y(row-0.35), end, y(row+0.35))
			if interval {
				dc.StrokeLine2(draw.LineStyle{Color: color.Black, Width: 1}, x(bar.Lo), y(row), x(bar.Hi), y(row))
				end = max(end, x(bar.Hi))
			}
			label(dc, b.Value.format(bar.Value), max(start, end)+4, y(row), 9, text.XLeft)
		}))
	}
	if c.drawn {
		if b.Value.Log {
			c.X.Min /= 2 // The shortest bar needs a length.
		}
		b.Value.apply(&c.X)
		c.rows(names)
	}
	p.chart(b.Title, c, vg.Length(axisHeight+20*len(names)), 44)
}

// A Timeline shows which state each of several things was in, and when.
type Timeline struct {
	Title  string
	Label  string   // of the horizontal axis; "time" if empty
	States []string // the legend; a Span's State is an index into it
	Lanes  []Lane
}

// A Lane is one row of a timeline.
type Lane struct {
	Name  string
	Spans []Span
}

// A Span is a stretch of one state, in nanoseconds from the start.
type Span struct {
	Start, End float64
	State      int
	// Lo and Hi, if Lo < Hi, are the part of the lane's height that the span
	// takes, from 0 to 1. That stacks states which share a stretch.
	Lo, Hi float64
}

// Timeline adds a timeline, with the first lane on top.
func (p *Page) Timeline(t Timeline) {
	c := newChart()
	for i, state := range t.States {
		c.name(i, state)
	}
	axis := Axis{Label: t.Label, Duration: true}
	if axis.Label == "" {
		axis.Label = "time"
	}
	var names []string
	for i, lane := range t.Lanes {
		names = append(names, lane.Name)
		// One path for each state keeps the page small, and shows no seams.
		byState := make([][]Span, len(t.States))
		for _, s := range lane.Spans {
			if axis.showsInterval(s.Start, s.End) && 0 <= s.State && s.State < len(byState) {
				if s.Lo >= s.Hi {
					s.Lo, s.Hi = 0, 1
				}
				byState[s.State] = append(byState[s.State], s)
				c.include(s.Start, 0)
				c.include(s.End, 0)
			}
		}
		bottom := -float64(i) - 0.4
		c.Add(painter(func(dc draw.Canvas, x, y func(float64) vg.Length) {
			for state, spans := range byState {
				var path vg.Path
				for _, s := range spans {
					path = append(path, vg.Rectangle{
						Min: vg.Point{X: x(s.Start), Y: y(bottom + 0.8*s.Lo)},
						Max: vg.Point{X: max(x(s.End), x(s.Start)+0.4), Y: y(bottom + 0.8*s.Hi)},
					}.Path()...)
				}
				if path != nil {
					dc.SetColor(colorOf(state))
					dc.Fill(path)
				}
			}
		}))
	}
	if c.drawn {
		axis.apply(&c.X)
		c.rows(names)
	}
	p.chart(t.Title, c, vg.Length(axisHeight+18*len(names)), 12)
}
