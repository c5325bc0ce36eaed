// Package handoff is the change that makes calls to a locked goroutine cheaper. Its
// runtime file explains how.
package handoff

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const (
	enqueue = "runqput(mp.p.ptr(), gp, next)"
	unlock  = "if fn := mp.waitunlockf; fn != nil {"
)

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"handoff"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {
			change.FieldAfter("g", "runningCleanups", "treadleSpinning uint8"), // in padding
			change.Field("m", "treadleHandoff treadleHandoffM"),
			change.Field("p", "treadleHandoff treadleHandoffP"),
		},
		"runtime/proc.go": {
			change.Before("ready", enqueue, "if gp.treadleSpinning != 0 && treadleHandOver(mp, gp) { releasem(mp); return }"),
			change.Before("ready", enqueue, "if gp.lockedm != 0 && next { next = treadleRunsNext(mp, gp) }"),
			change.InOrder("ready", "mp := acquirem()", "casgstatus(gp, _Gwaiting, _Grunnable)", "trace.GoUnpark(gp, traceskip)", enqueue, "wakep()"),
			change.Before("findRunnable", "if gp, inheritTime := runqget(pp); gp != nil {", "if pp.treadleHandoff.mustLook { treadleLookAround(pp) }"),

			change.Before("park_m", unlock, "spins := (gp.lockedm != 0 || mp.treadleHandoff.partner != 0) && treadleWillSpin(mp, gp)"),
			change.Before("park_m", "execute(gp, true)", "gp.treadleSpinning = 0"),
			change.Before("park_m", "schedule()", "if spins { treadleSpin(mp, gp) }"),
			change.InOrder("park_m", "casgstatus(gp, _Grunning, _Gwaiting)", "dropg()", unlock, "schedule()"),

			change.If("stoplockedm", "handoffp(pp)", "!treadlePassOn(pp)", ""),
			change.InOrder("startlockedm", "incidlelocked(-1)", "mp.nextp.set(pp)", "notewakeup(&mp.park)"),
			change.InOrder("stoplockedm", "pp := releasep()", "incidlelocked(1)", "mPark()", "acquirep(gp.m.nextp.ptr())"),
			change.InOrder("findRunnable", "gcstopm()", "runSafePointFn()", "now, pollUntil, _ := pp.timers.check(0, nil)", "gp := traceReader()",
				"if gcBlackenEnabled != 0 {", "if pp.schedtick%61 == 0 && !sched.runq.empty() {", "if gp := wakefing(); gp != nil {", "gcCleanups.wake()"),
		},
	},
}
