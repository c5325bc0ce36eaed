package page

import (
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a plot of one or more series against the same axes.
type Lines struct {
	Title  string
	X, Y   Axis
	Series []Series
}

// A Series is one line.
type Series struct {
	Name   string
	Points []Point
	Steps  bool // each value holds until the next point
	Dashed bool
}

// A Point is one measurement. If Lo < Hi, they are drawn as its interval.
type Point struct{ X, Y, Lo, Hi float64 }

// Lines adds a line plot. Points that have no place on the axes are left out.
func (p *Page) Lines(l Lines) {
	c := newChart()
	for i, s := range l.Series {
		c.name(i, s.Name)
		points := slices.DeleteFunc(slices.Clone(s.Points), func(pt Point) bool { return !l.X.shows(pt.X) || !l.Y.shows(pt.Y) })
		if len(points) == 0 {
			continue
		}
		line := &plotter.Line{LineStyle: draw.LineStyle{Color: colorOf(i), Width: 1.5}}
		if s.Steps {
			line.StepStyle = plotter.PostStep
		}
		if s.Dashed {
			line.Dashes = []vg.Length{5, 3}
		}
		for _, pt := range points {
			line.XYs = append(line.XYs, plotter.XY{X: pt.X, Y: pt.Y})
			c.include(pt.X, pt.Y)
			if l.Y.showsInterval(pt.Lo, pt.Hi) {
				c.include(pt.X, pt.Lo)
				c.include(pt.X, pt.Hi)
			}
		}
		c.Add(line, painter(func(dc draw.Canvas, x, y func(float64) vg.Length) {
			for _, pt := range points {
				if l.Y.showsInterval(pt.Lo, pt.Hi) {
					dc.StrokeLine2(draw.LineStyle{Color: colorOf(i), Width: 1}, x(pt.X), y(pt.Lo), x(pt.X), y(pt.Hi))
				}
				if len(points) == 1 || len(points) <= 24 && !s.Steps {
					dc.DrawGlyph(draw.GlyphStyle{Color: colorOf(i), Radius: 2.5, Shape: draw.CircleGlyph{}}, vg.Point{X: x(pt.X), Y: y(pt.Y)})
				}
			}
		}))
	}
	if c.drawn {
		l.X.apply(&c.X)
		l.Y.apply(&c.Y)
	}
	p.chart(l.Title, c, plotHeight, 12)
}

func (a Axis) showsInterval(lo, hi float64) bool { return lo < hi && a.shows(lo) && a.shows(hi) }
