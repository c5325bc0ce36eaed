package page

import (
	"flag"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var keep = flag.String("html", "", "write the sample page to this `file`")

// sample returns a page with every kind of block, and s wherever text goes.
func sample(s string) *Page {
	p := New(s)
	p.Heading(s)
	p.Text(s)
	p.Note(s)
	p.Code(s)
	p.Table([]string{s, s}, [][]string{{s, "12 ms"}, {s, "1.5 s"}})
	r := rand.New(rand.NewPCG(1, 2))
	var fast, slow []float64
	for range 5000 {
		fast, slow = append(fast, 200*math.Exp(r.NormFloat64()/2)), append(slow, 9000*math.Exp(r.NormFloat64()))
	}
	p.Histogram(Histogram{Title: s, Label: s, Series: []Latencies{{Name: s, Samples: fast}, {Name: s, Samples: slow}}})
	p.Lines(Lines{Title: s, X: Axis{Label: s, Log: true}, Y: Axis{Label: s, Duration: true}, Series: []Series{
		{Name: s, Points: []Point{{4, 4e5, 3e5, 6e5}, {16, 1e6, 8e5, 2e6}, {128, 8e6, 7e6, 9e6}}},
		{Name: s, Points: []Point{{X: 4, Y: 5e5}, {X: 16, Y: 2e6}, {X: 128, Y: 15e6}}, Dashed: true, Steps: true},
	}})
	p.Bars(Bars{Title: s, Value: Axis{Label: s, Log: true, Duration: true}, Bars: []Bar{{s, s, 9000, 7000, 13000}, {s, "", 200, 0, 0}}})
	p.Timeline(Timeline{Title: s, Label: s, States: []string{s, s}, Lanes: []Lane{
		{s, []Span{{Start: 0, End: 4e8}, {Start: 4e8, End: 1e9, State: 1}}},
		{s, []Span{{2e8, 9e8, 0, 0, 0.3}, {2e8, 9e8, 1, 0.3, 1}}},
	}})
	return p
}

func render(t *testing.T, p *Page) string {
	t.Helper()
	var b strings.Builder
	if err := p.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTextStaysText(t *testing.T) {
	plain := render(t, sample("some text"))
	marked := render(t, sample(`</svg><b id="x">&amp;`))
	for _, mark := range []string{"<", `"`} {
		if got, want := strings.Count(marked, mark), strings.Count(plain, mark); got != want {
			t.Errorf("markup in the text changed the number of %s from %d to %d", mark, want, got)
		}
	}
	if got, want := strings.Count(marked, "&lt;/svg&gt;&lt;b id=&#34;x&#34;&gt;&amp;amp;"), strings.Count(plain, "some text"); got != want {
		t.Errorf("the text appears intact %d times, want %d", got, want)
	}
}

func TestSelfContained(t *testing.T) {
	p := sample("some text")
	html := render(t, p)
	if n := strings.Count(html, "<svg"); n != 4 {
		t.Errorf("%d plots, want 4", n)
	}
	for _, bad := range []string{"<script", "src=", "href=", "url(", "<?xml", "ZgotmplZ"} {
		if strings.Contains(html, bad) {
			t.Errorf("the page contains %q", bad)
		}
	}
	if *keep != "" {
		if err := p.WriteFile(*keep); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAwkwardValues(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {5}, {5, 5}, {-3, 0, 7}, {-3}, {math.NaN(), 1}, {math.Inf(1), math.Inf(-1)}, {1e-9, 1e18}} {
		for _, axis := range []Axis{{}, {Log: true}, {Duration: true}} {
			var (
				points []Point
				bars   []Bar
				spans  []Span
			)
			for _, v := range values {
				points, bars, spans = append(points, Point{v, v, v - 6, v}), append(bars, Bar{"a", "", v, v - 6, v}), append(spans, Span{End: v})
			}
			p := New("")
			p.Lines(Lines{X: axis, Y: axis, Series: []Series{{Points: points}, {}}})
			p.Bars(Bars{Value: axis, Bars: bars})
			p.Histogram(Histogram{Series: []Latencies{{Samples: values}, {}}})
			p.Timeline(Timeline{States: []string{"a"}, Lanes: []Lane{{Spans: spans}}})
			if html := render(t, p); strings.Contains(html, "NaN") || strings.Contains(html, "Inf") {
				t.Errorf("%v on %+v: a coordinate is not finite", values, axis)
			}
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		lo, hi float64
		want   []string
	}{
		{Axis{}, 0, 0.75, []string{"0", "0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7"}},
		{Axis{}, 0, 1.7e5, []string{"0", "50k", "100k", "150k"}},
		{Axis{Log: true, Duration: true}, 90, 2e6, []string{"100 ns", "1 µs", "10 µs", "100 µs", "1 ms"}},
		{Axis{Log: true}, 3, 30, []string{"5", "10", "20"}},
	} {
		var got []string
		for _, tick := range c.axis.ticks(c.lo, c.hi) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v from %v to %v: got %q, want %q", c.axis, c.lo, c.hi, got, c.want)
		}
	}
}

func TestHistogramsHideNothing(t *testing.T) {
	same := Latencies{Samples: []float64{100}, Counts: []int64{777}}
	p := New("")
	p.Histogram(Histogram{Series: []Latencies{same, same, same}})
	heights := map[string]bool{}
	for _, found := range regexp.MustCompile(`y="([^"]+)"[^>]*>777<`).FindAllStringSubmatch(render(t, p), -1) {
		heights[found[1]] = true
	}
	if len(heights) != 3 {
		t.Errorf("three equal bars end at the heights %v", heights)
	}
}
