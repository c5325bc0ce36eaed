package page

import (
	"math"

	"gonum.org/v1/plot"

	"github.com/treadle/treadle/internal/timing"
)

// An Axis says how one dimension of a plot is drawn.
type Axis struct {
	Label    string // name the unit too, unless Duration is set
	Log      bool   // values that are not positive are left out
	Duration bool   // values are nanoseconds, and ticks read "10 µs"
}

func (a Axis) format(v float64) string {
	switch {
	case v == 0:
		return "0"
	case a.Duration:
		return timing.Duration(v)
	}
	return brief(v, 1e4, 3)
}

// brief writes v to three digits if it is under large, and otherwise to so many with k, M or G.
func brief(v, large float64, digits int) string {
	switch size := math.Abs(v); {
	case size >= 1e9:
		return timing.Digits(v/1e9, digits) + "G"
	case size >= 1e6:
		return timing.Digits(v/1e6, digits) + "M"
	case size >= large:
		return timing.Digits(v/1e3, digits) + "k"
	}
	return timing.Digits(v, 3)
}

// shows reports whether v has a place on the axis.
func (a Axis) shows(v float64) bool {
	return math.Abs(v) < 1e100 && (!a.Log || v > 1e-100)
}

// apply sets up dst, whose range the data has fixed. A linear axis includes
// zero, so that lengths can be compared.
func (a Axis) apply(dst *plot.Axis) {
	dst.Label.Text = a.Label
	if a.Log {
		dst.Scale = plot.LogScale{}
		dst.Min, dst.Max = dst.Min/1.15, dst.Max*1.15
		if dst.Max < 3*dst.Min { // Leave room for two ticks.
			dst.Min, dst.Max = dst.Min/2, dst.Max*2
		}
	} else {
		dst.Min, dst.Max = min(dst.Min, 0), max(dst.Max, 0)*1.03
		if dst.Min == dst.Max {
			dst.Max = 1
		}
	}
	dst.Tick.Marker = plot.ConstantTicks(a.ticks(dst.Min, dst.Max))
}

// ticks returns round values between lo and hi.
func (a Axis) ticks(lo, hi float64) (ticks []plot.Tick) {
	add := func(v float64) {
		if lo <= v && v <= hi {
			ticks = append(ticks, plot.Tick{Value: v, Label: a.format(v)})
		}
	}
	if a.Log {
		for e := math.Floor(math.Log10(lo)); e <= math.Log10(hi); e++ {
			decade := math.Pow(10, e)
			add(decade)
			if hi/lo < 1000 {
				add(2 * decade)
				add(5 * decade)
			}
		}
		return ticks
	}
	decade := math.Pow(10, math.Floor(math.Log10((hi-lo)/8)))
	step := 10 * decade
	for _, m := range []float64{5, 2, 1} {
		if (hi-lo)/(m*decade) <= 8 {
			step = m * decade
		}
	}
	for i := math.Ceil(lo / step); i*step <= hi; i++ {
		add(i * step)
	}
	return ticks
}
