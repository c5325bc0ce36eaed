// Sysmon's part of the change named wake, which it does in place of its sleep.
//
// While the change is active it looks at every P once a millisecond. It marks a goroutine that
// it saw there the last time too, and interrupts a marked one that others are waiting for. That
// bounds the wait wherever a quicker way does not apply, or is lost in a race. In between, it
// wakes for the deadlines of Ps that run marked goroutines: a timer, or the end of a share.

package runtime

import (
	"internal/goos"
	"internal/runtime/atomic"
)

// Times are in nanoseconds.
const (
	// treadleLookPeriod is the time between looks, and so the least that a goroutine runs before
	// it is marked. A shorter one costs more wake-ups. A longer one lets a goroutine that has
	// just begun to compute hold up others for longer.
	treadleLookPeriod = 1e6

	// treadleMaxNew is how many goroutines for each P may wait for the rest of their first turn.
	// Beyond that, others run for treadleLateMark before they are marked. With more, a batch of
	// short tasks would all be begun before any ends. With fewer, a burst of them is felt sooner.
	treadleMaxNew   = 8
	treadleLateMark = forcePreemptNS - 2*treadleLookPeriod // before sysmon's own slice ends

	// treadleActiveFor is how long the change stays active after it was last needed. If longer,
	// a stray mark costs more looks. If shorter, more goroutines that compute are found late.
	treadleActiveFor = 250e6

	// treadleSlack is how late Linux ends a sleep on purpose, by default.
	treadleSlack = 50e3 * goos.IsLinux
)

// treadleWatched is the part of treadleWakeP that belongs to sysmon.
type treadleWatched struct {
	seenSwitches uint32
	seenAt       int64
	listed       bool
	next         puintptr // in its group; set before it is listed
}

var treadleWatcher struct {
	sleeper treadleSleeper

	nextLook, activeUntil int64
	saturated             bool // when sysmon last ran
}

// A treadleSleeper lets one thread sleep, and any number wake it.
type treadleSleeper struct {
	until atomic.Int64 // or 0 if it is awake, or a wake-up is on its way
	note  note
}

// sleep is called after a store to until, and a last look for work.
func (s *treadleSleeper) sleep(ns int64) {
	if !notetsleep(&s.note, ns) && s.until.Swap(0) == 0 {
		notesleep(&s.note)
	}
	noteclear(&s.note)
}

// wakeBy wakes the thread if it would sleep beyond when.
func (s *treadleSleeper) wakeBy(when int64) {
	if s.until.Load() > when && s.until.Swap(0) != 0 {
		notewakeup(&s.note)
	}
}

// treadleWatch returns after so many microseconds.
//
//go:nowritebarrierrec
func treadleWatch(delay uint32) {
	w, now := &treadleWatcher, nanotime()
	end := now + int64(delay)*1000

	// An inactive program pays for one more wake-up in ten milliseconds, and only if it is busy.
	was := w.saturated
	if w.saturated = sched.npidle.Load() == 0; was && w.saturated && !treadleWake.active.Load() && now >= w.nextLook {
		if treadleLook(now); !treadleWake.active.Load() && end > w.nextLook {
			usleep(treadleLookPeriod / 1000)
			now = nanotime()
			treadleLook(now)
		}
	}
	for ; treadleWake.active.Load() && sched.npidle.Load() != gomaxprocs; now = nanotime() {
		if now >= w.nextLook {
			treadleLook(now)
		}
		until := min(end, w.nextLook, treadleMeetDeadlines(now))
		if now >= end {
			return
		}
		if osHasLowResTimer && delay*1000 < treadleLookPeriod {
			break // A note cannot time that.
		}
		w.sleeper.until.Store(until)
		w.sleeper.sleep(max(min(until, treadleNextDeadline()-treadleSlack)-now, 1))
	}
	if now < end {
		usleep(uint32((end - now) / 1000))
	}
}

func treadleLook(now int64) {
	w := &treadleWatcher
	w.nextLook = now + treadleLookPeriod
	saturated := sched.npidle.Load() == 0
	markAfter := int64(treadleLookPeriod)
	if treadleWake.queue.new.size >= treadleMaxNew*gomaxprocs {
		markAfter = treadleLateMark
	}
	lock(&allpLock)
	for _, pp := range allp {
		if pp != nil && treadleMarkIfComputing(pp, now, markAfter) && saturated {
			w.activeUntil = now + treadleActiveFor
		}
	}
	unlock(&allpLock)

	if active := now < w.activeUntil; active != treadleWake.active.Load() {
		lock(&sched.lock)
		treadleWake.active.Store(active || !treadleWake.queue.empty())
		unlock(&sched.lock)
	}
	if !treadleWake.active.Load() || !saturated {
		return
	}
	for i := range treadleGroups {
		for pp := puintptr(treadleGroups[i].first.Load()).ptr(); pp != nil; pp = pp.treadleWake.next.ptr() {
			if state := pp.treadleWake.state.Load(); state != treadleProtected {
				treadleAttend(pp, now)
			}
		}
	}
	treadleInterruptSome(sched.runq.size)
	treadleWakePoller()
}

