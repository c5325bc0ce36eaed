package bench

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/timing"
)

const (
	// stayInC is how long a call must last to be sure to lose its P: two ticks
	// of the runtime's monitor at its slowest.
	stayInC = 22 * time.Millisecond

	// slowEvery thins out the variants that stay in C.
	slowEvery = 10

	// waitForP is far more than a crossing costs when a P is at hand.
	waitForP = 100 * time.Microsecond
)

// newThreads is the extra figure for the threads that a first call made.
const newThreads = "new-threads"

func cgoLatency() *Experiment {
	procs := runtime.GOMAXPROCS(0)
	few, all := []int{0, procs * 7 / 8, 2 * procs}, []int{0, procs, 2 * procs}
	for eighths := 1; eighths <= 7; eighths++ { // The post had 5 to 35, of 40.
		all = append(all, procs*eighths/8)
	}
	return &Experiment{
		Name: "cgo-latency", asks: "How long can one C call take, idle and under load?",
		source: `Intel, "C calls in Go: principle of operation and performance" (Habr post 275709; Go 1.5, 48 CPUs)`,
		op:     "one crossing", spread: true, rounds: [scales]int{12, 150, 2000},
		load: knob{"load", maxWorkers, [scales][]int{few, few, all}},
		variants: []variant{
			{name: "cgo", about: "the first and the second call of an empty C function", measure: twoCalls(0, callByCgo)},
			{name: "prewarmed", about: "the same after ccall.Prewarm has started 8 threads", measure: twoCalls(8, callByCgo)},
			{name: "treadle-leaf", about: "the same through ccall.Leaf, whose first call maps a stack", measure: twoCalls(0, callByLeaf)},
			{name: "blocking", about: "the return from a call that stayed in C for 44 ms", measure: longCall(nothingBetween), every: slowEvery},
			{name: "callback", about: "that call with a callback half way: its entry to Go, and the return", measure: longCall(callbackBetween), every: slowEvery},
			{name: "treadle-queue", about: "that call with a push to a ccall.Queue in place of the callback", measure: longCall(pushBetween), every: slowEvery},
			{name: builtVariant, about: "the call with a callback, in a program that treadle build made", measure: longCallBuilt, external: true, every: slowEvery},
		},
		columns: []column{
			{"N", "samples", whole, func(xs []float64) float64 { return float64(len(xs)) }},
			{"MEAN", "mean-ns", timing.Duration, mean},
			{"DEVIATION", "deviation-ns", timing.Duration, deviation},
			{"MIN", "min-ns", timing.Duration, slices.Min[[]float64]},
			{"MAX", "max-ns", timing.Duration, slices.Max[[]float64]},
			{"OUTLIERS", "outlier-share", percent, outliers},
		},
		published: func(variant string, p Point) string {
			if p.Load == 0 || p.Load >= procs {
				return ""
			}
			return map[string]string{"cgo-first": "2.5-2.6 µs, 0.3%", "cgo-second": "1.1 µs, 0.1%"}[variant]
		},
		setUp: func(ctx context.Context, s *run) error {
			if tick := measure.ClockTick(); tick > 10*time.Microsecond {
				return measure.Unsupported(fmt.Sprintf("the clock ticks every %v, which is too coarse to time one call", tick))
			}
			if errNoC != nil {
				return errNoC
			}
			return buildOrLeaveOut(returnsProgram)(ctx, s)
		},
		conclude: concludeLatency,
		plot:     plotLatency,
	}
}

// settle turns the collector off, and lets the load get going.
func settle(t *trial) {
	debug.SetGCPercent(-1)
	measure.Load(t.Load)
	time.Sleep(time.Millisecond)
}

func threadCount() float64 {
	s := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
	metrics.Read(s)
	return float64(s[0].Value.Uint64())
}

// twoCalls times the first two calls of a function that only counts them.
func twoCalls(prewarm int, call func()) func(*trial) error {
	return func(t *trial) error {
		if err := ccall.Prewarm(prewarm); err != nil {
			return err
		}
		threadCount() // The first reading is slow.
		settle(t)
		threads := threadCount()
		var clock [4]int64 // The first reading only warms it.
		clock[0] = rt.Nanotime()
		clock[1] = rt.Nanotime()
		call()
		clock[2] = rt.Nanotime()
		call()
		clock[3] = rt.Nanotime()
		threads = threadCount() - threads
		t.Samples = []Sample{
			{Part: "-first", Value: float64(clock[2] - clock[1]), Extra: map[string]float64{newThreads: threads}},
			{Part: "-second", Value: float64(clock[3] - clock[2])},
		}
		return expectCalls(callsInC(), 2)
	}
}

