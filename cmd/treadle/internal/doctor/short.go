package doctor

import (
	"fmt"
	"time"
)

// DefaultCrossing is the cost of an empty cgo call on a recent server.
const DefaultCrossing = 25 * time.Nanosecond

// A trace cannot show what a crossing costs: its clock ticks every 64 ns, and the
// tracer takes longer than what it records. So these prices, in empty cgo calls,
// are assumed, and a loss that rests on them is given as a range.
const (
	callbackPrice = 1.8 // from C to Go and back
	checkPrice    = 0.4 // more for a call with pointers, if what they point to is small
	puregoPrice   = 1.5 // more for a call through purego
	reflectPrice  = 8   // more again if purego converts the arguments by reflection
	passPrice     = 6   // a goroutine waits on a channel, and is woken

	// priceDoubt is the factor by which they may be off, either way.
	priceDoubt = 2
)

// A site's calls are short if crossing is a fair part of each one's time in C.
// They are reported if, together with other such sites, they cost the program something.
const (
	shortDensity = 0.05
	batchDensity = 0.25 // A batch is the remedy already, so only a nearly empty one is a fault.
	shortShare   = 0.02
	shortFloor   = 500 * time.Microsecond

	longestSpan = 20 * time.Microsecond  // caps a span where it stands for the price of a short call
	longCall    = 200 * time.Microsecond // Time beyond it in one call is mostly the OS's doing.
	tracedC     = 500 * time.Nanosecond  // In shorter calls, the tracer's part hides the work in C.
)

// price returns what the site's crossings cost, in empty cgo calls.
func (at *site) price() float64 {
	c := &at.calls
	return float64(c.calls) + callbackPrice*float64(c.callbacks) + checkPrice*float64(at.checks.calls) +
		puregoPrice*float64(c.callees[throughPurego]) + reflectPrice*float64(c.reflected)
}

func (s *scheduler) shortCalls() (found []Finding) {
	for _, at := range s.sites.all {
		c := &at.calls
		if !c.inC || c.spans.n == 0 {
			continue
		}
		lost, density := scale(s.crossing, at.price()), shortDensity
		if c.batched() {
			density = batchDensity
		}
		if lost == 0 || lost < scale(c.spans.capped(longestSpan), density) {
			continue
		}
		f := at.finding(ShortCalls, &c.spans, "time in C, with the tracer's")
		f.estimate(min(lost/priceDoubt, s.busy), min(lost, s.busy), min(lost*priceDoubt, s.busy))
		f.Count, f.Callbacks, f.help = c.calls, c.callbacks, faster
		if f.P50 >= tracedC {
			f.CWork = c.spans.capped(longCall)
		}
		explainShort(&f, c)
		found = append(found, f)
	}
	// Idle time counts for little: a program that mostly waits still minds its CPU.
	busy := scale(s.busy, s.onCPU()) + max(s.now-s.busy, 0)/10
	return significant(found, max(shortFloor, scale(busy, shortShare)))
}

// batched reports whether the site only runs a ccall.Batch.
func (c *callFigures) batched() bool {
	return c.callbacks == 0 && len(c.callees) == 1 && c.callees["C.treadle_run"] > 0
}

func explainShort(f *Finding, c *callFigures) {
	f.Title = "Many short C calls"
	made := fmt.Sprintf("%s to %s", count(c.calls, "call"), c.named())
	if c.foreign && c.calls == 0 {
		made = c.calledBack() + " on threads that C started"
	} else if c.foreign {
		made += ", in " + c.calledBack() + " on threads that C started"
	} else if c.callbacks > 0 {
		made += ", which made " + c.calledBack()
	}
	f.Evidence = []string{made + "."}
	if f.CWork > 0 {
		f.Evidence = append(f.Evidence, "They spent "+duration(f.CWork)+" in C.")
	}
	switch library := f.library(); {
	case c.reflected > c.calls/2:
		f.Evidence = append(f.Evidence, "Most of the cost is purego's, which converts the arguments of each call by reflection.")
		f.Remedy = "Where the arguments are integers or pointers, call purego.SyscallN in place of a function from RegisterFunc. Or cross less often."
	case c.batched():
		f.Remedy = "Add more calls to the ccall.Batch before each Run."
	case library != "":
		f.Evidence = append(f.Evidence, "The calls are made by "+library+".")
		f.Remedy = "Call the library less often, or for more at a time."
	case c.callbacks > c.calls:
		f.Remedy = "Have C gather its results in an array and pass them over at once, or push them into a ccall.Queue."
	default:
		f.Remedy = "Cross less often: move the loop into C, or queue the calls in a ccall.Batch. " +
			"A function that neither blocks nor calls back can go through ccall.Leaf."
	}
	f.Remedy += ` "treadle build" saves a part of each crossing.`
	if c.callbacks > c.calls {
		f.Title = "Many short callbacks from C"
	}
}
