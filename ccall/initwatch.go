package ccall

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"
)

// The runtime holds a callback from a thread that C made until every package
// has been initialized. An init function that waits for one therefore waits for
// ever, and nothing would say why. Only the goroutines' stacks show it.
//
// It is reported and not refused: a call that does not call back is harmless,
// and so is one that init does not wait for.

const (
	// initPause is the time between looks at the stacks. Were it shorter, a
	// callback that merely waits out a slow start would be reported.
	initPause = time.Second

	// initGoroutines is the most goroutines that a program is taken to have
	// before main. Were it larger, looking would cost a server milliseconds.
	initGoroutines = 10_000
)

var watchingInit sync.Once

// watchInit starts to look for such a callback, unless main is known to run.
func watchInit() {
	watchingInit.Do(func() {
		if !slices.Contains(functions(callers()), "main.main") {
			time.AfterFunc(initPause, func() { checkInit(initPause, false) })
		}
	})
}

// checkInit looks once, and arranges the next look. If the stacks show neither
// init nor main, as in a shared library, the pause doubles.
func checkInit(pause time.Duration, wasHeld bool) {
	n := runtime.NumGoroutine()
	if n > initGoroutines {
		return
	}
	records := make([]runtime.StackRecord, 2*n+16) // more may start meanwhile
	if n, ok := runtime.GoroutineProfile(records); ok {
		records = records[:n]
	}
	pause *= 2
	held := false
	for _, r := range records {
		stack := functions(r.Stack())
		// Once it runs, a callback has its own frames above this one.
		i := slices.Index(stack, "runtime.cgocallbackg1")
		switch {
		case slices.Contains(stack, "main.main"):
			return
		case i > 0 && stack[i-1] == "runtime.chanrecv1":
			held, pause = true, initPause
		case slices.Contains(stack, "runtime.doInit1"):
			pause = initPause
		}
	}
	if held && wasHeld {
		fmt.Fprintln(os.Stderr, "ccall: a callback from a C thread is waiting for package initialization to end; "+
			"if an init function is waiting for it, as in Offload, the program will hang: use plain cgo there, or make the call from main")
		return
	}
	time.AfterFunc(pause, func() { checkInit(pause, held) })
}

// callers returns the innermost frames of the calling goroutine.
func callers() []uintptr {
	pcs := make([]uintptr, 64)
	return pcs[:runtime.Callers(0, pcs)]
}

// functions names a stack's frames, from the innermost.
func functions(pcs []uintptr) (names []string) {
	for frames, more := runtime.CallersFrames(pcs), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		names = append(names, frame.Function)
	}
	return names
}
