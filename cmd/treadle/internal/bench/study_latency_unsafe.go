//go:build cgo && unix

package bench

// #include "study_latency.h"
import "C"

import (
	"context"
	"errors"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/rt"
)

// Invariant: the only pointers that C gets are a queue's, which are C's own.

var errNoC error

func callByCgo()    { C.study_count(nil) }
func callByLeaf()   { ccall.Leaf[byte](ccall.Func(C.study_count), nil) }
func callsInC() int { return int(C.study_calls) }

// delivered counts what has reached Go from the middle of a long call.
var delivered int

//export studyCallback
func studyCallback() { delivered++ }

// stayTwice makes one call that sleeps in C, does something, and sleeps again. It
// returns how long that something held C, and how long Go took to resume.
func stayTwice(what between) (halfWay, back float64, err error) {
	call := C.study_call{stay: C.int64_t(stayInC), callback: what == callbackBetween}
	queue, err := ccall.NewQueue(4096)
	if err != nil {
		return 0, 0, err
	}
	if what == pushBetween {
		call.push, call.context = queue.Producer()
	}
	began := rt.Nanotime()
	took := C.study_stay_twice(call)
	back = float64(max(0, rt.Nanotime()-began-int64(took.all)))

	for err = queue.Close(); err == nil; {
		err = queue.Receive(context.Background(), func([]byte) { delivered++ })
	}
	if errors.Is(err, ccall.ErrClosed) {
		err = expectCalls(delivered, min(1, int(what)))
	}
	return float64(took.half_way), back, err
}
