package thread

import (
	"context"
	"errors"
	"slices"
)

// poolFrame is the frame for a function that also takes a worker's state.
type poolFrame[S, A, R any] struct {
	poolValues[S, A, R]
	frameBase
}

type poolValues[S, A, R any] struct {
	call   *call
	f      func(S, A) R
	arg    A
	result R
}

func (fr *poolFrame[S, A, R]) run() {
	fr.result = fr.f(fr.call.thread.worker.(*worker[S]).state, fr.arg)
}

// A route says which worker a call is for.
type route[S any] struct {
	worker   *worker[S] // nil for any
	leaseSeq uint64     // 0 unless the call comes through the worker's lease
}

// PoolCall runs f(state, arg) on any worker.
func PoolCall[S, A, R any](ctx context.Context, p *Pool[S], f func(S, A) R, arg A) (R, error) {
	return poolCall(ctx, p, route[S]{}, f, arg)
}

// Do runs f on any worker.
func (p *Pool[S]) Do(ctx context.Context, f func(S) error) error { return p.do(ctx, route[S]{}, f) }

func (p *Pool[S]) do(ctx context.Context, to route[S], f func(S) error) error {
	if f == nil {
		return ErrNilFunc
	}
	result, err := poolCall(ctx, p, to, p.apply, f)
	if err != nil {
		return err
	}
	return result
}

// Each runs f on every worker that there is now, one after another.
func (p *Pool[S]) Each(ctx context.Context, f func(S) error) error {
	if err := precheck(ctx, f == nil); err != nil {
		return err
	}
	p.mu.Lock()
	workers, closed := slices.Clone(p.workers), p.closed
	p.mu.Unlock()
	if closed {
		return ErrClosed
	}
	for _, w := range workers {
		if err := p.do(ctx, route[S]{worker: w}, f); err != nil && !errors.Is(err, errRetired) {
			return err
		}
	}
	return nil
}

func poolCall[S, A, R any](ctx context.Context, p *Pool[S], to route[S], f func(S, A) R, arg A) (result R, err error) {
	if err := precheck(ctx, f == nil); err != nil {
		return result, err
	}
	if w := p.workerOf(current()); to.isInline(w) {
		w.thread.server.beginInline()
		result = f(w.state, arg)
		w.thread.server.endInline()
		return result, nil
	}
	c := p.calls.get()
	fr := frameOf[poolFrame[S, A, R]](c)
	fr.call, fr.f, fr.arg, c.fn = c, f, arg, fr.fn
	if p.config.Trace {
		c.fn = withCallerLabels(c.fn)
	}
	switch w, err := p.assign(c, to); {
	case err != nil:
		c.err = err
	case w != nil:
		w.thread.submit(ctx, c)
	default:
		c.park(ctx)
	}
	result, fr.poolValues = fr.result, poolValues[S, A, R]{}
	return result, p.calls.settle(c)
}

// isInline reports whether a call from worker w's own thread is for w itself.
func (to route[S]) isInline(w *worker[S]) bool {
	return w != nil && w.ready && (to.worker == nil || to.worker == w && to.leaseSeq == 0)
}

// assign returns a worker that is now held for c, or else makes c a waiter.
func (p *Pool[S]) assign(c *call, to route[S]) (*worker[S], error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := to.worker
	c.thread, c.pending = nil, false
	switch {
	case p.closed:
		return nil, ErrClosed
	case w == nil:
		if w = p.takeAny(entry{call: c}); w == nil {
			return nil, nil
		}
	case to.leaseSeq != 0:
		if w.leaseSeq != to.leaseSeq {
			return nil, ErrLeaseEnded
		}
	case w.retired:
		return nil, errRetired
	default:
		c.thread, c.pending = w.thread, true
		if p.enqueue(&w.eachWaiters, entry{call: c}); w.holds == 0 {
			// Calls that are being gathered came first, and counted on w.
			p.idle = without(p.idle, w)
			p.serveNext(w)
			p.grow()
		}
		return nil, nil
	}
	w.holds++
	c.thread = w.thread
	return w, nil
}

// takeAny returns the worker that was busy last, which is the likeliest to be
// awake and lets the others expire. If none is idle, or the pool is gathering,
// it adds e to the waiters.
func (p *Pool[S]) takeAny(e entry) *worker[S] {
	if len(p.idle) > 0 && !p.gathers() {
		return popLast(&p.idle)
	}
	p.enqueue(&p.waiters, e)
	p.grow()
	return nil
}

func (p *Pool[S]) enqueue(list *entryList, e entry) {
	e.call.ticket = p.tickets.Add(1)
	list.push(e)
}
