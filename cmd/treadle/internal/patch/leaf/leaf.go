// Package leaf is the change that makes short C calls cheaper. Its runtime file
// explains how.
package leaf

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const reenter = "reentersyscall(savedpc, uintptr(savedsp), uintptr(savedbp))"

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"leaf"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {change.Field("m", "treadleLeaf atomic.Uint32"), change.Field("p", "treadleLeafCalls uint64")},
		"runtime/cgocall.go": {
			change.If("cgocall", "entersyscall()", "!treadleEnterLazily(0, 0)", ""),
			change.If("cgocall", "exitsyscall()", "!treadleExitLazily(mp)", "treadleAwaitEntry(mp)"),
			change.InOrder("cgocall", "entersyscall()", "mp.ncgo++", "errno := asmcgocall(fn, arg)", "exitsyscall()",
				"KeepAlive(fn)", "KeepAlive(arg)", "KeepAlive(mp)"),

			change.If("cgocallbackg", "exitsyscall()", "!treadleExitLazily(gp.m)", "treadleAwaitEntry(gp.m)"),
			change.If("cgocallbackg", reenter, "!treadleEnterLazily(savedpc, uintptr(savedsp))", ""),
			change.InOrder("cgocallbackg", "lockOSThread()", "savedsp := unsafe.Pointer(gp.syscallsp)",
				"savedpc := gp.syscallpc", "exitsyscall()", "cgocallbackg1(fn, frame, ctxt)", reenter),

			change.Before("cgoCheckPointer", "ep := efaceOf(&ptr)", "if treadleLeafChange.on && treadlePointsOnlyToC(ptr, arg) { return }"),
			change.InOrder("cgoIsGoPointer", "if inHeapOrStack(uintptr(p)) {",
				"if cgoInRange(p, datap.data, datap.edata) || cgoInRange(p, datap.bss, datap.ebss) {"),
		},
		"runtime/proc.go": {
			change.Before("preemptone", "gp := mp.curg", "treadleEnterFor(mp)"),
			change.Before("setBlockOnExitSyscall", "gp := mp.curg", "treadleEnterFor(mp)"),
			change.After("dropm", "mp := getg().m", "treadleEnterFor(mp); treadleEndEntered(mp)"),
			change.Until("go1.28", change.After("stopTheWorldWithSema", "if notetsleep(&sched.stopnote, 100*1000) {", "treadleStopLeaves()")),
			change.Since("go1.28", change.InOrder("stopTheWorldWithSema", "for wait {", "if thread, ok := setBlockOnExitSyscall(pp); ok {")),
			// This is all that a lazy call leaves out, or leaves to treadleEnterFor.
			change.InOrder("reentersyscall", "gp.m.syscalltick = gp.m.p.ptr().syscalltick", "if pp.runSafePointFn != 0 {",
				"gp.m.oldp.set(pp)", "gp.syscallsp = sp", "gp.syscallpc = pc", "gp.syscallbp = bp", "trace := traceAcquire()",
				"if sched.gcwaiting.Load() {", "casgstatus(gp, _Grunning, _Gsyscall)", "if sched.sysmonwait.Load() {"),
			change.Only("preemptM(mp)", "preemptone"),
			change.Only("preemptM(gp)", "preemptone"),
		},
		"runtime/traceback.go": {change.Before("traceback1", "if readgstatus(gp)&^_Gscan == _Gsyscall {",
			"if treadleInLeaf(gp) { pc, sp = gp.syscallpc, gp.syscallsp; flags &^= unwindTrap }")},
		"runtime/preempt.go": {change.Before("suspendG", "switch s := readgstatus(gp); s {", "treadleEnterFor(gp.m)")},
	},
}
