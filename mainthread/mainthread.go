// Package mainthread runs Go functions on the process's main thread, which
// window systems on macOS and elsewhere insist on.
//
// Importing it locks the main goroutine to that thread. Hand it over in main:
//
//	func main() { mainthread.Init(run) }
//
// and in TestMain, for tests:
//
//	func TestMain(m *testing.M) { mainthread.Init(func() { m.Run() }) }
//
// A program that keeps its main function serves the thread from there instead,
// with [Serve] or the Loop method of [Thread]. A loop of its own around Poll or
// PollFor goes between [Attach] and detach, so that its last posts run too.
//
// The guarantees of package treadle hold. Where a treadle.Thread would return an
// error, the functions here panic with it; [Thread] offers the former. But when
// [Init] has returned, a call from another goroutine waits for the thread to be
// served again, so that goroutines left behind do not crash an ending program.
package mainthread

import (
	"context"
	"errors"
	"fmt"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/thread"
)

// The runtime initializes packages on the main thread, and keeps the main
// goroutine there only if one of them locks it.
var core = thread.NewMain(keepPanics)

// Init runs main on a new goroutine and serves calls on the main thread. It
// returns when main has ended and every post has run, with the posts that those
// make. Calls made before Init wait for it.
//
// A chain of posts that goes on for over a second and over 64 steps after main
// has ended is taken for endless. [Go] then panics, and unless that is recovered
// or handled by OnPanic, so does Init once the other posts have run.
//
// Init panics unless it is called on the main goroutine, or while the main thread
// is being served, as by another Init. It then leaves the thread as it found it.
func Init(main func()) { must(InitConfig(treadle.Config{}, main)) }

// InitConfig is like Init, with a Config for the main thread. If the Config is
// bad or its Init fails, InitConfig returns the error and does not run main.
// After a failed Init, calls wait for the next attempt. While the main thread is
// being served already, the Config may set only Init and Exit.
//
// On Linux the main thread's name is also the process's. An OnPanic handler
// replaces the printing, and [Error] still reports the panic.
func InitConfig(config treadle.Config, main func()) error {
	if main == nil {
		panic(fmt.Errorf("mainthread: Init: %w", treadle.ErrNilFunc))
	}
	if err := core.Init(thread.Config(config), main); err != nil {
		return err
	}
	return takeLost()
}

// Serve serves calls until ctx ends, and returns ctx.Err(). What was posted before
// then still runs, as for [treadle.Thread.Loop]. Under an [Init] it also returns, with
// nil, when that is over. Later calls wait until the thread is served again. Serve
// panics if the caller is not on the main thread.
func Serve(ctx context.Context) error { return core.Serve(ctx) }

// Attach gives the main thread a Config, in a program that serves the thread
// itself. It runs the Config's Init. detach closes the thread, and runs the calls
// that are queued and then Exit. Both panic if the caller is not on the main thread.
func Attach(config treadle.Config) (detach func(), err error) {
	end, err := core.Attach(thread.Config(config))
	if err != nil {
		return nil, err
	}
	return func() { end(); must(takeLost()) }, nil
}

// Call runs f on the main thread and waits for it to return.
func Call(f func()) {
	for {
		err := core.Do(context.Background(), f)
		if err == nil {
			return
		}
		awaitReopen(err)
	}
}

// CallV runs f on the main thread and returns its result.
func CallV[T any](f func() T) T {
	for {
		result, err := thread.Value(&core.Thread, f)
		if err == nil {
			return result
		}
		awaitReopen(err)
	}
}

// Go queues f to run on the main thread and returns. If f panics, the panic is
// printed to standard error and kept for [Error]. If [Init] is over, f runs only
// under another Init, and Go says so once on standard error.
func Go(f func()) {
	for {
		err := core.Go(f)
		if err == nil || isLate(err) && core.PostLate(f) {
			return
		}
		awaitReopen(err)
	}
}

// awaitReopen returns when a call that failed with err can be sent again, or panics.
func awaitReopen(err error) {
	if isLate(err) {
		err = core.AwaitReopen()
	}
	must(err)
}

// isLate reports whether err came to a goroutine that Init has left behind.
func isLate(err error) bool { return errors.Is(err, treadle.ErrClosed) && !core.IsCurrent() }

// AssertCurrent panics, with the caller's stack, unless the caller is running on
// the main thread. It needs no Init. The check takes a few nanoseconds, so a
// binding can make it in each of its entry points.
func AssertCurrent() { core.AssertCurrent() }

// Thread returns the main thread as a treadle.Thread, always the same one, for
// contexts, errors, treadle.Call and event loops. Its Close returns an error.
func Thread() *treadle.Thread { return (*treadle.Thread)(&core.Thread) }

func must(err error) {
	switch {
	case err == nil:
	case errors.Is(err, treadle.ErrClosed):
		panic(fmt.Errorf("%w: %w", errTooLate, err))
	case errors.Is(err, treadle.ErrDeadlock) && !core.Serving():
		panic(fmt.Errorf("mainthread: the main goroutine waits for a call before it has called Init: %w", err))
	default:
		panic(fmt.Errorf("mainthread: %w", err))
	}
}
