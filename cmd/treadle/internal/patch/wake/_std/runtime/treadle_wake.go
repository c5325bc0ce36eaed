// The changes named wake and return, added to the runtime by "treadle build".
//
// When every P is busy, Go has a woken goroutine wait out the time slice of each that is
// ahead of it. Here a goroutine that runs for a millisecond without waiting is marked as
// computing, until it next waits. Marked goroutines run when no others can, and are
// interrupted when another is woken.
//
//	this file                   the order in which goroutines run
//	treadle_wake_interrupt.go   stopping a marked goroutine
//	treadle_wake_watch.go       sysmon's part: marks and timers
//	treadle_wake_poll.go        a thread that waits for the network meanwhile
//	treadle_wake_calls.go       two answers for the change named sleep
//
// Marked goroutines take turns of Go's usual length, from a global queue of their own. One
// that is interrupted keeps its turn, and waits in its P's run queue. So an interruption
// takes no lock, and the goroutine stays with its cache.
//
// Fairness. Each P keeps account of how much longer it has run others than marked
// goroutines while some of those waited. Once that reaches treadleShare, it runs a marked
// one for as long, which nothing here interrupts. So each side gets half of a P's time if
// it can use it. Every queue is served in order, and nothing starves. If the run queue is so
// slow that they fall treadleOverdue behind, others overtake the one that waits there. Its turn
// may then be longer or shorter than usual, but it is given a share when it reaches the head.
//
// Safety. A runnable goroutine is in one of Go's queues, or in treadleWake.queue. That is
// filled where Go would have filled its global queue, under the same lock and before the
// same wakep. Wherever Go looks at its global queue before a P or a spinning thread goes
// idle, treadleOffer first moves a goroutine there. So Go's own argument shows that no
// wake-up is lost. Everything else is a hint: if it is stale, goroutines run in another
// order, or a preemption comes at another time.
//
// Until sysmon finds a goroutine computing while no P is idle, none of this is active, and
// a switch of goroutines costs a count and three loads.

package runtime

import "internal/runtime/atomic"

// Times are in nanoseconds.
const (
	// treadleShare is how far marked goroutines may fall behind on a P, and so how long
	// one then runs undisturbed. A longer time holds up the others for longer under a
	// flood. A shorter one takes more signals.
	treadleShare = 1e6

	// treadleBurst is how far they may get ahead. With more, a flood shuts them out for
	// longer at its start. With less, they cut into a short burst of requests.
	treadleBurst = 3e6

	// treadleOverdue is how far they fall behind before one runs though another is paused. That is then waiting
	// behind goroutines that are slow to be marked. With less, a flood ends more turns early. With more, the
	// tasks of a batch are all begun before many end.
	treadleOverdue = 4e6

	// treadleTurn is how long a goroutine that is interrupted keeps its turn. It matches the slice
	// of one that is not, which sysmon ends at the second tick after it began.
	treadleTurn = 2 * forcePreemptNS

	// treadleStealTries is how many other Ps are tried for woken goroutines before a marked
	// one runs. More would make each interruption dearer, and fewer would spread a burst slowly.
	treadleStealTries = 2
)

// A treadleMark is a field of g. It belongs to whoever has the goroutine.
type treadleMark uint8

const (
	treadleNew   treadleMark = 1 + iota // It was marked early, and has yet to have a whole turn.
	treadleKnown                        // It has had one, or it yielded.
)

var treadleWake struct {
	_      [128]byte
	active atomic.Bool // written under sched.lock; stays set while the queue has goroutines
	_      [128]byte

	queue treadleQueue
}

// A treadleQueue holds marked goroutines. The new ones have been cut short, where Go would have let
// them finish a slice, so they get every other turn. It changes under sched.lock.
type treadleQueue struct {
	new, known gQueue
	newIsNext  bool
}

func (q *treadleQueue) size() int32 { return q.new.size + q.known.size }
func (q *treadleQueue) empty() bool { return q.size() == 0 }

func (q *treadleQueue) put(gp *g) {
	if gp.treadleMark == treadleNew {
		q.new.pushBack(gp)
	} else {
		q.known.pushBack(gp)
	}
}

// take returns the goroutine whose turn it is, or nil.
func (q *treadleQueue) take() *g {
	if q.new.empty() || !q.newIsNext && !q.known.empty() {
		q.newIsNext = true
		return q.known.pop()
	}
	q.newIsNext = false
	gp := q.new.pop()
	gp.treadleMark = treadleKnown
	return gp
}

