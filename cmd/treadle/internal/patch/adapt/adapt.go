// Package adapt is the layer that --adapt adds: the affinity controller, and the
// channel counts that it goes by. No other change depends on it.
package adapt

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

// Change is this part of the patch.
var Change = change.Change{
	Files: files,
	Edits: change.Edits{
		"runtime/chan.go": {
			change.Field("hchan", "treadle treadleChan"),
			change.Before("makechan", "return c", "if treadleReport.on { treadleMade(c, sys.GetCallerPC()) }"),
			change.After("chansend", lockChan, "treadleCount(c); "+touch),
			change.After("chanrecv", lockChan, "treadleCount(c); "+touch),
			change.After("closechan", lockChan, touch),
			// Draining a stopped timer is not the program's use of a channel.
			change.Only(lockChan, "chansend", "chanrecv", "closechan", "timerchandrain"),
		},
		"runtime/select.go": {
			change.After("sellock", lockChan, touch),
			change.Before("selectgo", "return casi, recvOK", "treadleSelected(scases, casi)"),
			change.Only(lockChan, "sellock"),
		},
		"runtime/runtime2.go": {change.Field("p", "treadle treadleP")},
		"runtime/proc.go": {
			change.Before("startlockedm", "incidlelocked(-1)", "treadleCountHandoff()"),
		},
		"runtime/debug.go": {
			change.Wrap("GOMAXPROCS", "(n int) int", "return treadleGOMAXPROCS(n)", "treadleStockGOMAXPROCS"),
			change.Wrap("SetDefaultGOMAXPROCS", "()", "treadleSetDefaultGOMAXPROCS()", "treadleStockSetDefaultGOMAXPROCS"),
		},
		"testing/allocs.go": {
			change.First("AllocsPerRun", "(runs int, f func()) (avg float64)", "runtime.Treadle{}.Hold(); defer runtime.Treadle{}.Release()"),
		},
		"syscall/exec_unix.go": {
			change.Wrap("forkExec", "(argv0 string, argv []string, attr *ProcAttr) (pid int, err error)",
				"return treadleForkExec(argv0, argv, attr)", "treadleStockForkExec"),
			change.Wrap("Exec", "(argv0 string, argv []string, envv []string) (err error)",
				"return treadleExec(argv0, argv, envv)", "treadleStockExec"),
		},
	},
}

const (
	lockChan = "lock(&c.lock)"
	touch    = "if !c.treadle.quiet() { c.treadle.note() }"
)
