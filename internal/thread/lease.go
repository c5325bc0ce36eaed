package thread

import (
	"context"
	"errors"

	"github.com/treadle/treadle/internal/rt"
)

// ErrLeaseEnded is treadle.ErrLeaseEnded.
var ErrLeaseEnded = errors.New("treadle: the lease has ended, or did not come from Pool.Lease")

// A Lease is the sole use of one worker.
type Lease[S any] struct{ to route[S] }

// Lease holds a worker while f runs on the calling goroutine.
func (p *Pool[S]) Lease(ctx context.Context, f func(Lease[S]) error) error {
	if err := precheck(ctx, f == nil); err != nil {
		return err
	}
	c := p.calls.get()
	if p.requestLease(c) {
		c.park(ctx)
	}
	var w *worker[S]
	if c.err == nil && !c.is(refused) {
		w = p.workerOf(c.thread)
	}
	if err := p.calls.settle(c); err != nil {
		return err
	}
	holder := currentNode()
	if holder == nil {
		g := rt.Goroutine()
		holder = &w.holderNode
		leaseHolders.set(g, holder)
		defer leaseHolders.set(g, nil)
	}
	p.mu.Lock()
	seq := w.leaseSeq
	if seq%2 == 0 { // Close has ended it already.
		p.mu.Unlock()
		return ErrClosed
	}
	w.leaseHolder = holder
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.endLease(w, seq)
	}()
	return f(Lease[S]{route[S]{w, seq}})
}

// wantsLease, as the post of a waiter's entry, marks a wait for the
// worker itself. It is never called.
func wantsLease() {}

// requestLease gives c a leased worker or an error, or reports that it must wait.
func (p *Pool[S]) requestLease(c *call) (wait bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.thread, c.pending = nil, false
	if p.closed {
		c.err = ErrClosed
		return false
	}
	w := p.takeAny(entry{post: wantsLease, call: c})
	if w == nil {
		return true
	}
	w.holds, c.thread = 1, w.thread
	w.leaseSeq++
	return false
}

// endLease ends the lease of that number on w, if that is still running.
func (p *Pool[S]) endLease(w *worker[S], seq uint64) {
	if w.leaseSeq == seq && seq%2 == 1 {
		w.leaseSeq++
		w.leaseHolder = nil
		p.release(w)
	}
}

// Do runs f on the leased worker.
func (l Lease[S]) Do(ctx context.Context, f func(S) error) error {
	if l.to.worker == nil {
		return ErrLeaseEnded
	}
	return l.to.worker.pool.do(ctx, l.route(), f)
}

// LeaseCall runs f(state, arg) on the leased worker.
func LeaseCall[S, A, R any](ctx context.Context, l Lease[S], f func(S, A) R, arg A) (result R, err error) {
	if l.to.worker == nil {
		return result, ErrLeaseEnded
	}
	return poolCall(ctx, l.to.worker.pool, l.route(), f, arg)
}

// route leaves out a lease that still holds if the caller is on its worker, so
// that the call runs inline.
func (l Lease[S]) route() route[S] {
	if w := l.to.worker; w.thread.inside() != nil && w.pool.holdsLease(l.to) {
		return route[S]{worker: w}
	}
	return l.to
}

func (p *Pool[S]) holdsLease(to route[S]) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return to.worker.leaseSeq == to.leaseSeq
}
