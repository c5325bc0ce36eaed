package doctor

import (
	"fmt"
	"strings"
	"time"
)

// A site's calls are short if crossing is a fair part of each one's whole
// price, with the Go code that leads to it. They are reported if, together with
// other such sites, they cost the program something.
const (
	shortDensity = 0.05
	batchDensity = 0.25 // A batch is the remedy already, so only a nearly empty one is a fault.
	shortShare   = 0.01
	shortFloor   = 500 * time.Microsecond
)

func (s *scheduler) shortCalls() []Finding {
	var found []Finding
	for _, at := range s.sites.all {
		c := at.calls
		if c == nil || !c.inC || c.spans.n == 0 {
			continue
		}
		lost := time.Duration(c.calls)*s.costs.crossing + time.Duration(c.callbacks)*s.costs.callback + time.Duration(c.checked)*s.costs.check
		crossings := time.Duration(c.calls + c.callbacks)
		price := c.spans.capped(longestGap) + crossings*s.costs.event + c.gaps - c.overhead
		density := shortDensity
		if c.batched() {
			density = batchDensity
		}
		if lost == 0 || lost < scale(price, density) {
			continue
		}
		f := at.finding(ShortCalls, &c.spans, "time in C, without the tracer's")
		f.Lost, f.Count, f.Callbacks = lost, c.calls, c.callbacks
		// Each span holds half of a crossing.
		f.CWork = max(c.spans.capped(longCall)-lost/2, 0)
		f.Gain = s.elapsed(lost-lost/batchSize, 0)
		s.explainShort(&f, c)
		found = append(found, f)
	}
	// Idle time counts for little: a program that mostly waits still minds its CPU.
	idle := max(s.now-s.busy, 0) / 10
	return significant(found, max(shortFloor, scale(s.untraced()+idle, shortShare)))
}

// batched reports whether the site only runs a ccall.Batch.
func (c *callFigures) batched() bool {
	return c.callbacks == 0 && len(c.callees) == 1 && c.callees["C.treadle_run"] > 0
}

// Time beyond longCall in one call is stated apart from the work in C.
const longCall = 200 * time.Microsecond

// batchSize is the batch for which gains are stated.
const batchSize = 64

func (s *scheduler) explainShort(f *Finding, c *callFigures) {
	f.Title = "Many short C calls"
	made := fmt.Sprintf("%s to %s", count(c.calls, "call"), c.named())
	price := fmt.Sprintf("%s a call", duration(s.costs.crossing))
	f.Remedy = "Cross less often: move the loop into C, or queue the calls in a ccall.Batch. " +
		"For a function that neither blocks nor calls back, ccall.Leaf saves about three quarters of the crossing."
	if c.checked > 0 {
		price += fmt.Sprintf(", %s more to check its pointers,", duration(s.costs.check))
	}
	if c.callbacks > 0 {
		made += ", which made " + c.calledBack()
		price += fmt.Sprintf(" and %s a callback", duration(s.costs.callback))
	}
	if c.callbacks > c.calls {
		f.Title = "Many short callbacks from C"
		f.Remedy = "Have C gather its results in an array and pass them over at once, or push them into a ccall.Queue."
	}
	if c.foreign && c.calls == 0 {
		made = c.calledBack() + " on threads that C started"
	}
	work := "about " + duration(f.CWork) + ", without the tracer's overhead"
	if f.CWork < f.Lost/4 {
		work = "too little for the trace to show"
	}
	f.Evidence = []string{
		made + ".",
		fmt.Sprintf("Crossing: %s, taking %s. Work in C: %s.", duration(f.Lost), strings.TrimSuffix(price, ","), work),
	}
	if beyond := c.spans.sum - c.spans.capped(longCall); beyond > max(f.CWork, f.Lost)/10 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s took %s more: real work, or the OS ran another thread.",
			count(c.spans.over(longCall), "long call"), duration(beyond)))
	}
	if c.batched() {
		f.Remedy = "Add more calls to the ccall.Batch before each Run."
	} else if library := f.library(); library != "" {
		f.Evidence = append(f.Evidence, "The calls are made by "+library+".")
		f.Remedy = "Call the library less often, or for more at a time. Only a change inside it gains all of this: " +
			"moving its loop into C, or ccall.Batch."
		if _, gain := s.leaves(c.callees); gain > 0 {
			f.Gain = gain
			f.Remedy = fmt.Sprintf("Build with %q. To gain more, call the library less often, or for more at a time.", buildCommand(nil))
		}
	}
}

// library returns the dependency that makes the call on the site's behalf, if any.
func (f *Finding) library() string {
	for _, frame := range f.Stack {
		if frame == f.Site {
			break
		}
		if authorOf(frame) == byDependency {
			pkg, _ := splitName(frame.Function)
			return pkg
		}
	}
	return ""
}

// significant returns nothing unless the findings together lose at least
// floor. A loop may spread its loss over many lines, so each of them need not.
// Those that lose little, in themselves and beside the worst, are dropped.
func significant(found []Finding, floor time.Duration) (kept []Finding) {
	var total, worst time.Duration
	for _, f := range found {
		total += f.Lost
		worst = max(worst, f.Lost)
	}
	for _, f := range found {
		if total >= floor && (f.Lost >= worst/10 || f.Lost >= 5*floor) {
			kept = append(kept, f)
		}
	}
	return kept
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }
