// Spinning for a locked goroutine and its caller, which is part of the change named handoff.
//
// The goroutine parks as usual. But its thread keeps the P and watches a flag in the g, and the
// waker clears that flag in place of queueing it.
//
//	g.treadleSpinning   goroutine              next value, and who sets it
//	0                   any                    1, by its thread as it parks, before any waker can know
//	1                   waiting, or runnable   0, by the waker in ready, or by the thread as it gives up
//
// Safety. Both clear the flag with an exchange, so one of them finds it set. If that is the waker, the
// goroutine is runnable and the thread's to run. If it is the thread, the waker queues the goroutine.
// The waits for which a thread spins end only through ready.
//
// Progress. A thread spins only while nothing else wants its P, which it checks at the start and every
// microsecond or so. The goroutine inherits its time slice, so sysmon still ends that.
//
// Policy. Spinning is a loss for a lone call, for a long one, and where CPUs are scarce, and nothing
// in the runtime says which case holds. So each locked thread has an account. A spin earns the handoff
// that it avoids and pays for the time that it takes, and is made only on credit. The only other income
// is a share of the time between calls that follow each other closely, which pays for trying again.
// The library's internal/thread has the same rule, for programs on a stock runtime. On Windows the clock
// is too coarse to show a short gap, so no trial is ever paid for.

package runtime

import "internal/runtime/atomic"

// Times are in nanoseconds.
const (
	// treadleHandoffCost is what a spin earns, and so the longest wait that pays. With more, a server
	// spins on a CPU that its other threads need. With less, a short call ends a run.
	treadleHandoffCost = 20e3

	// treadleSpinLimit must let another thread wake, steal the locked goroutine, and wake its thread.
	// If it is longer, each run of calls wastes more at its end.
	treadleSpinLimit = 150e3

	// treadleMaxCredit carries a run of calls across a pause, such as the rest of a frame. With more,
	// spinning goes on for longer once it has ceased to pay.
	treadleMaxCredit = 3 * treadleSpinLimit

	// Of a gap between calls that is under treadleCloseGap, one part in treadleTrialShare pays for
	// trials. With fewer parts, a change of load is followed sooner, and trials that fail cost more.
	treadleCloseGap   = 200e3
	treadleTrialShare = 32

	// A spin that takes treadleStall has given its CPU to another process for a time slice. If that
	// happens twice within treadleStallGap it costs treadleMaxDebt, which keeps trials rare enough.
	treadleStall    = 1e6
	treadleStallGap = 30e6
	treadleMaxDebt  = 4e6

	// A spin offers its CPU to other threads after treadleYieldAfter, since its partner may be
	// waiting for that. Any sooner, and short calls would pay for a system call.
	treadleYieldAfter = 1e3

	// treadleSpinPolls is how often the flag is read between looks at the clock and at other work.
	treadleSpinPolls = 32
)

// treadleSpinner is part of m.
type treadleSpinner struct {
	caller, partner guintptr // a goroutine that last ran here, and the locked one that it has woken
	sharesCPU       bool     // another thread ran during the last yield
	stalledAt       int64

	parkedAt int64        // read by whoever wakes the goroutine that is locked to the thread
	credit   atomic.Int64 // of that goroutine; its callers charge it too, and a lost update does no harm
}

func (s *treadleSpinner) earn(ns int64) {
	if old := s.credit.Load(); old < treadleMaxCredit || ns < 0 {
		s.credit.Store(max(old+ns, -treadleMaxDebt))
	}
}

// mayTry is called as the thread's locked goroutine is woken from a sleep.
func (s *treadleSpinner) mayTry(now int64) bool {
	if gap := now - s.parkedAt; gap < treadleCloseGap && s.credit.Load() <= 0 {
		s.earn(gap / treadleTrialShare)
	}
	return s.credit.Load() > 0
}

// awaitAnswer has the thread spin when caller next parks.
func (s *treadleSpinner) awaitAnswer(caller, partner *g) {
	s.caller.set(caller)
	s.partner.set(partner)
}

func treadleHasSpareP() bool {
	return numCPUStartup > 1 && sched.npidle.Load()+sched.nmspinning.Load() > 0
}

// treadleHandOver is called as mp wakes gp. It reports whether a thread was spinning for that, and now has it.
func treadleHandOver(mp *m, gp *g) bool {
	locked := gp.lockedm != 0 // Once it is handed over, that may change.
	if atomic.Xchg8(&gp.treadleSpinning, 0) == 0 {
		return false
	}
	if locked && mp.curg != nil {
		mp.treadleHandoff.awaitAnswer(mp.curg, gp)
	}
	mp.p.ptr().treadleHandoff.spun++
	return true
}

