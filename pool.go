package treadle

import (
	"context"
	"time"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/thread"
)

// ErrLeaseEnded means that the call has not run, because the function that was
// given its [Lease] has returned.
var ErrLeaseEnded = thread.ErrLeaseEnded

// PoolConfig describes a Pool. The zero value works.
type PoolConfig[S any] struct {
	// Name is each thread's; see [Config].
	Name string

	// Min threads start at once, and stay. More start while callers wait, up
	// to Max, which is at most 5,000. A zero Max means GOMAXPROCS, or Min if
	// that is more.
	Min, Max int

	// IdleTimeout is how long a thread beyond Min stays unused before it exits.
	// Zero means 30 seconds.
	IdleTimeout time.Duration

	// Init makes a thread's state, on that thread. If it fails or panics, so
	// does NewPool or, later, the call that has waited longest.
	Init func() (S, error)

	// Exit destroys a state that Init made, on its thread. A panic in it
	// crashes the program.
	Exit func(S)

	// CPUs, if not empty, pins the threads to these CPUs.
	CPUs cpu.Set

	// Spread pins each thread to a single CPU: of those in CPUs, or of those
	// that the process may use, the one with the fewest of the pool's threads.
	// Among those, it avoids the CPUs of other pools and other processes.
	Spread bool

	// NoSpin is as in [Config].
	NoSpin bool

	// KeepOSThreads is [Config.KeepOSThread] for each thread. Idle threads then
	// stay, whatever IdleTimeout says.
	KeepOSThreads bool

	// Trace runs each call under its caller's pprof labels, which allocates.
	// Without it the threads have none.
	Trace bool
}

// A Pool is a set of OS threads that each own a state S, such as an interpreter.
// A state is made, used and destroyed on its own thread. Callers that find no
// thread free are served in the order in which they came.
//
// The package's guarantees hold. A call from one of the pool's threads runs
// inline, with that thread's state, and a thread outlives a panic unless the
// function has called [Pool.Discard].
//
// Get one from [NewPool]. Its methods may be called from any goroutine.
type Pool[S any] thread.Pool[S]

func (p *Pool[S]) core() *thread.Pool[S] {
	core := (*thread.Pool[S])(p)
	if !core.Valid() {
		panic("treadle: the Pool did not come from NewPool")
	}
	return core
}

// NewPool starts a Pool and waits for the Init of its first Min threads. If one
// fails, the others are closed again.
func NewPool[S any](config PoolConfig[S]) (*Pool[S], error) {
	p, err := thread.NewPool(thread.PoolConfig[S](config))
	return (*Pool[S])(p), err
}

// Do runs f on a free thread, with that thread's state, and returns f's error.
// If ctx ends before f has begun, Do returns ctx.Err() and f never runs.
func (p *Pool[S]) Do(ctx context.Context, f func(S) error) error { return p.core().Do(ctx, f) }

// PoolCall runs f(state, arg) on a free thread and returns its result. It is
// like [Pool.Do], but needs no closure and so no allocation.
func PoolCall[S, A, R any](ctx context.Context, p *Pool[S], f func(S, A) R, arg A) (R, error) {
	return thread.PoolCall(ctx, p.core(), f, arg)
}

// Each runs f on each thread that the pool has now, one after another, waiting
// for those that are busy or leased. It stops at the first error. Threads that
// start later see only what Init gives them.
func (p *Pool[S]) Each(ctx context.Context, f func(S) error) error { return p.core().Each(ctx, f) }

// Lease takes a thread for the sole use of f, which runs on the calling goroutine
// and makes any number of calls through its [Lease]. The thread goes back to the
// pool however f ends. ctx bounds only the wait for the thread.
func (p *Pool[S]) Lease(ctx context.Context, f func(Lease[S]) error) error {
	if f == nil {
		return thread.ErrNilFunc
	}
	return p.core().Lease(ctx, func(l thread.Lease[S]) error { return f(Lease[S]{l}) })
}

// A Lease is the sole use of one of a Pool's threads, for as long as the
// function given to [Pool.Lease] runs.
type Lease[S any] struct{ core thread.Lease[S] }

// Do is like [Pool.Do], on the leased thread. Once the lease has ended, it returns
// [ErrLeaseEnded].
func (l Lease[S]) Do(ctx context.Context, f func(S) error) error { return l.core.Do(ctx, f) }

// LeaseCall is like [PoolCall], on the leased thread.
func LeaseCall[S, A, R any](ctx context.Context, l Lease[S], f func(S, A) R, arg A) (R, error) {
	return thread.LeaseCall(ctx, l.core, f, arg)
}

// Discard declares that the calling thread, or its state, is spoiled. When the
// running call or lease ends, the thread runs Exit and is gone, and a new one
// takes its place as needed. Discard panics if the caller is not on one of the
// pool's threads.
func (p *Pool[S]) Discard() { p.core().Discard() }

// Close refuses further calls with [ErrClosed], those through a lease too. It
// lets the calls that are running or waiting finish, and returns once every
// thread is gone. It may be called again.
//
// Called on one of the pool's threads, Close sets all that in motion but cannot
// wait for it, and returns [ErrDeadlock].
func (p *Pool[S]) Close() error { return p.core().Close() }

// PoolStats is a snapshot of a Pool's counters.
type PoolStats struct {
	Threads int // OS threads now, those starting or exiting included
	Idle    int // threads that are free now
	Queued  int // callers that wait for any thread now

	Calls       uint64 // calls that have ended, not counting those run inline
	Started     uint64 // threads whose Init succeeded
	Discarded   uint64 // threads that called Discard
	InitsFailed uint64 // threads whose Init failed or panicked
}

// Stats returns the pool's counters.
func (p *Pool[S]) Stats() PoolStats { return PoolStats(p.core().Stats()) }
