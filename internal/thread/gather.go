package thread

import "github.com/treadle/treadle/internal/rt"

// The scheduler runs a woken goroutine next. A thread that is woken at once thus
// takes the P for a single call, while other callers wait in its run queue.
// To gather is to leave the wake-up to a new goroutine, which first goes to the
// end of that queue. The callers ahead of it queue their calls, and one hand-off
// serves them all. It waits for no timer and for nobody who is not runnable yet.
//
// The run queue may as well hold goroutines that compute, each for a time slice of
// 10 ms. That shows only afterwards, and is what the account pays for.
const (
	// joinTime is how much of a yield is put down to each call that joined, as
	// its caller's own work. If it were shorter, handlers of ordinary length
	// would not be gathered. If longer, time slices would go unnoticed.
	joinTime = 100_000

	// gatherCost is the price of the goroutine and its yield, set high. With less,
	// trials would be a large part of all wake-ups. With more, gathering would begin later.
	gatherCost = 4_000

	// maxGatherCredit lets the first time slice end gathering. With less, a
	// collection or a descheduling would often end it too. With more, calls would
	// wait out several time slices.
	maxGatherCredit = timeSlice / 2

	// maxGatherDeficit is about what a yield costs under CPU load. With less, trials
	// would take over their share there. With more, a pause of the whole process
	// would keep gathering off for longer where no probe gets through.
	maxGatherDeficit = 25_000_000

	// maxMisses is how many yields in a row may gather nothing before the credit
	// is dropped. With fewer, a busy server would often lose it. With more, a
	// lone caller would be exposed to time slices for longer.
	maxMisses = 8
)

// A gatherer decides whether a sleeping thread is woken at once or late. A
// Thread's belongs to the sender that has cleared asleep, until it has woken the
// thread. A Pool has one for all its workers, guarded by its mutex.
type gatherer struct {
	credit     int64
	lastWake   int64
	lastCaller uintptr
	misses     int
	probe      probe
}

// shouldGather reports whether the wake-up that a caller has to send is to be late.
// The caller is 0 where goroutines cannot be told apart cheaply.
func (g *gatherer) shouldGather(now int64, caller uintptr) bool {
	earned, another := trialCredit(now-g.lastWake), caller != g.lastCaller || caller == 0
	g.lastWake, g.lastCaller = now, caller
	switch {
	case g.credit >= minHandoff: // A chance meeting of two callers does not earn that.
		return true
	case !another && g.credit >= 0: // A lone caller has nobody to wait for.
	case another && earned > 0 && g.credit < -smallDeficit && g.probe.loadHasGone(now):
		g.credit = 0
	default:
		g.credit += earned
	}
	return false
}

// yielded books a yield that took ns, during which that many calls joined.
func (g *gatherer) yielded(ns, joined int64) {
	saved := joined*minHandoff - gatherCost - max(0, ns-joined*joinTime)
	g.credit = max(-maxGatherDeficit, min(g.credit+saved, maxGatherCredit))
	if g.misses++; joined > 0 {
		g.misses = 0
	} else if g.misses >= maxMisses {
		g.credit = min(g.credit, 0)
	}
}

// timedYield goes to the end of the P's run queue, and returns how long that took.
func timedYield() int64 {
	began := rt.Nanotime()
	rt.Yield()
	return rt.Nanotime() - began
}
