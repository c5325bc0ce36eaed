package doctor

import (
	"fmt"
	"time"
)

// Goroutines pass work if they run only briefly before they wait for each
// other. The remedy is for the whole process, so they must be most of it.
const (
	briefOnChannel = 3 * time.Microsecond   // the mean run, with the tracer's overhead
	briefOnMutex   = 100 * time.Microsecond // a waiter mostly spins, and only sometimes parks
	longestRun     = 500 * time.Microsecond

	fewestPasses = 1000
	passingShare = 0.5  // of the time that goroutines ran
	passingLoad  = 0.25 // the least part of the trace that they ran for

	// Goroutines on channels that overlap by more than this are doing real
	// work side by side.
	mostOverlap = 0.3

	// If a mutex is held for long, its waiters sleep, Ps go idle, and a woken
	// waiter often starts on another P. What overlaps then is real work.
	mostMoved = 0.1
)

// passFigures describe the runs that ended in a wait for another goroutine at a site.
type passFigures struct {
	runs   histogram
	beside time.Duration // for how long others ran during those
	moved  int64         // runs on another P than the one that woke the goroutine
	stack  *stack        // of the last wait
}

// forOthers reports whether the trace gives this reason for a wait that another goroutine ends.
func forOthers(reason string) bool {
	switch reason {
	case "chan send", "chan receive", "select", "sync", "sync.(*Cond).Wait":
		return true
	}
	return false
}

// pass handles a goroutine that waits, and has no part in a hand-off to a locked one.
func (s *scheduler) pass(g *goroutine, st *stack, reason string) {
	if s.gomaxprocs < 2 || !forOthers(reason) {
		return
	}
	p := &st.site.passes
	p.runs.add(s.spent(g))
	p.stack, p.beside = st, p.beside+s.ran-g.since.ran-s.spent(g)
	if g.wake.on != nil && g.wake.on != g.proc {
		p.moved++
	}
}

func (s *scheduler) passingWork() []Finding {
	var (
		all        histogram
		worst      *site
		lost, most time.Duration
	)
	for _, at := range s.sites.all {
		p := &at.passes
		if p.runs.n == 0 {
			continue
		}
		ran := p.runs.capped(longestRun)
		loss := min(time.Duration(p.runs.n)*passPrice*s.crossing, ran)
		switch mean := ran / time.Duration(p.runs.n); {
		case p.stack.mutex && mean <= briefOnMutex && float64(p.moved) <= mostMoved*float64(p.runs.n):
			// Whoever runs beside the holder spins. A spin that gets the mutex leaves no event, so long runs count too.
			loss = max(loss, scale(min(p.beside, p.runs.sum), s.onCPU()))
		case !p.stack.mutex && mean <= briefOnChannel && p.beside <= scale(p.runs.sum, mostOverlap):
		default:
			continue
		}
		all.merge(&p.runs)
		if lost += loss; loss > most {
			worst, most = at, loss
		}
	}
	if worst == nil || all.n < fewestPasses || all.sum < max(scale(s.busy, passingShare), scale(s.now, passingLoad)) {
		return nil
	}
	f := worst.finding(PassingWork, &all, "run between waits")
	f.estimate(lost/priceDoubt, lost, max(min(lost*priceDoubt, s.procTime(1)), all.sum)) // The runs may do little else.
	f.Count, f.Stack = all.n, worst.passes.stack.frames
	f.Title = "Goroutines mostly pass work to each other"
	cause := "Each wait and wake-up takes CPU time, and spare Ps search for work in vain."
	f.Remedy = "Pass more work at a time."
	if worst.passes.stack.mutex {
		cause = "They contend for a mutex, so those that run beside its holder mostly spin."
		f.Remedy = "Take the lock less often, or split it."
	}
	f.Remedy += " Or try fewer cores: set GOMAXPROCS=1, or let adapt.Run with the policy Batch keep a placement only if it wins."
	f.Evidence = []string{fmt.Sprintf("%.0f%% of the running time is in %s, each ending in a wait for another goroutine (%s).",
		min(100*float64(all.sum)/float64(s.busy), 100), count(all.n, "brief run"), f.summary()), cause}
	return []Finding{f}
}