// What a P is running, in treadleWakeP.state.
const (
	treadleOther     = iota
	treadleAsleep    // one that is not marked, and is expected to sleep in a call
	treadleComputing // a marked goroutine, which may be interrupted
	treadleProtected // one that is being given its share
	treadleAsked     // one that has been told to stop
)

// treadleWakeP is a field of p.
type treadleWakeP struct {
	state    atomic.Uint32 // changed only by treadleSetState
	deadline atomic.Int64  // when sysmon should interrupt it, unless the state is treadleOther

	// Written by the holder of the P.
	switches  uint32 // goroutines and threads that have had it
	pausedAt  uint32 // the value of runqtail just after an interrupted goroutine was queued
	paused    bool   // pausedAt is in use
	pausedNew bool   // that goroutine is treadleNew
	overtaken bool   // another marked one has run in its place
	inTurn    bool   // the goroutine that runs was picked as a marked one
	picked    int64  // when, or 0 if no marked goroutine was waiting
	owed      int64  // to marked goroutines
	turn      int64  // how much of a turn has been used
	nextYield int64  // see treadleMakeRoom

	yields, protected uint64

	treadleWatched
}

var treadleWakeChange, treadleReturnChange treadleChange

// treadleWakeCounts are off the paths that most wake-ups take.
var treadleWakeCounts struct{ marked, interrupts, probes, deadlines, polled, returns atomic.Uint64 }

func init() {
	c := &treadleWakeCounts
	treadleWakeChange.add("wake", []treadleMetric{
		{name: "marked", unit: "events", help: "Times that a goroutine was found to be computing.", read: c.marked.Load},
		{name: "interrupted", unit: "events", help: "Times that such a goroutine was stopped to make room for a woken one.",
			read: c.interrupts.Load, ofP: func(pp *p) uint64 { return pp.treadleWake.yields }},
		{name: "protected", unit: "events", help: "Times that one ran ahead of woken goroutines, to get its share.",
			ofP: func(pp *p) uint64 { return pp.treadleWake.protected }},
		{name: "deadlines", unit: "events", help: "Times that sysmon woke for a P that ran one, as for its timer.", read: c.deadlines.Load},
		{name: "polled", unit: "goroutines", help: "Goroutines that the network woke while such goroutines had every P.", read: c.polled.Load},
		{name: "probes", unit: "events", help: "Times that a P was examined for a goroutine to stop.", read: c.probes.Load},
	})
	treadleReturnChange.add("return", []treadleMetric{
		{name: "urgent", unit: "events", help: "Returns from C or from a system call that stopped a computing goroutine.", read: c.returns.Load},
	})
}

// treadleSwitched notes that another goroutine or thread has pp.
//
//go:nosplit
func treadleSwitched(pp *p) {
	w := &pp.treadleWake
	if w.switches++; w.state.Load() != treadleOther {
		treadleSetOther(pp)
	}
}

// holdsPaused reports whether an interrupted goroutine is still in pp's run queue.
func (w *treadleWakeP) holdsPaused(pp *p) bool {
	w.paused = w.paused && int32(w.pausedAt-atomic.Load(&pp.runqhead)) > 0
	return w.paused
}

func (w *treadleWakeP) pause(pp *p, gp *g) {
	runqput(pp, gp, false)
	w.paused, w.pausedAt, w.pausedNew = true, pp.runqtail, gp.treadleMark == treadleNew
}

// treadleRequeue queues gp, which was preempted on pp or yielded it, and reports whether it
// did. If not, Go does.
func treadleRequeue(pp *p, gp *g, preempted bool) bool {
	w := &pp.treadleWake
	state := w.state.Load()
	switch {
	case state >= treadleComputing:
		gp.treadleMark = max(gp.treadleMark, treadleNew)
	case !preempted && (w.holdsPaused(pp) || !treadleWake.queue.empty()):
		gp.treadleMark = treadleKnown // One that yields may be waiting for those that compute.
	default:
		return false
	}
	if preempted && sched.gcwaiting.Load() {
		return false
	}
	if state == treadleAsked && !w.holdsPaused(pp) {
		if w.inTurn && w.turn+nanotime()-w.picked < treadleTurn || !w.inTurn && treadleWake.queue.empty() {
			w.pause(pp, gp)
			return true
		}
	}
	lock(&sched.lock)
	treadlePutLast(gp)
	unlock(&sched.lock)
	return true
}

