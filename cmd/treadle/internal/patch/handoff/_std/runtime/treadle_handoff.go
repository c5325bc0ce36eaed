// The change named handoff, added to the runtime by "treadle build".
//
// A goroutine that is locked to a thread runs only when another thread hands it a P, and it
// hands the P back when it waits. That is two switches in the kernel for each request. When
// such a goroutine is woken, one of three things happens here:
//
//	gather   in a crowd, it goes to the back of the run queue. The others make their requests
//	         first, and one handoff serves them all
//	spin     in a run of calls, it and its caller each keep a P (treadle_handoff_spin.go)
//	as Go    otherwise it goes into the runnext slot, and runs as soon as its waker waits
//
// And when it waits, and the next goroutine is locked too, it passes the P straight on, where
// Go would wake a third thread to do so.
//
// Safety and fairness. Back or runnext is a choice that ready already offers its callers, and
// that the race detector makes at random. The run queue is served in order, so the goroutine
// waits only for those that were runnable before it. Handoffs are so slow that a few
// goroutines can keep that queue from ever emptying, and only then does Go look at the network
// and at most of the global queue. So a P that is in that state is made to look.
//
// A P is passed on only if findRunnable would have nothing to do first. It takes the goroutine
// as runqget does, and starts its thread as startlockedm does.

package runtime

import "internal/runtime/atomic"

// Times are in nanoseconds.
const (
	// treadleGatherGap is the longest time between two wake-ups of a busy goroutine. If it is
	// shorter, large batches are taken for pauses. If longer, a goroutine with little to do waits
	// behind others for no gain.
	treadleGatherGap = 2e6

	// treadleBatch is how many must be in the P's run queue. With fewer, a server that
	// has only a few connections loses more by the wait than the handoffs cost it.
	treadleBatch = 4

	// treadleLookGap is the least time between a P's looks for other work. More lets a few
	// connections get ahead of the rest, and less costs more system calls.
	treadleLookGap = 30e3
)

// treadleHandoffM is a field of m.
type treadleHandoffM struct {
	treadleSpinner

	// These are about the goroutine that is locked to the thread, and belong to whoever wakes that.
	wokenBy uint64
	wokenAt int64
}

// treadleHandoffP is a field of p, and belongs to its holder.
type treadleHandoffP struct {
	head     uint32 // of the run queue, when a locked goroutine was last woken here
	mustLook bool
	lookedAt int64

	deferred, direct, spun, passed uint64
}

var treadleHandoffChange treadleChange

func init() {
	treadleHandoffChange.add("handoff", []treadleMetric{
		{name: "deferred", unit: "events", help: "Wake-ups of a locked goroutine that put it behind others, so that requests could gather.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.deferred }},
		{name: "direct", unit: "events", help: "Wake-ups of a locked goroutine that had it run next.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.direct }},
		{name: "spun", unit: "events", help: "Wake-ups of a goroutine whose thread was spinning for it.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.spun }},
		{name: "passed", unit: "events", help: "Times that a P went straight from one locked thread to the next.",
			ofP: func(pp *p) uint64 { return pp.treadleHandoff.passed }},
	})
}

// treadleRunsNext reports whether gp, a locked goroutine that mp is waking, should have the runnext slot.
func treadleRunsNext(mp *m, gp *g) bool {
	if !treadleHandoffChange.on {
		return true
	}
	pp := mp.p.ptr()
	h := &pp.treadleHandoff
	// A timer has no goroutine.
	if waker := mp.curg; waker != nil && treadleWaitsForWork(gp) {
		worker, now := &gp.lockedm.ptr().treadleHandoff, nanotime()
		head := atomic.Load(&pp.runqhead)
		queued := pp.runqtail - head // Only the holder of pp moves its tail.

		// Several are calling, or one that keeps the rest from their turn.
		crowd := waker.goid != worker.wokenBy && now-worker.wokenAt < treadleGatherGap || head == h.head
		worker.wokenBy, worker.wokenAt, h.head = waker.goid, now, head
		if queued > 0 && now-h.lookedAt > treadleLookGap {
			h.mustLook, h.lookedAt = true, now
		}
		if crowd && queued >= treadleBatch {
			h.deferred++
			return false
		}
		if worker.mayTry(now) && runqempty(pp) && treadleHasSpareP() {
			mp.treadleHandoff.awaitAnswer(waker, gp)
			return false // where another P can steal it at once
		}
	}
	h.direct++
	return true
}

// treadleWaitsForWork leaves out the waiters for a mutex. One of those may be woken
// as its new owner, and would hold up the rest.
func treadleWaitsForWork(gp *g) bool {
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonChanSend, waitReasonSelect, waitReasonSyncCondWait, waitReasonSyncWaitGroupWait:
		return true
	}
	return false
}

// treadleLookAround adds to pp's run queue its share of the global one, and what the network has ready.
func treadleLookAround(pp *p) {
	pp.treadleHandoff.mustLook = false
	if !sched.runq.empty() {
		lock(&sched.lock)
		gp, q := globrunqgetbatch(int32(len(pp.runq)) / 8)
		unlock(&sched.lock)
		for ; gp != nil; gp = q.pop() {
			runqput(pp, gp, false)
		}
	}
	if sched.lastpoll.Load() != 0 {
		treadlePollNetwork()
	}
}

// treadlePassOn gives pp, which a locked thread has just released, to the thread of the goroutine
// that would run next on it, if that is locked too. It reports whether it did.
func treadlePassOn(pp *p) bool {
	// At every 61st tick, findRunnable is fair to others.
	if !treadleHandoffChange.on || runqempty(pp) || pp.schedtick%61 == 0 || pp.treadleHandoff.mustLook || treadleSchedulerHasWork(pp) {
		return false
	}
	next := pp.runnext
	if next != 0 {
		if next.ptr().lockedm == 0 || !pp.runnext.cas(next, 0) {
			return false
		}
	} else {
		head := atomic.LoadAcq(&pp.runqhead)
		next = pp.runq[head%uint32(len(pp.runq))]
		if head == pp.runqtail || next.ptr().lockedm == 0 || !atomic.CasRel(&pp.runqhead, head, head+1) {
			return false
		}
	}
	pp.treadleHandoff.passed++
	mp := next.ptr().lockedm.ptr()
	incidlelocked(-1)
	mp.nextp.set(pp)
	notewakeup(&mp.park)
	return true
}

// treadleSchedulerHasWork reports whether findRunnable might do anything before it turns to pp's run queue.
func treadleSchedulerHasWork(pp *p) bool {
	if when := pp.timers.wakeTime(); when != 0 && when <= nanotime() {
		return true
	}
	return sched.gcwaiting.Load() || pp.runSafePointFn != 0 || gcBlackenEnabled != 0 || sched.disable.user || !sched.runq.empty() ||
		traceEnabled() && traceReaderAvailable() != nil || traceShuttingDown() || treadleFinalizersWait()
}
