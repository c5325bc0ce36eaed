package measure

import (
	"strings"
	"testing"
)

func TestNoiseWarning(t *testing.T) {
	for _, c := range []struct {
		lost   float64
		speeds []float64
		want   string
	}{
		{0.02, []float64{100, 101, 99, 100, 40}, ""}, // One bad probe is no drift.
		{0.02, []float64{100, 70}, ""},
		{0.02, []float64{100, 70, 100, 70, 100}, "speed varied by 30%"},
		{0.25, []float64{100, 100}, "other work took 25%"},
	} {
		var n Noise
		for _, speed := range c.speeds {
			n.add(c.lost, speed)
		}
		if got := n.Warning(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestScatterWarning(t *testing.T) {
	steady, wild := []float64{10, 10, 11, 10, 90}, []float64{10, 20, 20, 10, 20}
	var n Noise
	n.Observe("nothing", nil)
	if n.Observe("one wild figure", [][]float64{steady, wild, steady}); n.Warning() != "" {
		t.Error(n.Warning())
	}
	n.Observe("most", [][]float64{steady, wild, wild})
	if n.Observe("none", [][]float64{steady}); !strings.Contains(n.Warning(), "in most, a typical figure varied by 50%") {
		t.Errorf("got %q", n.Warning())
	}
}
