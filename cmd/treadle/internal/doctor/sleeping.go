package doctor

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/exp/trace"
)

const (
	// sleepTime is about what passing a P to another thread costs, so a shorter stay
	// in a call is right to keep its P.
	sleepTime = 20 * time.Microsecond

	sleepingShare = 0.15 // of all the Ps' time; the loss is a bound, so less would seldom be felt
	fewestSleeps  = 50   // The runtime takes the P from a few long calls by itself.

	// asleepShare is the part of the kept time that must be known sleep. Calls that compute
	// show next to none. Much more would miss sleepers on a busy machine, which wait for a CPU too.
	asleepShare = 0.1

	// sleepDoubt allows for what a kept P costs unseen: goroutines that the network would have
	// woken, and the thread switch when the runtime takes the P at last.
	sleepDoubt = 2
)

// sleepFigures describe the calls at a site that last beyond sleepTime.
type sleepFigures struct {
	n       int64
	slowest *stack                    // the one with the most time in them
	kept    map[*thread]time.Duration // with a P that runnable goroutines wanted
	cycle                             // of all callers
}

// A cycle is the time of a goroutine from the end of one long call to the end of the
// next. More Ps can shorten only the part for which it was delayed, so callers that are
// in their calls nearly all the time gain nothing from them.
type cycle struct {
	working time.Duration // in Go, in calls, or asleep on a timer
	delayed time.Duration // waiting for a P, or for anything else while Ps were short
}

// countCycle adds the state that g leaves to its cycle.
func (s *scheduler) countCycle(g *goroutine) {
	switch {
	case g.state == trace.GoRunnable:
		g.cycle.delayed += s.spent(g)
	case g.state == trace.GoWaiting && !g.wake.timer:
		g.cycle.delayed += s.wanted - g.since.wanted
	case g.state != trace.GoUndetermined:
		g.cycle.working += s.spent(g)
	}
}

// endLongCall handles a goroutine that comes out of a long call.
func (s *scheduler) endLongCall(g *goroutine) {
	z := &g.call.site.sleeps
	z.working, z.delayed, g.cycle = z.working+g.cycle.working, z.delayed+g.cycle.delayed, cycle{}
	z.n++
	if st := g.call.stack; st != nil {
		if st.stayed += s.spent(g); st.stayed > z.slowest.stayed {
			z.slowest = st
		}
	}
	if g.call.inC && g.since.now > s.longCall.at {
		s.longCall = moment{g.since.now, g.call.site}
	}
}

// longCalls starts a finding about the site's long calls, and names their callee.
// A library may make many short calls around each, from the same line of the user's.
func (at *site) longCalls(kind Kind) (f Finding, callee string) {
	f, st := at.finding(kind, &at.calls.spans, "length of a call"), at.sleeps.slowest
	if f.Count = at.calls.calls; st.frames != nil {
		f.Stack = st.frames
	}
	return f, cmp.Or(st.callee, at.calls.named())
}

// keptP handles a goroutine that has kept its P until now, in a call.
func (s *scheduler) keptP(g *goroutine) {
	if g.call.site != nil && s.spent(g) > sleepTime {
		g.call.site.sleeps.kept[g.thread] += s.wanted - g.since.wanted
	}
}

// asleep returns for how long the calls kept a P that a runnable goroutine wanted, and for how
// much of that they slept. A trace does not tell, so that is zero without the OS's account.
func (s *scheduler) asleep(z *sleepFigures) (kept, slept time.Duration) {
	for m, d := range z.kept {
		kept, slept = kept+d, slept+scale(d, s.sleepShare(m))
	}
	return kept, slept
}

// procTime returns a share of all the Ps' time.
func (s *scheduler) procTime(share float64) time.Duration {
	return scale(s.now, share*float64(s.maxProcs))
}

// sleepingCalls gives only bounds, since a trace cannot show what else would hold the
// program back once the Ps were free.
func (s *scheduler) sleepingCalls() (found []Finding) {
	var total time.Duration
	for _, at := range s.sites.all {
		c, z, inferred := &at.calls, &at.sleeps, !s.watch.timed()
		kept, slept := s.asleep(z)
		// Calls of the usual length must be the cause, and not a few that the OS stretched.
		sleeps := slept > scale(kept, asleepShare) || inferred && z.n >= c.spans.n/10
		if !sleeps || z.n < fewestSleeps || s.pilesUp(at) {
			continue
		}
		most := min(kept, s.procTime(float64(z.delayed)/float64(z.delayed+z.working)))
		total += most
		f, callee := at.longCalls(SleepingCalls)
		// The loss is anywhere from none of the sleep to all of it, so it ranks by half.
		f.Lost, f.LostHigh = min(slept, most)/2, min(scale(most, sleepDoubt), s.procTime(1))
		f.Callbacks, f.help, f.Title = c.callbacks, faster, "Calls sleep, and keep their Ps"
		who := "Threads in " + callee
		if c.foreign {
			who = "Threads that C started, back in C after this callback,"
		}
		f.Evidence = []string{fmt.Sprintf("%s kept Ps for %s while other goroutines were ready to run (%s).", who, duration(kept), f.summary())}
		f.Remedy = `Build with "treadle build", where such a thread gives up its P first. Or raise GOMAXPROCS. Neither helps if the calls wait for each other.`
		if f.Inferred = inferred; inferred {
			f.Title = "Calls keep their Ps, and may be asleep"
			f.Evidence = append(f.Evidence, `That is no loss if they compute. A trace does not tell, but "treadle doctor run" on Linux does.`)
		}
		found = append(found, f)
	}
	if total < max(waitFloor, s.procTime(sleepingShare)) {
		return nil
	}
	return found
}
