//go:build cgo && unix

package ccall

// #include "signals.h"
import "C"

import (
	"runtime"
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
	C.treadle_init_signals(found, C.uintptr_t(mainThread))
})

// shieldWorkers makes a signal do on a worker what it does in a plain cgo call.
func shieldWorkers() {
	initSignals()
	C.treadle_shield_workers()
}
