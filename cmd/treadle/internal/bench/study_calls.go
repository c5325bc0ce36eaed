package bench

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
	"github.com/treadle/treadle/mainthread"
)

const ouSource = `Changkun Ou, "Scheduling Function Calls with Zero Allocation" (2021; darwin/arm64)`

// A caller runs f on some thread and waits for it.
type caller func(f func())

// callVariants are the article's three steps and Treadle's call. The threads
// that they start last as long as the trial's process.
func callVariants(measure func(*trial, caller) error) (newChannel, pooled, structs, ours variant) {
	with := func(name, about string, start func() caller) variant {
		return variant{name: name, about: about, measure: func(t *trial) error { return measure(t, start()) }}
	}
	return with("new-channel", "a new reply channel and a wrapper closure for each call", newChannelCaller),
		with("pooled-channel", "the reply channel comes from a sync.Pool", pooledChannelCaller),
		with("struct", "a struct takes the place of the closure", structCaller),
		with("treadle", "mainthread.Call", func() caller { return mainthread.Call })
}

// closureThread starts a thread that runs what it is sent.
func closureThread() chan<- func() {
	queue := make(chan func(), runtime.GOMAXPROCS(0))
	serve(thread, queue)
	return queue
}

func newChannelCaller() caller {
	queue := closureThread()
	return func(f func()) {
		reply := make(chan struct{})
		queue <- func() { f(); reply <- struct{}{} }
		<-reply
	}
}

func pooledChannelCaller() caller {
	queue, replies := closureThread(), sync.Pool{New: func() any { return make(chan struct{}) }}
	return func(f func()) {
		reply := replies.Get().(chan struct{})
		queue <- func() { f(); reply <- struct{}{} }
		<-reply
		replies.Put(reply)
	}
}

func structCaller() caller {
	thread := newLockedWorkers(1, runtime.GOMAXPROCS(0))
	return func(f func()) { _ = thread.Do(f) } // It has no way to fail.
}

func allocSteps() *Experiment {
	newChannel, pooled, structs, ours := callVariants(backToBack)
	direct := variant{name: "direct", about: "a call through a func value, on the caller's own thread",
		measure: func(t *trial) error { return backToBack(t, nil) }}
	built := builtThreads("the last step, in a program that treadle build made", "calls")
	return &Experiment{
		Name: "alloc-steps", asks: "What does a call to the main thread cost, and do allocations matter?", source: ouSource,
		op: "a call", rounds: [scales]int{6, 40, 40},
		variants: []variant{newChannel, pooled, structs, ours, built, direct}, setUp: buildOrLeaveOut(threadsProgram),
		columns: []column{bytesPerOp, allocsPerOp},
		published: func(variant string, _ Point) string {
			return map[string]string{
				"new-channel": "448 ns, 120 B, 2", "pooled-channel": "440 ns, 24 B, 1", "struct": "366 ns, 0 B, 0", "direct": "0.95 ns",
			}[variant]
		},
		conclude: func(r *Result) {
			r.find(faster, r.speedUp("struct", "new-channel", everywhere), timing.Times, "without its allocations a call was # as fast; published: 1.22x")
			at := r.Cells[0].Point
			for _, step := range []struct {
				name   string
				allocs float64
			}{{"new-channel", 2}, {"pooled-channel", 1}, {"struct", 0}} {
				allocs := r.cell(step.name, at).each(func(s Sample) float64 { return s.Extra[allocsPerOp.unit] })
				r.find(claim{step.allocs - 0.5, step.allocs + 0.5}, allocs, formatAllocs, "%s made # allocations a call; published: %g", step.name, step.allocs)
			}
			r.find(noClaim, r.speedUp("treadle", "struct", everywhere), timing.Times, "Treadle was # as fast as the last step")
			r.find(noClaim, r.speedUp(builtVariant, "struct", everywhere), timing.Times, "With treadle build, that step was # as fast")
		},
		plot: func(p *page.Page, r *Result) { r.bars(p, true) },
	}
}

// backToBack measures calls of a function that only counts itself. A nil caller
// stands for none.
func backToBack(t *trial, call caller) error {
	ran := new(tally)
	f, batch := ran.job(0), 100
	if call == nil {
		batch = 10_000
	}
	return t.warmAndRepeat(batch, func() error {
		ran.calls = 0
		callTimes(call, f, batch)
		return expectCalls(ran.calls, batch)
	})
}

