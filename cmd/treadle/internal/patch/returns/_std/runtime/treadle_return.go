// The change named return, added to the runtime by "treadle build".
//
// A goroutine that comes from C and finds no free P would go to the back of the
// global run queue, and wait out the time slices of all that are ahead. Here it
// borrows a P instead:
//
//  1. It goes to the front of that queue, marked as urgent, and locked to its
//     thread until it runs (treadleAdmit).
//  2. That thread preempts one running goroutine (treadleBorrow), which keeps its
//     turn by waiting in its P's runnext slot (treadleKeepsTurn).
//  3. The next P to look for work takes the urgent goroutine (treadleLend), and so
//     is handed to the waiting thread. Only the controller, which mostly sleeps, goes
//     ahead of it, also if it was the one preempted (treadle_agent_queue.go).
//  4. The loan ends when that P next looks for work. If the borrower goes back into
//     C first, the thread that lent the P takes it back (treadleReclaim).
//
// The borrower wakes no thread on its way into C, since the kernel might run that
// one in its place. It keeps its own thread because kernels are quick to wake one
// that mostly sleeps.
//
// Safety. A runnable goroutine is always in one of the scheduler's own queues, so
// whatever keeps wake-ups from being lost still does. Each step is one that the
// runtime takes elsewhere: a callback waits for a P on its own thread, sysmon
// preempts without a P, a stop of the world leaves the preempted in runnext, and
// exitsyscall takes a P from a thread that is in C. All the state here is a hint:
// if it is stale, goroutines run in another order. Every loop ends within a slice.
//
// Fairness. Loans are charged to a budget, and pause once it is spent, so
// the rest of the program keeps most of the Ps' time. A P runs its timers before it
// is lent. A dedicated collector worker is never preempted. Time slices still end
// (treadleEndTurn), and sysmon polls the network as before.

package runtime

import "internal/runtime/atomic"

// Times are in nanoseconds.
const (
	// Loans may take one part in treadleLoanShare of the Ps' time. With more parts, a
	// callback that does real work runs out of budget. With fewer, a crowd of
	// returning goroutines takes more from the others.
	treadleLoanShare = 4

	// treadleLoanFee is charged for each loan besides its length. It stands for the
	// signal and the thread switches. A larger fee allows fewer loans a second.
	treadleLoanFee = 25e3

	// treadleBudgetPeriod is the time whose budget can be spent at once. A longer one
	// allows larger bursts, which hold up the others for longer.
	treadleBudgetPeriod = 100e6

	// treadlePause is how long there are no loans once the budget is spent. Where most
	// goroutines are returning, loans only reorder them, at a cost. A shorter pause
	// costs such a program more. A longer one is slower to recover from a burst.
	treadlePause = 500e6

	// treadleUndisturbed is how long a P is left alone once it is asked for, or lent.
	// If it is shorter, borrowers interrupt each other. If longer, they queue.
	treadleUndisturbed = 500e3

	// treadleFirstRetry is how long a borrower waits before it preempts another
	// goroutine. A shorter time interrupts more of them for nothing.
	treadleFirstRetry = 50e3

	// treadleFirstLook is how soon a lender looks for its P. If sooner, the borrower
	// has not had time to run. If later, the P is unused for longer.
	treadleFirstLook = 10e3

	// treadleFewTurns is how many goroutines a P may start between two loans and
	// still count as held by one. With more, a goroutine that has only just started
	// may lose its turn. With fewer, a busy one may keep it too long.
	treadleFewTurns = 8

	// treadleManyCalls is how many C calls between two looks of sysmon make them short
	// calls. With more, goroutines that compute in C spend the budget. With fewer,
	// long calls are taken for short.
	treadleManyCalls = 64

	// treadleUrgent is the mark, in g.waitsince. The runtime uses that field only for
	// blocked goroutines, and execute clears it.
	treadleUrgent = -1
)

