package mainthread

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/treadle/treadle/internal/thread"
)

// maxErrors is how many panics wait for Error. With more, a program that never calls it
// would keep more memory. With fewer, one that calls it seldom would miss more.
const maxErrors = 64

var panics = make(chan error, maxErrors)

var (
	errTooLate = errors.New("mainthread: call after Init's function has returned")
	errLost    = errors.New("a function that was posted as the main thread closed has not run: " +
		"end a chain of posts once mainthread.Thread().Closed(), and do not post from Exit")
)

// lost is set when errTooLate has ended a post, and nothing of the program's saw it.
var lost atomic.Bool

// takeLost keeps a program that has lost a post from ending with success.
func takeLost() error {
	if core.IsCurrent() && !core.Serving() && lost.Swap(false) {
		return errLost
	}
	return nil
}

// Error returns the oldest panic in a posted function that it has not returned
// before, or nil. If the panic's value is an error, the result wraps it. The
// first 64 that are waiting are kept; all are printed.
func Error() error {
	select {
	case err := <-panics:
		return err
	default:
		return nil
	}
}

func keepPanics(handle func(value any, stack []byte)) func(any, []byte) {
	return func(value any, stack []byte) {
		err, ok := value.(error)
		if !ok {
			err = fmt.Errorf("%v", value)
		}
		select {
		case panics <- err:
		default:
		}
		if handle != nil {
			handle(value, stack)
		} else {
			lost.CompareAndSwap(false, errors.Is(err, errTooLate))
			thread.Warn("mainthread: panic in a posted function: %v\n%s", err, stack)
		}
	}
}