//go:noinline
func callTimes(call caller, f func(), n int) {
	for range n {
		if call == nil {
			f()
		} else {
			call(f)
		}
	}
}

const (
	frameRate      = 30
	publishedRun   = 6 * 60 * frameRate
	framesBeforeGC = 2 * 60 * frameRate // The runtime forces a collection every two minutes.
	growthSteps    = 24

	// frameWork stands for the rest of a frame. It is long enough that the
	// main thread sleeps between calls, as it does at the real rate.
	frameWork = 160 * time.Microsecond
)

func guiHeap() *Experiment {
	before, _, after, ours := callVariants(frames)
	return &Experiment{
		Name: "gui-heap", asks: "How fast does a frame loop's heap grow?", source: ouSource,
		op: "all the frames", bytes: true, rounds: [scales]int{6, 6, 10},
		size:     knob{"frames", 10_000_000, [scales][]int{{300}, {publishedRun / 2}, {publishedRun}}},
		variants: []variant{before, after, ours},
		columns: []column{
			{head: "WALL", unit: "ns/op", format: timing.Duration},
			{head: "PER FRAME", unit: "B/frame", format: func(x float64) string { return digits(x) + " B" }},
			{head: "IN 6 MINUTES", unit: "B/6min", format: formatBytes},
		},
		published: func(variant string, _ Point) string {
			return map[string]string{"new-channel": "1.41 MiB", "struct": "0.32 MiB"}[variant]
		},
		conclude: func(r *Result) {
			at := r.Cells[len(r.Cells)-1].Point
			inRun := func(s Sample) float64 { return s.Extra["B/6min"] }
			saved := paired(r.cell("new-channel", at), r.cell("struct", at), func(a, b float64) float64 { return (a - b) * publishedRun / float64(at.Size) })
			r.find(above(0), saved, formatBytes, "calls without allocation spare the heap # in 6 minutes; published: 1.09 MiB")
			r.find(noClaim, r.cell("struct", at).each(inRun), formatBytes, "Without allocation it still grows by #; published: 0.32 MiB, from the runtime's wait records")
			r.find(noClaim, r.cell("treadle", at).each(inRun), formatBytes, "With Treadle it grows by #")
		},
		plot: plotGrowth,
	}
}

// frames measures what a frame loop takes from the heap.
func frames(t *trial, call caller) error {
	const warmUp = 100
	ran, scene := 0, uint64(1)
	draw := func() { ran++ }
	frame := func() {
		call(draw)
		// A coarse clock would stretch each frame to a tick.
		for began := time.Now(); time.Since(began) < frameWork && measure.ClockTick() < frameWork; {
			scene = measure.Churn(scene, 100)
		}
	}
	debug.SetGCPercent(-1)
	runtime.GC() // The first collection starts the collector's goroutines.
	for range warmUp {
		frame()
	}
	growth := make([]float64, 1, growthSteps+1)
	var before, now runtime.MemStats
	err := t.meter(func() (int, error) {
		runtime.ReadMemStats(&before)
		for step, done := 1, 0; step <= growthSteps; step++ {
			for ; done < t.Size*step/growthSteps; done++ {
				if frame(); (done+1)%framesBeforeGC == 0 {
					runtime.GC()
				}
			}
			runtime.ReadMemStats(&now)
			growth = append(growth, float64(now.TotalAlloc-before.TotalAlloc))
		}
		return 1, expectCalls(ran, warmUp+t.Size)
	})
	s, each := &t.Samples[0], growth[growthSteps]/float64(t.Size)
	s.Extra = map[string]float64{"B/frame": each, "B/6min": each * publishedRun, "ns/op": s.Value}
	s.Value, s.Growth = growth[growthSteps], growth
	return err
}

func plotGrowth(p *page.Page, r *Result) {
	for _, at := range r.points() {
		plot := page.Lines{
			Title: "Heap growth" + r.label(at),
			X:     page.Axis{Label: "seconds, at 30 frames a second"}, Y: page.Axis{Label: "KiB allocated"},
		}
		for i, c := range r.where(func(p Point) bool { return p == at }) {
			line := page.Series{Name: c.Variant, Dashed: i == 2} // It may lie on the second.
			for step, bytes := range c.typical().Growth {
				line.Points = append(line.Points, page.Point{X: float64(at.Size*step/growthSteps) / frameRate, Y: bytes / 1024})
			}
			plot.Series = append(plot.Series, line)
		}
		p.Lines(plot)
	}
}
