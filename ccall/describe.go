package ccall

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
)

// describe names the leaf function f, and the Go code that is calling it.
func describe(f Func) string {
	name := cmp.Or(symbol(f), fmt.Sprintf("%p", f))
	frames := runtime.CallersFrames(callers())
	for inLeaf, more := false, true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); inLeaf {
			return fmt.Sprintf("%s (called by %s at %s:%d)", name, frame.Function, frame.File, frame.Line)
		}
		inLeaf = strings.Contains(frame.Function, "/ccall.Leaf")
	}
	return name
}

const calledBack = "called back into Go; use Batch, Offload or plain cgo"

// calledBackByCgo ends the process. The runtime has begun to panic halfway into
// the callback, and the thread would be unusable if the program recovered.
func calledBackByCgo(f Func) {
	fmt.Fprintf(os.Stderr, "fatal error: ccall: Leaf function %s %s\n\n%s", describe(f), calledBack, debug.Stack())
	os.Exit(2)
}
