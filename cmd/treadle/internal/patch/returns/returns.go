// Package returns is the change named return, which its runtime file explains.
package returns

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const runTimers = "now, pollUntil, _ := pp.timers.check(0, nil)"

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"return"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {change.Field("m", "treadleInC uintptr"), change.Field("p", "treadleLoan treadleLoan")},
		"runtime/cgocall.go": {
			change.Before("cgocall", "entersyscall()", "mp.treadleInC = uintptr(fn)"),
			change.Before("cgocallbackg", "exitsyscall()", "gp.m.treadleInC = uintptr(fn)"),
			change.Before("cgocallbackg", "reentersyscall(savedpc, uintptr(savedsp), uintptr(savedbp))", "gp.m.treadleInC = uintptr(fn)"),
		},
		"runtime/proc.go": {
			change.After("exitsyscall", "pp.syscalltick++", "gp.m.treadleInC = 0"),

			change.After("exitsyscallNoP", "dropg()", "fn, urgent := getg().m.treadleInC, false; getg().m.treadleInC = 0"),
			change.Unless("exitsyscallNoP", "globrunqput(gp)", "urgent = treadleAdmit(gp, fn); urgent", "globrunqputhead(gp)"),
			change.After("exitsyscallNoP", "unlock(&sched.lock)", "if urgent { treadleBorrow(gp) }"),

			change.Before("retake", "thread.takeP()", "if sysretake { treadleSliceEnded(thread) }"),

			change.Unless("goschedImpl", "if preempted && sched.gcwaiting.Load() {", "preempted && treadleKeepsTurn(pp)", "runqput(pp, gp, true)"),

			change.Before("findRunnable", runTimers,
				"if treadleReturn.pending.Load() || pp.treadleLoan.began.Load() != 0 { if gp := treadleLend(pp); gp != nil { return gp, false, true } }"),

			change.After("startlockedm", "pp := releasep()", "lent, syscalltick := pp.treadleLoan.began.Load(), pp.syscalltick"),
			change.Unless("startlockedm", "stopm()", "lent != 0 && treadleReclaim(pp, lent, syscalltick)", ""),

			// What the change imitates, or relies on.
			change.InOrder("exitsyscallNoP", "dropg()", "lock(&sched.lock)", "globrunqput(gp)", "unlock(&sched.lock)", "stoplockedm()", "execute(gp, false)"),
			change.InOrder("exitsyscallTryGetP", "if thread, ok := setBlockOnExitSyscall(oldp); ok {", "thread.takeP()", "thread.resume()"),
			change.InOrder("retake", "lock(&allpLock)", "preemptone(pp)", "unlock(&allpLock)"),
			change.InOrder("goschedImpl", "dropg()", "runqput(pp, gp, true)", "globrunqput(gp)", "schedule()"),
			change.InOrder("findRunnable", "gcstopm()", "runSafePointFn()", runTimers),
			change.InOrder("schedule", "if gp.lockedm != 0 {", "startlockedm(gp)", "goto top"),
			change.InOrder("startlockedm", "mp.nextp.set(pp)", "notewakeup(&mp.park)", "stopm()"),
			change.InOrder("stoplockedm", "incidlelocked(1)", "mPark()", "acquirep(gp.m.nextp.ptr())"),
			change.InOrder("mPark", "notesleep(&gp.m.park)", "noteclear(&gp.m.park)"),
			change.InOrder("execute", "gp.waitsince = 0"),
		},
	},
}
