package page

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Histogram shows how latencies are spread. Each series has a lane of its own, so that
// none hides another. Times and counts are both logarithmic, so that a rare tail can be seen.
type Histogram struct {
	Title  string
	Label  string // of the horizontal axis; "latency" if empty
	Series []Latencies
}

// Latencies is one distribution, in nanoseconds.
type Latencies struct {
	Name    string
	Samples []float64
	Counts  []int64 // if not nil, how often each sample occurred
}

// binsPerOctave divides a power of two, so that samples that were counted in
// finer bins of the same kind do not fall unevenly.
const binsPerOctave = 2

// Histogram adds a histogram, with each bar's count above it. Samples under a nanosecond count as one.
func (p *Page) Histogram(h Histogram) {
	edge := func(bin int) float64 { return math.Exp2(float64(bin) / binsPerOctave) }
	c := newChart()
	var (
		names []string
		most  float64 // in any bin of any lane
	)
	for i, s := range h.Series {
		names = append(names, s.Name)
		bins, floor := s.bins(), -float64(i)-0.5
		for bin, n := range bins {
			c.include(edge(bin), 0)
			c.include(edge(bin+1), 0)
			most = max(most, n)
		}
		c.Add(painter(func(dc draw.Canvas, x, y func(float64) vg.Length) {
			dc.StrokeLine2(c.grid.Vertical, dc.Min.X, y(floor), dc.Max.X, y(floor))
			for _, bin := range slices.Sorted(maps.Keys(bins)) {
				left, right, top := x(edge(bin)), x(edge(bin+1)), y(floor+0.7*math.Log1p(bins[bin])/math.Log1p(most))
				fill(dc, colorOf(i), left+0.3, y(floor), right-0.3, top)
				label(dc, brief(bins[bin], 1e3, 2), (left+right)/2, top+5, 7, text.XCenter)
			}
		}))
	}
	if c.drawn {
		Axis{Label: cmp.Or(h.Label, "latency"), Log: true, Duration: true}.apply(&c.X)
		c.rows(names)
		c.Y.Label.Text = "count (logarithmic)"
	}
	p.chart(h.Title, c, vg.Length(axisHeight+max(120, 44*len(names))), 12)
}

func (l Latencies) bins() map[int]float64 {
	bins := make(map[int]float64)
	for i, ns := range l.Samples {
		n := int64(1)
		if i < len(l.Counts) {
			n = l.Counts[i]
		}
		if n > 0 && (Axis{}).shows(ns) {
			bins[int(math.Log2(max(ns, 1))*binsPerOctave)] += float64(n)
		}
	}
	return bins
}
