// Package treadle runs Go functions on OS threads of the program's choosing.
//
// Graphics contexts, interpreters, COM apartments and Linux namespaces belong
// to one OS thread, and goroutines move between threads. A [Thread] is an OS
// thread that any goroutine can run a function on, and a [Pool] is a set of
// them that each own a state. Package mainthread does the same for the
// process's main thread.
//
// # Guarantees
//
// A call runs exactly once, on its thread, or it returns an error and has not
// run; [ErrGoexit] is the one exception. Calls start in the order in which they were queued. A call from the
// thread to itself runs at once, inline.
//
// In the terms of the Go memory model, sending a call synchronizes before its
// start, and its end synchronizes before the return of the method that waits
// for it.
//
// If a function panics, the goroutine that waits for it panics with the same
// value, and a crash shows the stack on the thread. If it calls
// [runtime.Goexit], as [testing.T.Fatal] does, the waiting goroutine ends. The
// thread goes on serving in both cases.
package treadle

import (
	"context"
	"time"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/thread"
)

var (
	// ErrClosed means that the call has not run, because its Thread or Pool
	// is closed.
	ErrClosed = thread.ErrClosed

	// ErrDeadlock means that the caller, which is on a Thread or holds a
	// Lease, would have waited for itself: for a thread that waits for it,
	// directly or through others, or for its own exit. That is reported at
	// once, even if a context could end one of the waits. The call has not run.
	ErrDeadlock = thread.ErrDeadlock

	// ErrFull means that [Thread.TryGo] has not queued its function, because
	// there was no room.
	ErrFull = thread.ErrFull

	// ErrGoexit means that the call began but was cut short: it was serving
	// other calls, through [Thread.Poll] or [Thread.Loop], and one of those
	// called [runtime.Goexit].
	ErrGoexit = thread.ErrGoexit

	// ErrNilFunc means that the function to run was nil.
	ErrNilFunc = thread.ErrNilFunc
)

// QueueLimit is the number of calls that a Thread's queue holds. Further senders
// wait for room, in order. Only the thread's own posts may exceed it, and those
// that a larger [Config.Backlog] allows.
const QueueLimit = thread.QueueLimit

// Config describes a Thread. The zero value works.
type Config struct {
	// Name is shown by top and debuggers, where the OS has thread names.
	// Linux keeps the first 15 bytes.
	Name string

	// CPUs, if not empty, pins the thread to these CPUs.
	CPUs cpu.Set

	// Init runs first on the thread. Its error fails Start.
	Init func() error

	// Exit runs last on the thread, if Init succeeded. A panic in it is
	// treated like one in a post.
	Exit func()

	// Wake asks a native event loop that runs on the thread to call
	// [Thread.Poll]. It is for a loop that the toolkit owns and that cannot
	// watch a [Thread.Descriptor]; for the program's own, see [Thread.Loop].
	//
	// It fires when calls wait, about once for each Poll, and on Close, but
	// never before Init has returned or after Exit has begun. It runs on any
	// thread, this one included, and must neither block nor send a call. If it
	// panics, that goes to OnPanic, and Wake is tried again.
	Wake func()

	// OnPanic receives the value and stack of a panic in a function posted
	// with [Thread.Go], in Exit, or in a wake function. It runs on the thread.
	// If it is nil, such a panic crashes the program, as a goroutine's does.
	OnPanic func(value any, stack []byte)

	// NoSpin makes the thread and its callers always wait through the
	// scheduler. A run of calls from one goroutine is then about as slow as a
	// channel's.
	NoSpin bool

	// Backlog is how many posts may wait to begin. Beyond it [Thread.Go] waits
	// and [Thread.TryGo] fails, which keeps a producer of frames from running
	// ahead. Zero means QueueLimit, which waiting calls then count towards too.
	Backlog int

	// KeepOSThread makes Close leave the OS thread asleep for the rest of the
	// program, where it would end it. A thread's exit runs the destructors of
	// C's thread-local data, which crashes if their library has been unloaded,
	// as a graphics driver is by glfw.Terminate. It applies once Init has
	// succeeded.
	KeepOSThread bool

	// Trace records who sends each call. The call then runs under its sender's
	// pprof labels, and the stack of a panic in a post shows where it was
	// posted. That allocates, and takes about a microsecond a call. Without
	// it, calls run under the labels that the caller of Start had.
	Trace bool

	// StallAfter, if not zero, turns on Trace and a watchdog, which reports a
	// thread that has kept a call or Close waiting this long. A thread that is stuck
	// is reported once, and one that only lags at most once for each StallAfter.
	StallAfter time.Duration

	// OnStall receives the watchdog's reports, on a goroutine of its own: how
	// long the call has waited, the thread's stack, and the stack that sent
	// the call. If it is nil, they are printed to standard error.
	//
	// Among thousands of goroutines, the thread's stack is costly and is rationed.
	// If it is left out, a second report brings it should the thread stay stuck.
	OnStall func(waited time.Duration, thread, sender []byte)
}

// A Thread is an OS thread that runs the functions sent to it, one at a time.
// Its methods may be called from any goroutine.
//
// Get one from [Start]. It lives until [Thread.Close], even if unreachable.
type Thread thread.Thread

func (t *Thread) core() *thread.Thread {
	core := (*thread.Thread)(t)
	if !core.Valid() {
		panic("treadle: the Thread did not come from Start")
	}
	return core
}

// Start starts a Thread and waits for its Init. The thread is never the
// process's main thread, and never runs another goroutine's work, before or
// after Close. If Init fails or panics, Start returns its error or panics once
// the thread is gone.
func Start(config Config) (*Thread, error) {
	t, err := thread.Start(thread.Config(config))
	return (*Thread)(t), err
}