// treadleMarkIfComputing reports whether pp runs a marked goroutine.
func treadleMarkIfComputing(pp *p, now, after int64) bool {
	w := &pp.treadleWake
	if atomic.Load(&pp.status) != _Prunning {
		return false
	}
	if !w.listed {
		first := &treadleGroupOf(pp).first
		w.listed, w.next = true, puintptr(first.Load())
		first.Store(treadleAddress(pp))
	}
	// The collector's workers are paced by the runtime, and a thread with no goroutine is looking for one.
	if mp, switches := pp.m.ptr(), w.switches; switches != w.seenSwitches || mp == nil || mp.curg == nil || pp.gcMarkWorkerMode != gcMarkWorkerNotWorker {
		w.seenSwitches, w.seenAt = switches, now
		return false
	}
	if now-w.seenAt >= after && treadleSetState(pp, treadleOther, treadleComputing) {
		treadleWakeCounts.marked.Add(1)
	}
	return w.state.Load() >= treadleComputing
}

func treadleAddress(pp *p) uintptr {
	var address puintptr
	address.set(pp)
	return uintptr(address)
}

// treadleAttend does whatever is due on pp.
func treadleAttend(pp *p, now int64) {
	switch state := pp.treadleWake.state.Load(); {
	case state == treadleOther:
	case state == treadleAsked || state == treadleAsleep:
		treadleInsist(pp)
	case treadleSaturated() && (treadleHasWork(pp, now) || state == treadleProtected && !sched.runq.empty()):
		treadleInterrupt(pp, state)
	default:
		if state == treadleProtected && treadleSetState(pp, state, treadleComputing) {
			treadleWakePoller()
		}
		if treadleSaturated() {
			treadleWatchTimers(pp)
		}
	}
}

// treadleHasWork reports whether pp has a timer that is due, or a goroutine besides the one that it paused.
// That counts too if it is new and has made room for one that computes as well, so that short tasks end in order.
func treadleHasWork(pp *p, now int64) bool {
	w, head := &pp.treadleWake, atomic.Load(&pp.runqhead)
	queued := int32(atomic.Load(&pp.runqtail) - head)
	if w.paused && int32(w.pausedAt-head) > 0 && (w.inTurn || !w.pausedNew) {
		queued--
	}
	when := pp.timers.wakeTime()
	return treadleWakeChange.on && (queued > 0 || pp.runnext != 0 || when != 0 && when <= now)
}

// treadleInsist deals with a goroutine that should have left its P by now. If that is in a
// call, it takes the P as retake does.
func treadleInsist(pp *p) {
	incidlelocked(-1)
	if thread, ok := setBlockOnExitSyscall(pp); ok {
		thread.takeP()
		thread.resume()
		treadleSetOther(pp)
		handoffp(pp)
	} else if !treadleSetState(pp, treadleAsleep, treadleOther) {
		treadleInterrupt(pp, treadleAsked)
	}
	incidlelocked(1)
}

func treadleWatchTimers(pp *p) {
	if when := pp.timers.wakeTime(); treadleWakeChange.on && (when != 0 || pp.treadleWake.deadline.Load() != 0) {
		treadleSetDeadline(pp, when)
	}
}

// treadleSetDeadline has sysmon attend to pp at that time, or with 0 at none.
func treadleSetDeadline(pp *p, when int64) {
	pp.treadleWake.deadline.Store(when)
	if when != 0 {
		treadleLower(&treadleGroupOf(pp).deadline, when)
		treadleWatcher.sleeper.wakeBy(when + treadleSlack)
	}
}

func treadleLower(deadline *atomic.Int64, when int64) {
	for old := deadline.Load(); (old == 0 || when < old) && !deadline.CompareAndSwap(old, when); old = deadline.Load() {
	}
}

// treadleMeetDeadlines attends to the Ps that are due, and returns the next deadline.
func treadleMeetDeadlines(now int64) int64 {
	for i := range treadleGroups {
		group := &treadleGroups[i]
		if when := group.deadline.Load(); when == 0 || when > now {
			continue
		}
		group.deadline.Store(0)
		for pp := puintptr(group.first.Load()).ptr(); pp != nil; pp = pp.treadleWake.next.ptr() {
			treadleWakeCounts.probes.Add(1)
			deadline := &pp.treadleWake.deadline
			if when := deadline.Load(); when > now {
				treadleLower(&group.deadline, when)
			} else if when != 0 && deadline.CompareAndSwap(when, 0) {
				treadleWakeCounts.deadlines.Add(1)
				treadleAttend(pp, now)
			}
		}
	}
	return treadleNextDeadline()
}

func treadleNextDeadline() int64 {
	next := int64(maxWhen)
	for i := range treadleGroups {
		if when := treadleGroups[i].deadline.Load(); when != 0 {
			next = min(next, when)
		}
	}
	return next
}
