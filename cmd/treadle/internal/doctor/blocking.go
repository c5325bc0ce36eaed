package doctor

import (
	"fmt"
	"time"
)

// sleepTime is about what passing a P to another thread costs, so a shorter stay
// in a call is right to keep its P.
const sleepTime = 20 * time.Microsecond

// keptP handles a goroutine that has kept its P until now, in a call.
func (s *scheduler) keptP(g *goroutine) {
	s.busy += s.now - g.since
	if g.call.site != nil && s.now-g.since > sleepTime {
		g.call.site.calls.kept[g.thread] += s.wanted - g.call.wanted
	}
}

// asleep bounds the time for which the site's calls slept with a P that a runnable
// goroutine wanted. A trace does not tell a call that sleeps from one that computes,
// so the lower bound is zero unless the OS's account of the threads is known.
func (s *scheduler) asleep(c *callFigures) (least, most time.Duration) {
	for m, kept := range c.kept {
		least, most = least+scale(kept, s.sleepShare(m)), most+kept
	}
	return least, most
}

const (
	sleepingShare = 0.05 // of all the Ps' time
	fewestSleeps  = 50   // The runtime takes the P from a few long calls by itself.
)

func (s *scheduler) sleepingCalls() (found []Finding) {
	floor := max(waitFloor, scale(s.now, sleepingShare*float64(s.maxProcs)))
	for _, at := range s.sites.all {
		c := at.calls
		if c == nil || s.pilesUp(c) {
			continue
		}
		least, most := s.asleep(c)
		f := at.finding(SleepingCalls, &c.spans, "length of a call")
		f.estimate(least, least, most)
		f.Count, f.Callbacks, f.Inferred, f.help = c.calls, c.callbacks, !s.watch.timed(), faster
		f.Title = "Calls sleep, and keep their Ps"
		who := "Threads in " + c.named()
		if c.foreign {
			who = "Threads that C started, back in C after this callback,"
		}
		f.Evidence = []string{fmt.Sprintf("%s kept Ps for %s while other goroutines were ready to run (%s).", who, duration(most), f.summary())}
		f.Remedy = `Build with "treadle build", where such a thread gives up its P first. Or raise GOMAXPROCS. Neither helps if the calls wait for each other.`
		if f.Inferred {
			f.Title = "Calls keep their Ps, and may be asleep"
			f.Evidence = append(f.Evidence, `That is no loss if they compute. A trace does not tell, but "treadle doctor run" on Linux does.`)
		}
		// Calls of the usual length must be the cause, and not a few that the OS stretched.
		if c.spans.over(sleepTime) >= max(fewestSleeps, c.spans.n/10) && (f.Inferred && most >= floor || !f.Inferred && least > most/4) {
			found = append(found, f)
		}
	}
	if s.watch.timed() {
		return significant(found, floor)
	}
	return found
}

// threadLimit is the bound on concurrent calls that doctor suggests.
func (s *scheduler) threadLimit() int { return max(8, 2*s.maxProcs) }

// pileMargin is by how many threads a site must exceed the limit to be reported.
const pileMargin = 24

func (s *scheduler) pilesUp(c *callFigures) bool { return c.peak >= s.threadLimit()+pileMargin }

func (s *scheduler) pileUps() (found []Finding) {
	for _, at := range s.sites.all {
		c := at.calls
		if c == nil || !s.pilesUp(c) {
			continue
		}
		least, most := s.asleep(c)
		f := at.finding(PileUp, &c.spans, "length of a call")
		f.estimate(least+c.behind, least+c.behind, most+c.behind)
		f.Count, f.Peak, f.GainThreads = c.calls, c.peak, c.peak-s.threadLimit()
		f.Title = "Blocking calls pile up threads"
		f.Evidence = []string{
			fmt.Sprintf("%d threads were in %s at once, over %s (%s).", c.peak, c.named(), count(c.calls, "call"), f.summary()),
			fmt.Sprintf("They kept Ps from runnable goroutines for %s, which is a loss if they slept meanwhile.", duration(most)),
			"The runtime keeps such threads for good, and crashes the program at 10,000.",
		}
		f.Remedy = fmt.Sprintf("%s A bound of %d would save %d threads, but calls that wait would then queue.", boundCalls(c.inC), s.threadLimit(), f.GainThreads)
		if most >= scale(s.now, sleepingShare*float64(s.maxProcs)) {
			f.help = faster
			f.Remedy += ` Under "treadle build", calls that sleep give up their Ps, and those that compute for long take turns.`
		}
		found = append(found, f)
	}
	return found
}

func boundCalls(inC bool) string {
	if inC {
		return "Bound the calls in flight with a semaphore, or with ccall.Offload, whose workers need no P."
	}
	return "Bound the calls in flight with a semaphore."
}
