package thread

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/placement/affinity"
)

// errRetired refuses a call of Each to a worker that has left the pool.
var errRetired = errors.New("treadle: the thread has left the pool")

// A worker is one of a Pool's threads. It is in one of four stages:
//
//	stage     test           next
//	starting  setup != nil   busy or idle if Init succeeds, else retired
//	busy      holds > 0      when the last hold goes: busy again, idle or retired
//	idle      in Pool.idle   busy; or retired, by the timer or Close
//	retired   retired        gone from Pool.workers, once its OS thread is
type worker[S any] struct {
	// Constant.
	pool    *Pool[S]
	thread  *Thread
	cpu     int    // its index in Pool.cpus
	freeCPU func() // nil unless the pool is spread

	holderNode waitNode // for a leaseHolder that has no node of its own

	// Used on the thread alone.
	state S
	ready bool // state exists

	// Guarded by Pool.mu.
	setup       *call     // runs Init; nil once that has succeeded
	holds       int       // calls given to it, and its lease
	leaseSeq    uint64    // counts leases begun and ended, so it is odd during one
	leaseHolder *waitNode // who holds that lease
	eachWaiters entryList // calls from Each, which wait for this worker alone
	idleSince   time.Time
	discarded   bool // by Discard, or by a failed Init
	retired     bool
}

// Except where they take it, the functions below are called with Pool.mu held.

// spawn starts a worker, and returns the call that runs its Init.
func (p *Pool[S]) spawn() *call {
	w := &worker[S]{pool: p}
	w.thread = (&Thread{worker: w}).init(1)
	config := Config{Name: p.config.Name, CPUs: p.config.CPUs, NoSpin: p.config.NoSpin, KeepOSThread: p.config.KeepOSThreads, Init: w.init, Exit: w.exit}
	if len(p.cpus) > 0 {
		load := make([]int, len(p.cpus))
		for _, other := range p.workers {
			load[other.cpu]++
		}
		w.cpu, w.freeCPU = affinity.Spread(p.cpus, load)
		config.CPUs = cpu.Of(p.cpus[w.cpu])
	}
	p.workers = append(p.workers, w)
	p.starting++
	w.holds, w.setup = 1, w.thread.launch(config)
	return w.setup
}

// grow starts a worker for each waiter that has none on the way. While one is
// idle, that is left to the dispatcher.
func (p *Pool[S]) grow() {
	for p.waiters.dropRefused(); len(p.idle) == 0 && p.starting < p.waiters.len() && len(p.workers) < p.config.Max; {
		p.spawn()
	}
}

// refill brings the pool back to its minimum.
func (p *Pool[S]) refill() {
	for p.opened && !p.closed && len(p.workers) < p.config.Min {
		p.spawn()
	}
}

func (w *worker[S]) init() (err error) {
	if init := w.pool.config.Init; init != nil {
		w.state, err = init()
	}
	w.ready = err == nil
	return err
}

func (w *worker[S]) exit() {
	var zero S
	state := w.state
	w.state, w.ready = zero, false
	if exit := w.pool.config.Exit; exit != nil {
		exit(state)
	}
}

// callEnded runs on the thread after each call that it ran or skipped.
func (w *worker[S]) callEnded(c *call, ran bool) {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case c != w.setup:
		if ran {
			p.stats.Calls++
		}
	case c.err == nil && c.fault == nil:
		w.setup = nil
		p.starting--
		p.stats.Started++
		defer p.grow() // Each may take the worker that a waiter counted on.
	default:
		// The oldest waiter takes the failure. Each attempt so ends one wait,
		// and nobody waits for ever on an Init that never succeeds. While a
		// worker is idle, the waiters are only being gathered.
		p.starting--
		p.stats.InitsFailed++
		w.discarded = true
		err := fmt.Errorf("treadle: starting a thread for the pool: %w", c.err)
		for len(p.idle) == 0 && p.waiters.len() > 0 && !p.waiters.pop().call.refuseWith(err, c.fault) {
		}
	}
	p.release(w)
}

// threadEnded runs once the OS thread is gone.
func (w *worker[S]) threadEnded() {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retire(w) // It has been, unless a call unlocked the thread for good.
	p.retiring--
	if w.freeCPU != nil {
		w.freeCPU()
	}
	p.idle, p.workers = without(p.idle, w), without(p.workers, w)
	p.grow()
	if w.setup == nil { // A failed Init is tried again only for a waiter.
		p.refill()
	}
}

func without[T comparable](s []T, v T) []T {
	return slices.DeleteFunc(s, func(have T) bool { return have == v })
}

// release drops one hold on w and, with the last, decides what w does next.
func (p *Pool[S]) release(w *worker[S]) {
	if w.holds--; w.holds > 0 || w.retired {
		return
	}
	switch {
	case w.discarded || w.thread.Closed():
		p.retire(w)
	case p.serveNext(w):
	case p.closed:
		p.retire(w)
	default:
		p.idle = append(p.idle, w)
		if p.surplus() {
			w.idleSince = time.Now()
			p.arm(p.config.IdleTimeout)
		}
	}
}

// nextList returns the list that holds whoever has waited longest for w.
func (p *Pool[S]) nextList(w *worker[S]) *entryList {
	w.eachWaiters.dropRefused()
	p.waiters.dropRefused()
	if w.eachWaiters.len() == 0 || p.waiters.len() > 0 && p.waiters.first().call.before(w.eachWaiters.first().call) {
		return &p.waiters
	}
	return &w.eachWaiters
}

// serveNext gives w to whoever has waited longest for it, if anybody has.
func (p *Pool[S]) serveNext(w *worker[S]) bool {
	for list := p.nextList(w); list.len() > 0; list = p.nextList(w) {
		e := list.pop()
		if e.post != nil && !e.call.claim() {
			continue
		}
		w.holds, e.call.thread, e.call.pending = 1, w.thread, false
		if e.post != nil {
			w.leaseSeq++
			e.call.finish()
		} else if w.thread.queue.push(e) {
			w.thread.notify()
		} else {
			e.call.refuse(errLost)
		}
		return true
	}
	return false
}

func (p *Pool[S]) retire(w *worker[S]) {
	if w.retired {
		return
	}
	w.retired = true
	p.retiring++
	for w.eachWaiters.len() > 0 {
		w.eachWaiters.pop().call.refuse(errRetired)
	}
	w.thread.shut()
}

// surplus reports whether an idle worker may retire. OS threads that are kept
// would pile up if it did.
func (p *Pool[S]) surplus() bool {
	return !p.config.KeepOSThreads && len(p.workers)-p.retiring > p.config.Min
}

// arm sets the idle timer, unless it is set. It is not moved for each call:
// when it fires early, expire sets it again.
func (p *Pool[S]) arm(after time.Duration) {
	if !p.armed {
		p.armed = true
		p.timer.Reset(after)
	}
}

// expire retires the surplus workers that have been idle for long enough.
func (p *Pool[S]) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.armed = false
	for len(p.idle) > 0 && p.surplus() {
		w := p.idle[0]
		if left := p.config.IdleTimeout - time.Since(w.idleSince); left > 0 {
			p.arm(left)
			return
		}
		p.idle = slices.Delete(p.idle, 0, 1)
		p.dismiss(w)
	}
}

// dismiss retires a worker that was idle, unless calls are being gathered for it.
func (p *Pool[S]) dismiss(w *worker[S]) {
	if !p.serveNext(w) {
		p.retire(w)
	}
	p.grow()
}