// Do runs f on the thread and waits for it to return.
//
// Do does not allocate, but the compiler does for a closure that captures
// variables. Make such a closure once, or pass the values through [Call].
func (t *Thread) Do(f func()) error { return t.core().Do(context.Background(), f) }

// DoContext is like Do, but gives up if ctx ends before f has begun. It then
// returns ctx.Err(), and f never runs. Once f has begun, DoContext waits for it.
func (t *Thread) DoContext(ctx context.Context, f func()) error { return t.core().Do(ctx, f) }

// Call runs f(arg) on t and returns its result. It is like [Thread.Do], but
// needs no closure and so no allocation. Pass a struct for several values.
func Call[A, R any](t *Thread, f func(A) R, arg A) (R, error) {
	return thread.Call(context.Background(), t.core(), f, arg)
}

// CallContext is like [Call], but gives up as [Thread.DoContext] does.
func CallContext[A, R any](ctx context.Context, t *Thread, f func(A) R, arg A) (R, error) {
	return thread.Call(ctx, t.core(), f, arg)
}

// Go posts f: it queues f to run on the thread and returns. It waits only if
// the queue is full, and then never on the thread itself.
func (t *Thread) Go(f func()) error { return t.core().Go(f) }

// TryGo is like Go, but returns [ErrFull] where Go would wait. f then never runs.
func (t *Thread) TryGo(f func()) error { return t.core().TryGo(f) }

// Loop is an event loop: it serves calls, and calls wait when there are none. It
// returns ctx.Err() when ctx ends, and nil once the thread is closed and its queue
// has run. A flood of calls keeps it from wait for about a millisecond at a time.
// Loop panics if the caller is not on the thread. Loops may nest.
//
// If nothing else serves the main thread afterwards, Loop first runs what was queued
// when ctx ended, and the posts that those calls make. If they go on for over a second
// and over 64 steps, it prints that and adds it to its error.
//
// wait, such as glfw.WaitEvents, handles the toolkit's events, and sleeps if there
// are none. wake, such as glfw.PostEmptyEvent, must make wait return, also if it
// comes just before it. Loop calls wake at most once for each wait, and once more
// for each poll inside it, and never after it has returned. wake runs on any
// thread, and must neither block nor send a call. If it panics, that goes to
// [Config.OnPanic], and wake is tried again.
//
// A [runtime.Goexit] in a call ends the loop too; see [Thread.Poll].
func (t *Thread) Loop(ctx context.Context, wait, wake func()) error {
	return t.core().Loop(ctx, wait, wake)
}

// Poll runs the calls that are queued now, and returns without waiting for
// more. A toolkit's own loop calls it when [Thread.Descriptor] is readable or
// [Config.Wake] has fired. A function that handles native events and then waits
// for more may have used up a Wake, and so calls Poll in between; otherwise the next
// Wake takes a second. Polls may nest. Poll panics if the caller is not on the thread.
//
// A Go program ends as soon as main returns, and runs no library's code. So a main
// function that polls must call mainthread.Attach first and defer its detach, which runs
// the posts that came after the last Poll. Otherwise those never run.
//
// Go cannot stop a [runtime.Goexit] part way, so one in a polled call also ends
// the function that called Poll, whose own caller gets [ErrGoexit].
func (t *Thread) Poll() { t.core().Poll() }

// PollFor is [Thread.Poll] with a share of a frame's time. It runs calls, also
// those that arrive meanwhile, until none is left or budget has passed, and reports
// whether any is left. If there is one it always runs, and none is interrupted. In
// a run of calls it may spin for the next, within the budget.
func (t *Thread) PollFor(budget time.Duration) (more bool) { return t.core().PollFor(budget) }

// Descriptor returns a file descriptor that is readable while calls wait, and
// once the thread is closed. On Windows it is the handle of an event, which is
// then signalled. A toolkit's loop watches it, level-triggered, and calls
// [Thread.Poll], which resets it. It may be readable when no call waits.
//
// It is always the same, and belongs to the Thread, which closes it after Exit.
// Do not read or close it.
func (t *Thread) Descriptor() (uintptr, error) { return t.core().Descriptor() }

// IsCurrent reports whether the caller is running on the thread.
func (t *Thread) IsCurrent() bool { return t.core().IsCurrent() }

// AssertCurrent panics unless the caller is running on the thread. The panic
// names the thread and holds the caller's stack. The check takes a few
// nanoseconds, so a binding can make it in each of its entry points.
func (t *Thread) AssertCurrent() { t.core().AssertCurrent() }

// Close refuses further calls with [ErrClosed], lets those in the queue run,
// then Exit, and returns once the OS thread is gone; but see
// [Config.KeepOSThread]. It may be called again.
//
// Called on the thread itself, Close sets all that in motion but cannot wait
// for it, and returns [ErrDeadlock].
func (t *Thread) Close() error { return t.core().Close() }

// Closed reports whether the thread refuses further calls. An event loop should
// return when it does, or Close waits for it.
func (t *Thread) Closed() bool { return t.core().Closed() }

// Stats is a snapshot of a Thread's counters.
type Stats struct {
	Calls    uint64 // calls and posts begun, not counting those run inline
	Queued   int    // calls waiting now; a cancelled one counts until the thread skips it
	SpinsWon uint64 // times that work came while the thread was spinning
	Parks    uint64 // times that the thread went to sleep
}

// Stats returns the thread's counters, which may be changing as it reads them.
func (t *Thread) Stats() Stats { return Stats(t.core().Stats()) }