// A between is what a long call does between its two stays in C.
type between int

const (
	nothingBetween between = iota
	callbackBetween
	pushBetween
)

func longCall(what between) func(*trial) error {
	return func(t *trial) error {
		settle(t)
		halfWay, back, err := stayTwice(what)
		t.Samples = [][]Sample{
			nothingBetween:  {{Part: "-return", Value: back}},
			callbackBetween: {{Part: "-entry", Value: halfWay}, {Part: "-return", Value: back}},
			pushBetween:     {{Part: "-push", Value: halfWay}},
		}[what]
		return err
	}
}

func longCallBuilt(t *trial) error {
	got, err := t.figures(returnsProgram, true, 0, "nested 1 "+stayInC.String())
	t.Samples = []Sample{{Part: "-entry", Value: got["first"]}, {Part: "-return", Value: got["second"]}}
	return err
}

func mean(xs []float64) (m float64) {
	for _, x := range xs {
		m += x / float64(len(xs))
	}
	return m
}

func deviation(xs []float64) float64 {
	m, squares := mean(xs), 0.0
	for _, x := range xs {
		squares += (x - m) * (x - m)
	}
	return math.Sqrt(squares / float64(max(1, len(xs)-1)))
}

// outliers returns the share of xs that lie over three deviations above the mean.
func outliers(xs []float64) float64 {
	limit, n := mean(xs)+3*deviation(xs), 0
	for _, x := range xs {
		if x > limit {
			n++
		}
	}
	return float64(n) / float64(len(xs))
}

func concludeLatency(r *Result) {
	r.find(faster, r.speedUp("cgo-second", "cgo-first", everywhere), timing.Times, "the first C call took # as long as the second; published: 2.3x")
	_, most := r.span(loadOf)
	first := r.Cells[0].Point
	made := r.cell("cgo-first", first).each(func(s Sample) float64 { return s.Extra[newThreads] })
	r.find(above(0.5), made, whole, "the first call made # threads; the post takes it to make one")
	r.find(faster, r.speedUp("prewarmed-first", "cgo-first", everywhere), timing.Times, "with threads started early the first call was # as fast; predicted: faster")
	if at := (Point{Load: most}); most >= runtime.GOMAXPROCS(0) {
		shorter := paired(r.cell("callback-entry", at), r.cell("callback-return", at), math.Min)
		r.find(above(float64(waitForP)), shorter, timing.Duration, "under a load of %d, the shorter of a callback's two waits for a P was #; predicted: it waits twice", most)
		r.find(noClaim, r.cell("treadle-queue-push", at).values(), timing.Duration, "A push to Treadle's queue held C for # under that load")
		r.find(noClaim, r.cell(builtVariant+"-entry", at).values(), timing.Duration, "With treadle build, the callback waited #")
	}
	r.find(noClaim, r.speedUp("treadle-leaf-first", "cgo-first", everywhere), timing.Times, "Treadle's first Leaf call, which maps a stack, was # as fast as cgo's")
	r.find(noClaim, r.speedUp("treadle-leaf-second", "cgo-second", everywhere), timing.Times, "Its second call was # as fast as cgo's")
	r.note("Outliers lie over three deviations above the mean; the published maxima were 50-86 µs. Each sample includes one reading of the clock.")
}

func plotLatency(p *page.Page, r *Result) {
	for _, at := range r.points() {
		short := page.Histogram{Title: "An empty call" + r.label(at)}
		long := page.Histogram{Title: "Crossings of a call that blocks" + r.label(at)}
		for _, c := range r.where(func(p Point) bool { return p == at }) {
			series := page.Latencies{Name: c.Variant, Samples: c.values()}
			if strings.HasSuffix(c.Variant, "-first") || strings.HasSuffix(c.Variant, "-second") {
				short.Series = append(short.Series, series)
			} else {
				long.Series = append(long.Series, series)
			}
		}
		p.Histogram(short)
		p.Histogram(long)
	}
}
