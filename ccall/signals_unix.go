//go:build cgo && unix

package ccall

// #include "private.h"
// #include "signals.h"
import "C"

import (
	"runtime"
	"slices"
	"sync"
)

// initSignals tells C which handler is Go's: the one that is Go code.
var initSignals = sync.OnceFunc(func() {
	const standardSignals = 32
	var found C.uintptr_t
	for sig := C.int(1); sig < standardSignals && found == 0; sig++ {
		if h := C.treadle_signal_handler(sig); runtime.FuncForPC(uintptr(h)) != nil {
			found = h
		}
	}
	C.treadle_init_signals(found)
})

// forwardSignals makes a signal do on a worker what it does in a plain cgo call.
func forwardSignals() {
	initSignals()
	C.treadle_forward_signals(lastingThread())
}

// The thread that initialized this package, and its stack at the time.
var (
	initThread = C.treadle_thread_id()
	initStack  = callers()
)

// lastingThread returns a thread of Go's that never ends. The runtime's first is one, and it
// initializes packages. But a plugin is initialized on whichever thread opens it.
var lastingThread = sync.OnceValue(func() C.uintptr_t {
	if !slices.Contains(functions(initStack), "plugin.open") {
		return initThread
	}
	id := make(chan C.uintptr_t)
	go func() {
		runtime.LockOSThread()
		id <- C.treadle_thread_id()
		select {}
	}()
	return <-id
})
