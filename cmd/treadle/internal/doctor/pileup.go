package doctor

import "fmt"

// threadLimit is the bound on concurrent calls that doctor suggests.
func (s *scheduler) threadLimit() int { return max(8, 2*s.maxProcs) }

// pileMargin is by how many threads a site must exceed the limit to be reported.
const pileMargin = 24

// pilesUp reports whether too many threads were in the site's calls at once. Calls that
// compute gain nothing from more threads than CPUs, so they need a smaller margin.
func (s *scheduler) pilesUp(at *site) bool {
	kept, slept := s.asleep(&at.sleeps)
	compute, over := s.watch.timed() && slept < scale(kept, asleepShare), at.calls.peak-s.threadLimit()
	return over >= pileMargin || compute && over >= pileMargin/3
}

func (s *scheduler) pileUps() (found []Finding) {
	for _, at := range s.sites.all {
		c := &at.calls
		if !s.pilesUp(at) {
			continue
		}
		kept, slept := s.asleep(&at.sleeps)
		f, callee := at.longCalls(PileUp)
		// What the threads cost each other inside C does not show, so only the run bounds the loss.
		f.Lost, f.LostHigh = slept+c.behind, max(slept+c.behind, s.procTime(1))
		f.Peak, f.GainThreads = c.peak, c.peak-s.threadLimit()
		f.Title = "Blocking calls pile up threads"
		f.Evidence = []string{
			fmt.Sprintf("%d threads were in calls here at once, mostly in %s. There were %s (%s).", c.peak, callee, count(c.calls, "call"), f.summary()),
			"The runtime keeps such threads for good, and crashes the program at 10,000.",
		}
		f.Remedy = fmt.Sprintf("%s A bound of %d would save %d threads, but calls that wait would then queue.", boundCalls(c.inC), s.threadLimit(), f.GainThreads)
		if kept >= s.procTime(sleepingShare) {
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
