package bench

import (
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

func variantOf(c *Cell) string { return c.Variant }

func (r *Result) timeAxis(log bool) page.Axis {
	return page.Axis{Label: "time for " + r.Experiment.op, Log: log, Duration: true}
}

// bars plots each point's variants side by side.
func (r *Result) bars(p *page.Page, log bool) {
	for _, at := range r.points() {
		plot := page.Bars{Title: "Median time, with its interval" + r.label(at), Value: r.timeAxis(log)}
		for _, c := range r.where(func(p Point) bool { return p == at }) {
			s, whose := c.summary(), "others"
			if strings.HasPrefix(c.Variant, "treadle") {
				whose = "Treadle"
			}
			plot.Bars = append(plot.Bars, page.Bar{Name: c.Variant, Series: whose, Value: s.Median, Lo: s.Low, Hi: s.High})
		}
		p.Bars(plot)
	}
}

// An axis is a parameter to plot along.
type axis struct {
	name string
	of   func(*Point) *int
}

func (r *Result) byWorkers() axis {
	return axis{r.Experiment.workers.name, func(p *Point) *int { return &p.Workers }}
}

func (r *Result) bySize() axis {
	return axis{r.Experiment.size.name, func(p *Point) *int { return &p.Size }}
}

// curves plots a figure along x: a line for each variant, and a plot for each
// setting of the other parameters.
func (r *Result) curves(p *page.Page, title string, x axis, y page.Axis, figure func(*Cell) []float64) {
	rest := func(p Point) Point { *x.of(&p) = 0; return p }
	for _, at := range distinct(r.Cells, func(c *Cell) Point { return rest(c.Point) }) {
		plot := page.Lines{Title: title + r.label(at), X: page.Axis{Label: x.name, Log: true}, Y: y}
		for _, name := range distinct(r.Cells, variantOf) {
			line := page.Series{Name: name}
			for _, c := range r.where(func(p Point) bool { return rest(p) == at }) {
				if xs := figure(c); c.Variant == name && len(xs) > 0 {
					s := timing.Summarize(xs)
					line.Points = append(line.Points, page.Point{X: float64(*x.of(&c.Point)), Y: s.Median, Lo: s.Low, Hi: s.High})
				}
			}
			plot.Series = append(plot.Series, line)
		}
		p.Lines(plot)
	}
}

func (r *Result) timeCurves(p *page.Page, x axis) {
	r.curves(p, "Time against "+x.name, x, r.timeAxis(true), (*Cell).values)
}

// speedCurves shows the small differences that a plot of times would hide.
func (r *Result) speedCurves(p *page.Page, x axis) {
	y := page.Axis{Label: "times as fast as " + r.Experiment.variants[0].name}
	r.curves(p, "Speed against "+x.name, x, y, r.speed)
}
