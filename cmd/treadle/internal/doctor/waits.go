package doctor

import (
	"fmt"
	"time"
)

// Waits for a P are reported if they are a pattern, and not the turn-taking that
// any goroutine meets when Ps are short.
const (
	slowReturn = 200 * time.Microsecond // One return from C in a hundred must wait so long,
	slowWake   = time.Millisecond       // or one wake-up in ten.
	fewestSlow = 4
	waitShare  = 0.05 // of the site's time in C, and of the trace
	waitFloor  = 5 * time.Millisecond

	// computing is how long a goroutine runs Go code in one piece if it computes.
	computing = 2 * time.Millisecond

	// pollPeriod is how often the runtime's monitor polls the network for busy Ps.
	pollPeriod = 10 * time.Millisecond
)

// A pWait is one wait for a P, after a call.
type pWait struct{ length, behind time.Duration }

// gotP ends the wait of a goroutine that came out of a call without a P. The wait counts
// only behind Go code: Ps that are kept in calls are a finding of their own. And if the
// goroutine gets the P of another caller of C, the two have only changed places.
func (s *scheduler) gotP(g *goroutine, fromCaller bool) {
	if !g.call.waiting {
		return
	}
	w := pWait{length: s.spent(g)}
	if !fromCaller && s.ran-g.since.ran > w.length*time.Duration(s.gomaxprocs)/2 {
		w.behind = w.length
	}
	g.call.waiting = false
	g.call.waited(w)
}

func (c *callState) waited(w pWait) {
	if c.foreign {
		c.owed = w
	} else if c.site != nil {
		c.site.calls.waited(w)
	}
}

func (c *callFigures) waited(w pWait) {
	c.waits.add(w.length)
	c.behind += w.behind
}

func (s *scheduler) pWaits() (found []Finding) {
	for _, at := range s.sites.all {
		c := &at.calls
		if !c.inC || s.pilesUp(at) {
			continue
		}
		slow := c.waits.over(slowReturn)
		if slow < max(fewestSlow, c.waits.n/100) || c.behind < c.waits.sum/4 || !c.foreign && c.behind < scale(c.spans.sum, waitShare) {
			continue
		}
		f := at.finding(PWait, &c.waits, "wait for a P")
		f.Lost, f.Count, f.Callbacks, f.help = c.behind, c.waits.n, c.callbacks, shorter
		f.Title = "Waits for a P on return from C"
		what, other := count(c.waits.n, "return")+" from "+c.named(), "Or make fewer, longer calls."
		if c.callbacks > 0 {
			f.Title = "Waits for a P on callbacks from C"
			what, other = c.calledBack(), "Or have C push into a ccall.Queue, which needs no P."
			if c.calls > 0 {
				what += " and " + count(c.calls, "return") + " from " + c.named()
			}
		}
		f.Evidence = []string{fmt.Sprintf("Of %s, %s waited over %s for a P (%s).", what, commas(slow), duration(slowReturn), f.summary())}
		f.Remedy = `Build with "treadle build", which interrupts a goroutine that computes. ` + keepFree + " " + other
		found = append(found, f)
	}
	return significant(found, max(waitFloor, scale(s.now, waitShare)))
}

const keepFree = "Or keep a P free: run fewer busy goroutines than GOMAXPROCS."

// wakeState is a goroutine's part in waiting for a P after it was woken.
type wakeState struct {
	site           *site         // where it waits or waited, unless it computes between its waits
	worked         time.Duration // since it was last woken
	busy           bool          // every P was taken when it was woken
	on             *proc         // its last waker's
	timer, locking bool          // it waits for a timer, or for a mutex

	// The runtime notices a timer or the network only between goroutines, and the
	// trace shows the wake-up then. It may have been due this much sooner.
	unseen time.Duration
}

// wakeFigures describe the wake-ups at a site.
type wakeFigures struct {
	n      int64
	waits  histogram // those behind goroutines that compute, with half of the unseen part
	unseen time.Duration
	stack  *stack // of the last wait
	behind *site  // where a goroutine was preempted during the last of them
}

// await notes where a goroutine begins to wait, and for what.
func (s *scheduler) await(g *goroutine, st *stack, reason string) {
	w := wakeState{timer: reason == "sleep", locking: st.mutex && st.site != nil}
	if w.locking {
		s.locking++
	} else if st.site != nil && g.wake.worked < computing && (forOthers(reason) || reason == "network" || w.timer) {
		w.site, st.site.wakes.stack = st.site, st
	}
	g.wake = w
}

// noticed handles the waking of g by the runtime, on p or else on the monitor's thread.
func (s *scheduler) noticed(g *goroutine, p *proc) {
	switch w := &g.wake; {
	case p == nil:
		w.busy, w.unseen = s.held >= s.gomaxprocs, min(s.spent(g), pollPeriod)
	case p.computed > 0:
		w.busy, w.unseen = s.held+1 >= s.gomaxprocs, min(s.spent(g), p.computed)
	}
}

// resume handles a runnable goroutine that gets a P.
func (s *scheduler) resume(g *goroutine) {
	w := g.wake
	if g.wake = (wakeState{worked: w.worked, on: w.on}); w.site == nil {
		return
	}
	f, wait := &w.site.wakes, s.spent(g)+w.unseen/2
	if f.n++; w.busy && wait > slowWake && s.preempted.at > g.since.now-w.unseen {
		f.waits.add(wait)
		f.unseen, f.behind = f.unseen+w.unseen, s.preempted.site
	}
}

func (s *scheduler) wokenWaits() (found []Finding) {
	for _, at := range s.sites.all {
		w := &at.wakes
		if w.waits.n < max(fewestSlow, w.n/10) {
			continue
		}
		f := at.finding(WokenWait, &w.waits, "wait for a P")
		f.estimate(w.waits.sum-w.unseen/2, w.waits.sum, w.waits.sum+w.unseen/2)
		f.Count, f.Stack, f.help = w.n, w.stack.frames, shorter
		f.Title = "Woken goroutines wait behind those that compute"
		f.Evidence = []string{fmt.Sprintf("Of %s, %s found every P taken, and waited over %s.", count(w.n, "wake-up"), commas(w.waits.n), duration(slowWake))}
		if w.behind != nil {
			f.Evidence = append(f.Evidence, fmt.Sprintf("One that computes is in %s.", w.behind.Frame))
		}
		f.Remedy = `Build with "treadle build", which runs woken goroutines first. ` + keepFree
		found = append(found, f)
	}
	return significant(found, max(waitFloor, scale(s.now, waitShare)))
}
