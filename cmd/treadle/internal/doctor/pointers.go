package doctor

import (
	"fmt"
	"math"
	"time"
)

// cgo's pointer check leaves no event. But the runtime preempts a goroutine that
// has run for 10 to 20 ms, and the trace has its stack at that moment. So each
// preemption is a sample of where the goroutine's time went since the one before.
const (
	fewestSamples = 5
	checkShare    = 0.05 // of the time that goroutines ran

	// A preemption that is due while the tracer runs strikes just after it. So the
	// samples count only where more Go code runs before each call than the tracer's.
	tracedGap = time.Microsecond
)

// checkFigures describe the pointer check at a site.
type checkFigures struct {
	calls   int64
	before  time.Duration // the runs of Go code before those
	samples int           // preemptions inside the check
	ran     time.Duration // what they stand for
}

func (s *scheduler) pointerChecks() (found []Finding) {
	for _, at := range s.sites.all {
		c := &at.checks
		if c.samples < fewestSamples || c.calls == 0 || c.before < time.Duration(c.calls)*tracedGap {
			continue
		}
		lost, doubt := min(c.ran, c.before), 2/math.Sqrt(float64(c.samples))
		f := at.finding(PointerCheck, &at.calls.spans, "time in C")
		// Threads may have waited for a CPU during the checks, or only at other times.
		f.estimate(scale(lost, s.onCPU()*max(1-doubt, 0)), lost, scale(lost, 1+doubt))
		f.Count, f.Title = c.calls, "cgo's pointer check"
		f.Evidence = []string{
			fmt.Sprintf("%s to %s pass Go pointers, and %s found the goroutine checking them.", count(c.calls, "call"), at.calls.named(), count(c.samples, "preemption")),
			"For a pointer to one element, cgo checks the whole slice or array.",
		}
		f.Remedy = "Pass a copy of the element, or keep the array in C's memory. GODEBUG=cgocheck=0 switches the check off for the whole program."
		found = append(found, f)
	}
	return significant(found, scale(s.busy, checkShare))
}