var treadleReturn struct {
	_       [128]byte
	pending atomic.Bool // the global queue may start with an urgent goroutine; written under sched.lock
	_       [128]byte

	paidUntil   atomic.Int64 // when the budget will have covered all loans so far
	pausedUntil int64        // guarded by sched.lock
	systemCall  uintptr      // on Windows, the one function that cgocall calls which is not C

	urgent, overBudget, preempted, reclaimed atomic.Uint64
}

// treadleLoan is a field of p. Only the holder of the P writes it, except for asked.
type treadleLoan struct {
	began atomic.Int64 // or 0 if the P is not lent
	asked atomic.Int64 // when its goroutine was told to make room, or 0

	turnBegan int64  // when the goroutines that now hold the P were first interrupted
	schedtick uint32 // the P's, at its last loan
}

var treadleReturnChange treadleChange

func init() {
	treadleReturnChange.add("return", []treadleMetric{
		{name: "urgent", unit: "events", help: "Returns from C that found no P, and went first.",
			read: treadleReturn.urgent.Load},
		{name: "over_budget", unit: "events", help: "Returns from C that had to queue.",
			read: treadleReturn.overBudget.Load},
		{name: "preempted", unit: "events", help: "Times that a goroutine was stopped to make room.",
			read: treadleReturn.preempted.Load},
		{name: "reclaimed", unit: "events", help: "Times that a lent P was taken back from a thread in C.",
			read: treadleReturn.reclaimed.Load},
	})
}

// treadleCharge charges the budget for ns nanoseconds of one P.
func treadleCharge(now, ns int64) {
	for paid := &treadleReturn.paidUntil; ; {
		if old := paid.Load(); paid.CompareAndSwap(old, max(old, now)+ns*treadleLoanShare/int64(gomaxprocs)) {
			return
		}
	}
}

// treadleIsC reports whether a value of m.treadleInC stands for C code. That field
// is the function that the thread has called or been called back at, and 0 in Go.
func treadleIsC(fn uintptr) bool { return fn != 0 && fn != treadleReturn.systemCall }

// treadleSliceEnded is called as sysmon takes the P of a goroutine whose time is up. If
// that was spent on short calls, it is as busy as any other and must wait its turn.
func treadleSliceEnded(thread syscallingThread) {
	if pp := thread.pp; pp.syscalltick-pp.sysmontick.syscalltick > treadleManyCalls {
		thread.mp.treadleInC = 0
	}
}

// treadleAdmit reports whether gp, which has left fn and found no P, goes to the front
// of the global queue. The caller holds sched.lock.
func treadleAdmit(gp *g, fn uintptr) bool {
	if !treadleReturnChange.on || !iscgo || !treadleIsC(fn) {
		return false
	}
	r, mp, now := &treadleReturn, getg().m, nanotime()
	if now >= r.pausedUntil && r.paidUntil.Load()-now > treadleBudgetPeriod {
		r.pausedUntil = now + treadlePause
	}
	if now < r.pausedUntil {
		r.overBudget.Add(1)
		return false
	}
	treadleCharge(now, treadleLoanFee)
	r.urgent.Add(1)
	r.pending.Store(true)
	gp.waitsince = treadleUrgent
	gp.lockedm.set(mp)
	mp.lockedg.set(gp)
	return true
}

// treadleBorrow gets a P for gp, which was admitted, and runs it. It never returns.
func treadleBorrow(gp *g) {
	mp := getg().m
	// A request can come too late, or go to a thread that the kernel is not running.
	for wait := int64(treadleFirstRetry); wait < forcePreemptNS && treadleReturn.pending.Load(); wait *= 2 {
		lock(&allpLock)
		// A locked goroutine costs more thread switches, so it is the last choice.
		_ = treadlePreemptOne(false) || treadlePreemptOne(true)
		unlock(&allpLock)
		if notetsleep(&mp.park, wait) { // which leaves the note set for stoplockedm
			break
		}
	}
	stoplockedm()
	if mp.lockedInt == 0 && mp.lockedExt == 0 {
		gp.lockedm, mp.lockedg = 0, 0
	}
	execute(gp, false)
}

