// Package dump fixes two rare crashes in Go's runtime, which Treadle's scheduling
// would make more frequent. It has no switch.
//
// A goroutine that leaves C or a system call is _Grunning before it looks for a P, so
// it can be in that state while the world is stopped. It still has its syscallsp, and
// its frames from there up do not change until it has a P. Both kinds of dump can
// start there, as they do for a goroutine that has not left yet.
package dump

import "github.com/treadle/treadle/cmd/treadle/internal/patch/change"

// Change is this part of the patch.
var Change = change.Change{Edits: change.Edits{
	// If that thread is reading the clock, runtime.Stack would unwind its moving system stack.
	"runtime/traceback.go": {
		change.Unless("traceback1", "if gp.m != nil && gp.m.vdsoSP != 0 {", "gp.syscallsp != 0 && gp.m != getg().m", ""),
	},
	// debug.WriteHeapDump dumps such a goroutine, and then falls through to a throw.
	"runtime/heapdump.go": {change.Before("dumpgs", "if gp.syscallsp != 0 {", "if gp.syscallsp != 0 { dumpgoroutine(gp); return }")},
}}
