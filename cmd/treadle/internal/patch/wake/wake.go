// Package wake is the change that runs woken goroutines ahead of those that compute.
// Its runtime files explain how, starting with treadle_wake.go.
package wake

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const (
	takeLocal = "if gp, inheritTime := runqget(pp); gp != nil {"
	lastLook  = "if sched.gcwaiting.Load() || pp.runSafePointFn != 0 {"
	stopSpin  = "if sched.nmspinning.Add(-1) < 0 {"
)

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"wake", "return"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {
			change.FieldAfter("g", "runningCleanups", "treadleMark treadleMark"), // in padding
			change.Field("m", "treadleWake treadleWakeM"),
			change.Field("p", "treadleWake treadleWakeP"),
		},
		"runtime/proc.go": {
			// Which goroutines compute.
			change.Unless("sysmon", "usleep(delay)", "treadleWakeChange.on || treadleReturnChange.on", "treadleWatch(delay)"),
			change.After("execute", "gp.waitsince = 0", "treadleSwitched(mp.p.ptr()); if gp.treadleMark != 0 { treadleBegin(mp.p.ptr()) }"),
			change.After("wirep", "pp.status = _Prunning", "treadleSwitched(pp)"),
			change.First("p.destroy", "()", "treadleSetOther(pp)"),
			change.After("park_m", "dropg()", "gp.treadleMark = 0"),
			change.After("gdestroy", "gp.timer = nil", "gp.treadleMark = 0"),
			change.After("syscallingThread.releaseP", "s.mp.p = 0", "treadleLostP(s.mp, s.pp)"),

			// The order in which they run.
			change.Unless("goschedImpl", "if preempted && sched.gcwaiting.Load() {", "treadleWake.active.Load() && treadleRequeue(pp, gp, preempted)", ""),
			change.Before("findRunnable", takeLocal,
				"if treadleWake.active.Load() { if gp, inheritTime := treadlePick(pp); gp != nil { return gp, inheritTime, sched.npidle.Load() != 0 } }"),
			change.Unless("exitsyscallNoP", "globrunqput(gp)", "treadleReturnsLast(gp)", ""),

			// Each look at the global queue before a P or a spinning thread goes idle.
			change.Before("handoffp", "if sched.gcwaiting.Load() {", "treadleOffer()"),
			change.Before("findRunnable", lastLook, "treadleOffer()"),
			change.After("findRunnable", stopSpin, "if !treadleWake.queue.empty() { lock(&sched.lock); treadleOffer(); unlock(&sched.lock) }"),
			change.First("pollWork", "() bool", "if !treadleWake.queue.empty() { return true }"),
			change.InOrder("handoffp", "lock(&sched.lock)", "if sched.gcwaiting.Load() {", "if !sched.runq.empty() {", "pidleput(pp, 0)"),
			change.InOrder("findRunnable", "now, pollUntil, _ := pp.timers.check(0, nil)", takeLocal, lastLook, "if !sched.runq.empty() {",
				"now = pidleput(pp, now)", stopSpin, "if !sched.runq.empty() {",
				"if netpollinited() && (netpollAnyWaiters() || pollUntil != 0) && sched.lastpoll.Swap(0) != 0 {", "netpollBreak()"),
			change.InOrder("goschedImpl", "dropg()", "globrunqput(gp)", "wakep()", "schedule()"),

			// Making room for a woken goroutine.
			change.After("ready", "wakep()", "if mp.lockedg != 0 || mp.p.ptr().treadleWake.state.Load() == treadleComputing { treadleMakeRoom(mp, gp) }"),
			change.Last("goready", "if getg().preempt { treadleYieldIfAsked() }"),
			change.After("exitsyscallNoP", "unlock(&sched.lock)", "if pp == nil { treadleReturned() }"),
			change.Before("mPark", "notesleep(&gp.m.park)", "if gp.m.treadleWake.urgent { treadleRetry() }"),
			change.After("exitsyscallNoP", "stoplockedm()", "treadleEndKeptThread(gp)"),
			change.InOrder("exitsyscallNoP", "globrunqput(gp)", "locked = gp.lockedm != 0", "unlock(&sched.lock)", "stoplockedm()", "execute(gp, false)"),
			change.First("wakeNetPoller", "(when int64)", "if treadlePoller.polling.Load() { wakep(); return }"),
			change.Before("reentersyscall", "if sched.sysmonwait.Load() {",
				"if gp.m.treadleWake.signals.Load() != 0 { systemstack(treadleTakeSignal); save(pc, sp, bp) }"),
			change.InOrder("reentersyscall", "casgstatus(gp, _Grunning, _Gsyscall)", "if sched.sysmonwait.Load() {"),
			change.InOrder("preemptone", "gp := mp.curg", "return false", "return false", "gp.preempt = true"),
		},
		"runtime/cgocall.go": { // These may not go through reentersyscall.
			change.Before("cgocall", "mp.incgo = true", "if mp.treadleWake.signals.Load() != 0 { systemstack(treadleTakeSignal) }"),
			change.Before("cgocallbackg", "gp.m.winsyscall = winsyscall", "if gp.m.treadleWake.signals.Load() != 0 { systemstack(treadleTakeSignal) }"),
		},
		"runtime/metrics.go": {
			change.After("schedStatsAggregate.compute", "a.gRunnable += uint64(sched.runq.size)", "a.gRunnable += uint64(treadleWake.queue.size())"),
		},
	},
}