// treadlePutLast queues a marked goroutine. The caller holds sched.lock.
func treadlePutLast(gp *g) {
	if treadleWake.active.Load() {
		treadleWake.queue.put(gp)
	} else {
		globrunqput(gp)
	}
}

// treadleOffer keeps Go's global queue from being empty while ours is not. The caller holds sched.lock.
func treadleOffer() {
	if sched.runq.empty() && !treadleWake.queue.empty() {
		globrunqput(treadleWake.queue.take())
	}
}

// treadlePick returns the goroutine that pp should run. If it returns nil, Go chooses.
func treadlePick(pp *p) (gp *g, inheritTime bool) {
	w := &pp.treadleWake
	treadleSwitched(pp)
	treadleStartPoller()
	holds := w.holdsPaused(pp)
	if !holds && treadleWake.queue.empty() {
		w.picked, w.inTurn = 0, false
		return nil, false
	}
	w.account(nanotime())
	due := w.owed >= treadleShare
	if next := pp.runnext; due && holds && next != 0 && pp.runnext.cas(next, 0) {
		runqput(pp, next.ptr(), false) // or two that wake each other would keep the queue waiting
	}

	var marked *g
	if due && !holds || w.owed >= treadleOverdue && !treadleWake.queue.empty() {
		marked = w.nextTurn()
	}
	w.overtaken = holds && (w.overtaken || marked != nil)
	for marked == nil || !due {
		if gp, inheritTime = runqget(pp); gp == nil || gp.treadleMark == 0 {
			break
		}
		if marked == nil {
			if marked = gp; w.overtaken {
				w.overtaken, w.owed, due = false, max(w.owed, treadleShare), true
			}
		} else {
			lock(&sched.lock)
			treadlePutLast(gp)
			unlock(&sched.lock)
		}
		gp = nil
	}
	if gp == nil && (marked == nil || !due) {
		gp = treadleFindWoken(pp)
	}
	if gp != nil {
		if marked != nil {
			w.pause(pp, marked)
		}
		return gp, inheritTime
	}
	if marked == nil {
		marked = w.nextTurn()
	}
	w.inTurn = marked != nil
	return marked, false
}

// account books the time since the last pick.
func (w *treadleWakeP) account(now int64) {
	switch ran := now - w.picked; {
	case w.picked == 0:
		w.owed, w.turn = -treadleBurst, 0
	case w.inTurn:
		w.owed, w.turn = max(w.owed-ran, -treadleBurst), w.turn+ran
	default:
		w.owed = min(w.owed+ran, forcePreemptNS)
	}
	w.picked, w.inTurn = now, false
}

func (w *treadleWakeP) nextTurn() *g {
	w.turn = 0
	lock(&sched.lock)
	gp := treadleWake.queue.take()
	unlock(&sched.lock)
	return gp
}

// treadleFindWoken is the part of findRunnable that follows the local queue, which is empty.
// It does not spin, since there is a marked goroutine to run.
func treadleFindWoken(pp *p) *g {
	if !sched.runq.empty() {
		lock(&sched.lock)
		gp, q := globrunqgetbatch(int32(len(pp.runq)) / 2)
		unlock(&sched.lock)
		if gp != nil {
			runqputbatch(pp, &q)
			return gp
		}
	}
	treadlePollNetwork()
	if gp, _ := runqget(pp); gp != nil {
		return gp
	}
	for range treadleStealTries {
		// A lone goroutine there is most likely the one that it paused.
		if from := allp[cheaprandn(uint32(gomaxprocs))]; from != pp && from.runqtail-atomic.Load(&from.runqhead) > 1 {
			if gp := runqsteal(pp, from, false); gp != nil {
				return gp
			}
		}
	}
	return nil
}

// treadleBegin is called as pp starts to run a marked goroutine.
func treadleBegin(pp *p) {
	if !treadleWake.active.Load() {
		return
	}
	w := &pp.treadleWake
	if w.inTurn && w.owed >= treadleShare {
		w.protected++
		treadleSetState(pp, treadleOther, treadleProtected)
		treadleSetDeadline(pp, w.picked+w.owed)
		return
	}
	treadleSetState(pp, treadleOther, treadleComputing)
	treadleWatchTimers(pp)
	treadleWakePoller()
}
