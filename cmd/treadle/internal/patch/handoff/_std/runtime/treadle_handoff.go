// The change named handoff, added to the runtime by "treadle build".
//
// A goroutine that is woken goes into its P's runnext slot, and so runs as soon as
// its waker blocks. If it is locked, the P goes to its thread and back for that one
// request, which costs two kernel switches while the other callers wait in the run
// queue. Here it goes to the back of that queue instead. The others make their
// requests first, and one handoff serves them all.
//
// That is done only where requests can gather: the goroutine waits for work, its
// last two wakers differ and came close together, and several others are ready to run.
//
// Safety and fairness. The choice is one that ready already offers its callers, and
// that the race detector makes at random. The run queue is served in order, so the
// goroutine waits only for those that were runnable before it.

package runtime

import "internal/runtime/atomic"

const (
	// treadleGatherGap is the longest time between two wake-ups of a busy goroutine,
	// in nanoseconds. If it is shorter, large batches are taken for pauses. If longer,
	// a goroutine with little to do waits behind others for no gain.
	treadleGatherGap = 2e6

	// A P is loaded for treadleLoadedFor nanoseconds after a goroutine has used up a
	// slice on it. That must span sysmon's slowest looks, but any more makes one long
	// task delay the gain.
	treadleLoadedFor = 5 * forcePreemptNS

	// treadleBatch is how many must be in the P's run queue. With fewer, a server that
	// has only a few connections loses more by the wait than the handoffs cost it.
	treadleBatch = 2

	// treadleLoadedBatch is the same for a loaded P. There the wait can be a whole
	// slice, which a smaller batch does not repay.
	treadleLoadedBatch = 16
)

// treadleHandoffM is a field of m: the last wake-up of the goroutine that is locked to it.
// It belongs to whoever is waking that goroutine.
type treadleHandoffM struct {
	by uint64 // a goroutine's id
	at int64
}

// treadleHandoff is a field of p.
type treadleHandoff struct {
	sliceEnded       atomic.Int64 // when sysmon last found one used up
	deferred, direct uint64       // wake-ups; written only by the holder of the P
}

var treadleHandoffChange treadleChange

func init() {
	treadleHandoffChange.add("handoff", []treadleMetric{
		{name: "deferred", unit: "events", help: "Wake-ups of a locked goroutine that put it behind others, so that requests could gather.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.deferred }},
		{name: "direct", unit: "events", help: "Wake-ups of a locked goroutine that had it run next.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.direct }},
	})
}

// treadleRunsNext reports whether gp, a locked goroutine that mp is waking, should
// have the runnext slot.
func treadleRunsNext(mp *m, gp *g) bool {
	if !treadleHandoffChange.on {
		return true
	}
	pp, last := mp.p.ptr(), &gp.lockedm.ptr().treadleHandoff
	// A timer has no goroutine.
	if waker := mp.curg; waker != nil && waker.goid != last.by && treadleWaitsForWork(gp) {
		now, before := nanotime(), last.at
		*last = treadleHandoffM{waker.goid, now}
		if now-before < treadleGatherGap && treadleCanGather(pp, now) {
			pp.treadleHandoff.deferred++
			return false
		}
	}
	pp.treadleHandoff.direct++
	return true
}

// treadleWaitsForWork leaves out the waiters for a mutex. One of those may be woken
// as its new owner, and would hold up the rest.
func treadleWaitsForWork(gp *g) bool {
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonSelect, waitReasonSyncCondWait:
		return true
	}
	return false
}

func treadleCanGather(pp *p, now int64) bool {
	queued := pp.runqtail - atomic.Load(&pp.runqhead) // Only the holder of pp moves its tail.
	if now-pp.treadleHandoff.sliceEnded.Load() < treadleLoadedFor {
		return queued >= treadleLoadedBatch
	}
	return queued >= treadleBatch
}
