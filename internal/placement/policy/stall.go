package policy

import "time"

// Other work that computes, such as a frame or a heavy request, is slowed by
// sharing a CPU. Nothing times it. But the OS then lets it and the threads that
// take turns have whole time slices, so those stall, and the runtime times that.
// Another process on the CPU shows in the same way.
const (
	// MinStall is the shortest wait to run that counts. It is under the least
	// time slice of Linux, and far over the time that it takes to wake a thread.
	MinStall = 500 * time.Microsecond

	// Stalls may take this share of the time, and stallBurst at once. Less, and
	// the noise of a quiet machine ends a narrow stay. More, and work goes unseen.
	stallShare = 0.01
	stallBurst = 30 * time.Millisecond

	// After that, the process stays wide for this long, and four times as long
	// each time. Only another narrow stay can tell if the other work has ended.
	minRest, maxRest = 4 * time.Second, 256 * time.Second
)

// stalls is the account of the stalls on narrow steps.
type stalls struct {
	excess time.Duration // over the share
	calm   time.Duration // spent on narrow steps since the last rest
	rest   time.Duration // the length of that
	until  time.Duration // and its end
}

// tooMany adds a sample from a narrow step. If it reports true, a rest has begun.
func (a *stalls) tooMany(s Sample) bool {
	length := s.End - s.Start
	a.excess = max(a.excess+s.Usage.Stalled-time.Duration(stallShare*float64(length)), 0)
	if a.calm += length; a.excess <= stallBurst {
		return false
	}
	if a.calm > a.rest {
		a.rest = 0
	}
	a.rest = min(max(4*a.rest, minRest), maxRest)
	a.excess, a.calm, a.until = 0, 0, s.End+a.rest
	return true
}
