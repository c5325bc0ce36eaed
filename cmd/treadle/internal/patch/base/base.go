// Package base is what the other changes share: the settings, the counts and their
// metrics, the report, the trace, and work at the end of the program.
//
// All of it is in the runtime itself, so that a program gains no package, and starts
// no later. With no setting, nothing here runs after the start.
package base

import (
	"embed"
	"fmt"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std tune.go
var files embed.FS

// Change is this part of the patch.
var Change = change.Change{
	Files: files,
	Into:  "runtime",
	Edits: change.Edits{
		"runtime/proc.go": {
			change.Before("main", "gcenable()", "treadleReadTune()"),
			change.Before("main", "last := lastmoduledatap", "treadleStart()"),
			change.InOrder("main", "doInit(runtime_inittasks)", "gcenable()", "last := lastmoduledatap", "doInit(m.inittasks)"),
			change.After("runExitHooks", "exithook.Run(code)", "treadleExiting()"),
		},
		// The changes' fields do not always fit in the padding of an m. Locks need its size
		// to be a multiple of 1024, which the runtime checks as it starts.
		"runtime/runtime2.go": {change.Raise("mPadded", "2048", "1024")},
		"runtime/panic.go":    {change.Before("gopanic", "fatalpanic(&p)", "treadleFinish(true)")},
		"runtime/signal_unix.go": {
			change.Before("sighandler", "dieFromSignal(sig)", "if treadleDelay(sig) { return }"),
			change.Before("sigpipe", "dieFromSignal(_SIGPIPE)", "if treadleDelayPipe() { return }"),
			change.After("os_sigpipe", "systemstack(sigpipe)", "treadleAfterPipe()"),
		},
		"runtime/metrics.go": {change.Before("initMetrics", "metricsInit = true", "treadleAddMetrics()")},
		"runtime/cgocall.go": {change.Before("cgocallbackg1", "cb(frame)", "if treadleTrace.on { treadleTraceCallback(fn) }")},
	},
}

// CheckTune returns an error if a program with these switches would ignore some of
// this value of TREADLE_TUNE.
func CheckTune(setting string, switches []string) error {
	var t treadleTuning
	for _, name := range switches {
		t.switches = append(t.switches, treadleSwitch{name, new(bool)})
	}
	if ignored := t.apply(setting); len(ignored) > 0 {
		return fmt.Errorf("%q is not understood: %s", ignored[0], t.words())
	}
	return nil
}