// treadleWillSpin is called as gp parks, while it still holds the lock that a waker needs.
func treadleWillSpin(mp *m, gp *g) bool {
	s := &mp.treadleHandoff.treadleSpinner
	s.parkedAt = nanotime()
	if s.caller.ptr() != gp {
		s.partner = 0
	}
	if s.partner == 0 && (gp.lockedm == 0 || s.credit.Load() <= 0) {
		return false
	}
	if gomaxprocs == 1 || numCPUStartup == 1 || faketime != 0 || !treadleWaitsForWork(gp) || gp.bubble != nil || treadlePIsWanted(mp) {
		if s.partner != 0 { // Otherwise no trial has begun, and the credit is kept for one.
			s.lose(gp, 0)
		}
		return false
	}
	gp.treadleSpinning = 1
	return true
}

// treadleSpin runs gp once it is woken, or returns to give up.
func treadleSpin(mp *m, gp *g) {
	s := &mp.treadleHandoff.treadleSpinner
	began, now := s.parkedAt, s.parkedAt
	for giveUp := treadleOthersNeedP(mp); ; {
		if giveUp && atomic.Xchg8(&gp.treadleSpinning, 0) != 0 {
			s.lose(gp, s.cost(began, now))
			return
		}
		if s.poll(gp) {
			s.book(gp, treadleHandoffCost-s.cost(began, now))
			execute(gp, true)
		}
		before := nanotime()
		if now = before; s.sharesCPU || now-began > treadleYieldAfter {
			osyield()
			now = nanotime()
			s.sharesCPU = now-before > treadleYieldAfter
		}
		giveUp = now-began > treadleSpinLimit || treadlePIsWanted(mp) || treadleOthersNeedP(mp)
	}
}

func (s *treadleSpinner) poll(gp *g) (woken bool) {
	for i := 0; atomic.Load8(&gp.treadleSpinning) != 0; i++ {
		if s.sharesCPU || i == treadleSpinPolls {
			return false
		}
		procyield(1)
	}
	return true
}

func (s *treadleSpinner) cost(began, now int64) int64 {
	if last := s.stalledAt; now-began > treadleStall {
		if s.stalledAt = now; now-last < treadleStallGap {
			return treadleMaxDebt
		}
	}
	return min(now-began, treadleSpinLimit)
}

// book puts a result on gp's account if that is locked, and a loss on its partner's.
func (s *treadleSpinner) book(gp *g, ns int64) {
	if gp.lockedm != 0 {
		s.earn(ns)
	}
	// That thread may be ending, but its m is not freed while this one holds a P.
	if partner := s.partner.ptr(); partner != nil && ns < 0 {
		if mp := partner.lockedm.ptr(); mp != nil {
			mp.treadleHandoff.earn(ns)
		}
	}
}

// lose books a spin that was given up, or could not begin. Another thread may have gp by now.
func (s *treadleSpinner) lose(gp *g, spun int64) {
	s.book(gp, -max(spun, treadleHandoffCost))
	s.partner = 0
}

// treadlePIsWanted reports whether mp would have anything to do with its P, or without it.
func treadlePIsWanted(mp *m) bool {
	pp := mp.p.ptr()
	head := atomic.Load(&pp.runqhead)
	queued := pp.runqtail - head
	if queued == 1 && pp.runq[head%uint32(len(pp.runq))] == mp.treadleHandoff.partner {
		queued = 0 // It is there to be stolen.
	}
	if queued > 0 || pp.runnext != 0 || treadleSchedulerHasWork(pp) {
		return true
	}
	// If no thread waits for the network and for the timers of idle Ps, this one must.
	if sched.lastpoll.Load() == 0 {
		return false
	}
	for i := range idlepMask {
		if atomic.Load(&idlepMask[i])&atomic.Load(&timerpMask[i]) != 0 {
			return true
		}
	}
	return netpollAnyWaiters()
}

// treadleOthersNeedP answers a call for a spinning thread, as findRunnable would: it takes the
// call, and then looks. Most are a precaution, made by the thread that stole the partner.
func treadleOthersNeedP(mp *m) (found bool) {
	if sched.needspinning.Load() == 0 || sched.npidle.Load() != 0 || !runqempty(mp.p.ptr()) {
		return false
	}
	sched.needspinning.Store(0)
	for _, pp := range allp {
		found = found || !runqempty(pp)
	}
	if found = found || pollWork(); found {
		sched.needspinning.Store(1)
	}
	return found
}