// treadlePreemptOne reads the Ps without owning them, as retake does.
func treadlePreemptOne(locked bool) bool {
	now, start := nanotime(), int(cheaprandn(uint32(len(allp))))
	for i := range allp {
		pp := allp[(start+i)%len(allp)]
		if pp == nil || atomic.Load(&pp.status) != _Prunning || pp.gcMarkWorkerMode == gcMarkWorkerDedicatedMode {
			continue
		}
		loan, mp := &pp.treadleLoan, pp.m.ptr()
		if mp == nil || (mp.lockedg != 0) != locked || now-max(loan.began.Load(), loan.asked.Load()) < treadleUndisturbed {
			continue
		}
		loan.asked.Store(now)
		if preemptone(pp) {
			return true
		}
		loan.asked.Store(0)
	}
	return false
}

// treadleKeepsTurn reports whether the goroutine that was just preempted on pp made
// room for another.
func treadleKeepsTurn(pp *p) bool {
	asked := pp.treadleLoan.asked.Swap(0) != 0
	if asked {
		treadleReturn.preempted.Add(1)
	}
	return asked
}

// treadleLend ends pp's loan, if it has one, and returns its next borrower or nil.
func treadleLend(pp *p) (gp *g) {
	r, loan, now := &treadleReturn, &pp.treadleLoan, nanotime()
	if began := loan.began.Load(); began != 0 {
		// The P may have been idle meanwhile: no borrower keeps it beyond a slice.
		treadleCharge(now, min(now-began, forcePreemptNS))
		loan.began.Store(0)
	}
	loan.asked.Store(0)
	if !r.pending.Load() {
		return nil
	}
	lock(&sched.lock)
	switch {
	case treadleUrgentIsFirst() && r.paidUntil.Load()-now < treadleBudgetPeriod+forcePreemptNS:
		gp = globrunqget()
		loan.began.Store(now)
		treadleEndTurn(pp, now)
		r.pending.Store(treadleUrgentIsFirst())
	default:
		// There is none, or many were admitted at once and then turned out to run for long.
		r.pending.Store(false)
	}
	unlock(&sched.lock)
	if gp != nil {
		pp.timers.check(now, nil)
	}
	return gp
}

// treadleUrgentIsFirst looks at the global queue. The caller holds sched.lock.
func treadleUrgentIsFirst() bool {
	return !sched.runq.empty() && sched.runq.head.ptr().waitsince == treadleUrgent
}

// treadleEndTurn sends the goroutine in runnext to the global queue, if it or those
// that it took over from have held pp for a slice. Sysmon cannot see that, since each
// loan starts a new slice. The caller holds sched.lock, and is about to lend pp.
func treadleEndTurn(pp *p, now int64) {
	loan := &pp.treadleLoan
	if pp.schedtick-loan.schedtick > treadleFewTurns {
		loan.turnBegan = now
	}
	loan.schedtick = pp.schedtick
	if next := pp.runnext; next != 0 && now-loan.turnBegan >= forcePreemptNS && pp.runnext.cas(next, 0) {
		globrunqput(next.ptr())
		loan.turnBegan = now
	}
}

// treadleReclaim is called by a thread that has lent pp, in place of going idle. It
// reports whether it has pp again. Sysmon can take 20 ms to notice a P that is held
// in C, and the goroutine that made room would wait for that.
func treadleReclaim(pp *p, began int64, syscalltick uint32) bool {
	calls := uint32(1) // The borrower's own return counts as one.
	for age := int64(0); age < forcePreemptNS; age = nanotime() - began {
		usleep(uint32(max(treadleFirstLook, age/4) / 1000))
		if pp.treadleLoan.began.Load() != began {
			break
		}
		if n := pp.syscalltick - syscalltick; n > calls {
			calls = n // They are short, so far.
		} else if treadleTakeFromC(pp) {
			treadleReturn.reclaimed.Add(1)
			acquirep(pp)
			return true
		}
	}
	return false
}

func treadleTakeFromC(pp *p) (taken bool) {
	if thread, ok := setBlockOnExitSyscall(pp); ok {
		if taken = treadleIsC(thread.mp.treadleInC); taken {
			thread.takeP()
		}
		thread.resume()
	}
	return taken
}
