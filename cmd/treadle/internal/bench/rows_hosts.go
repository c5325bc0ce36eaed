package bench

import (
	"context"
	"sync"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/mainthread"
)

// A host starts something that runs functions on threads. Its bind prepares a call of
// f, so that making the call allocates nothing.
type host func() (bind func(f func()) call, err error)

// A call runs a function on a thread, and waits for it.
type call func(context.Context) error

// A sender is one thread.
type sender interface {
	Do(func()) error
	Go(func()) error
}

func hostOf(start func() (sender, error)) host {
	return func() (func(func()) call, error) {
		s, err := start()
		return func(f func()) call { return func(context.Context) error { return s.Do(f) } }, err
	}
}

func dedicated(config treadle.Config) func() (sender, error) {
	return func() (sender, error) { return treadle.Start(config) }
}

// mainThread goes through the function that mainthread's users call.
func mainThread() (func(func()) call, error) {
	return func(f func()) call { return func(context.Context) error { mainthread.Call(f); return nil } }, nil
}

func poolOf(threads int) host {
	return func() (func(func()) call, error) {
		pool, err := treadle.NewPool(treadle.PoolConfig[struct{}]{Min: threads})
		return func(f func()) call {
			task := func(struct{}) error { f(); return nil }
			return func(ctx context.Context) error { return pool.Do(ctx, task) }
		}, err
	}
}

// inPlace runs a function on the caller's goroutine.
func inPlace() (func(func()) call, error) {
	return func(f func()) call { return func(context.Context) error { f(); return nil } }, nil
}

// unlocked is a server's limit: so many states that any goroutine may use, one at a time.
func unlocked(states int) host {
	return func() (func(func()) call, error) {
		taken := make(chan struct{}, states)
		return func(f func()) call {
			return func(context.Context) error { taken <- struct{}{}; f(); <-taken; return nil }
		}, nil
	}
}

// lockedWorkers is the baseline for a Thread or a Pool, and the best of the usual
// designs: locked goroutines on a buffered channel of request structs, with pooled reply
// channels. It allocates nothing, and does not deal with panics or contexts.
type lockedWorkers chan request

type request struct {
	f     func()
	reply chan struct{} // nil for a post
}

var replies = sync.Pool{New: func() any { return make(chan struct{}, 1) }}

func newLockedWorkers(threads, buffer int) lockedWorkers {
	w := make(lockedWorkers, buffer)
	for range threads {
		thread(func() {
			for r := range w {
				if r.f(); r.reply != nil {
					r.reply <- struct{}{}
				}
			}
		})
	}
	return w
}

func channels(threads int) func() (sender, error) {
	return func() (sender, error) { return newLockedWorkers(threads, treadle.QueueLimit), nil }
}

func (w lockedWorkers) Do(f func()) error {
	reply := replies.Get().(chan struct{})
	w <- request{f, reply}
	<-reply
	replies.Put(reply)
	return nil
}

func (w lockedWorkers) Go(f func()) error {
	w <- request{f: f}
	return nil
}
