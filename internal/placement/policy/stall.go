package policy

import "time"

// Other work that computes, such as a frame or a heavy request, is slowed by
// sharing a CPU. Nothing times it. But the OS then lets it and the threads that
// take turns have whole time slices, so those stall, and the runtime times that.
// Another process on the CPU shows in the same way.
const (
	// MinStall is the shortest wait to run that counts. More would miss the least
	// time slice of Linux, and much less would count the time that it takes to wake a thread.
	MinStall = 500 * time.Microsecond

	// Stalls may take this share of the time, and stallBurst at once. Less, and
	// the noise of a quiet machine ends a narrow stay. More, and work goes unseen.
	stallShare = 0.01
	stallBurst = 30 * time.Millisecond

	// After that, the process stays wide for this long, and holdOffGrowth times as long
	// each time. Only another narrow stay can tell if the other work has ended. Less would
	// slow that work more often, and more would forgo the gain for longer once it has.
	minHoldOff, maxHoldOff = 4 * time.Second, 256 * time.Second
	holdOffGrowth          = 4
)

// stalls is the account of the stalls on narrow steps.
type stalls struct {
	excess  time.Duration // over the share
	calm    time.Duration // spent on narrow steps since the last hold-off
	holdOff time.Duration // the length of that
	until   time.Duration // and its end
}

// tooMany adds a sample from a narrow step. If it reports true, a hold-off has begun.
func (a *stalls) tooMany(s Sample) bool {
	length := s.End - s.Start
	a.excess = max(a.excess+s.Usage.Stalled-time.Duration(stallShare*float64(length)), 0)
	if a.calm += length; a.excess <= stallBurst {
		return false
	}
	if a.calm > a.holdOff {
		a.holdOff = 0
	}
	a.holdOff = min(max(holdOffGrowth*a.holdOff, minHoldOff), maxHoldOff)
	a.excess, a.calm, a.until = 0, 0, s.End+a.holdOff
	return true
}
