// Package calls is the changes that learn how each C function and system call behaves:
// sleep, for those that wait, and crowd, for those that compute. Their runtime files
// explain how, starting with treadle_calls.go.
package calls

import (
	"embed"
	"slices"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const (
	startSpinning = "if sched.nmspinning.Load()+sched.npidle.Load() == 0 && sched.nmspinning.CompareAndSwap(0, 1) {"
	startPolling  = "if sched.npidle.Load() == gomaxprocs-1 && sched.lastpoll.Load() != 0 {"
	sleepDeeply   = "if debug.schedtrace <= 0 && (sched.gcwaiting.Load() || sched.npidle.Load() == gomaxprocs) {"
)

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"sleep", "crowd"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {
			change.Field("m", "treadleStay treadleStay"),
			change.Field("p", "treadleReleases uint64"),
			change.FieldAfter("g", "runningCleanups", "treadleAdmitted bool"), // in padding
		},
		"runtime/cgocall.go": {
			change.Before("cgocall", "mp := getg().m",
				"key := treadleKeyOf(fn, arg); getg().m.treadleStay.key = key; if treadleIsWatched(key) { treadleBeforeStay(key) }"),
			change.Before("cgocall", "mp.incgo = true", "if mp.treadleStay.watched { systemstack(treadleBeginStay) }"),
			change.Before("cgocall", "exitsyscall()", "admitted := mp.treadleStay.began != 0 && treadleLeave(mp)"),
			change.Before("cgocall", "KeepAlive(fn)", "if admitted { treadleAdmitNext() }"),

			change.Before("cgocallbackg", "exitsyscall()", "admitted := gp.m.treadleStay.began != 0 && treadleLeave(gp.m)"),
			change.Before("cgocallbackg", "if gp.nocgocallback {", "if admitted { treadleAdmitNext() }"),
			change.Before("cgocallbackg", "gp.m.winsyscall = winsyscall", "Treadle{}.BeginStay(uintptr(fn))"),
		},
		"runtime/netpoll_epoll.go": {
			change.Before("netpoll", "var waitms int32", "if 0 < delay && delay < 1e6 && treadleWaitExactly(delay) { return gList{}, 0 }"),
		},
		"syscall/syscall_linux.go": slices.Concat(systemCall("Syscall"), systemCall("Syscall6")),
		"runtime/proc.go": {
			change.Before("main", "last := lastmoduledatap", "treadleTryExtraCalls()"),
			change.Before("retake", "if syst := int64(pp.syscalltick); !sysretake && int64(pd.syscalltick) != syst {", "treadleCatch(thread.mp)"),
			change.First("syscallingThread.takeP", "()", "treadleCatch(s.mp)"),
			change.Before("setBlockOnExitSyscall", "if gp.m != mp || gp.m.p.ptr() != pp {",
				"if mp.treadleStay.releasing.Load() { casfrom_Gscanstatus(gp, status|_Gscan, status); return syscallingThread{}, false }"),
			change.Before("dropm", "casgstatus(mp.curg, _Gsyscall, _Gdeadextra)", "mp.treadleStay = treadleStay{}"),

			change.If("handoffp", startSpinning, "!treadleIsReleasing() || sched.needspinning.Load() != 0 || treadleNetworkNeedsThread()", ""),
			change.If("handoffp", startPolling, "!treadleIsReleasing() || treadleNetworkNeedsThread() || treadleOthersHaveTimers(pp) || treadleFinalizersWait()", ""),
			change.Before("handoffp", startPolling,
				"if treadleIsReleasing() && sched.needspinning.Load() != 0 && sched.npidle.Load() == 0 { unlock(&sched.lock); startm(pp, false, false); return }"),
			change.InOrder("handoffp", startSpinning, "lock(&sched.lock)", "if !sched.runq.empty() {", startPolling, "pidleput(pp, 0)", "wakeNetPoller(when)"),
			change.InOrder("pidleput", "timerpMask.clear(pp.id)"),

			change.If("sysmon", sleepDeeply, "!treadleTendCalls(now)", ""),
			change.If("sysmon", "if next > now {", "treadleCrowd.waiting.Load() == 0", ""),
		},
	},
}

// systemCall makes each call of a function of package syscall a stay.
func systemCall(fn string) []change.Edit {
	return []change.Edit{
		change.After(fn, "runtime_entersyscall()", "runtime.Treadle{}.BeginStay(treadleKey(trap, a1))"),
		change.Before(fn, "runtime_exitsyscall()", "runtime.Treadle{}.EndStay()"),
	}
}
