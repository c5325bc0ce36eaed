package thread

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/cpu"
)

const (
	// maxPool is the most threads in a pool: half of the runtime's default limit for a
	// program. With more, a full pool could bring the program to that limit, where it crashes.
	maxPool = 5000

	// defaultIdleTimeout is how long a surplus worker stays. With less, each lull would
	// cost its states' Init again. With more, their memory would be kept for longer.
	defaultIdleTimeout = 30 * time.Second
)

// PoolConfig mirrors treadle.PoolConfig.
type PoolConfig[S any] struct {
	Name          string
	Min, Max      int
	IdleTimeout   time.Duration
	Init          func() (S, error)
	Exit          func(S)
	CPUs          cpu.Set
	Spread        bool
	NoSpin        bool
	KeepOSThreads bool
	Trace         bool
}

// PoolStats mirrors treadle.PoolStats.
type PoolStats struct {
	Threads, Idle, Queued           int
	Calls                           uint64
	Started, Discarded, InitsFailed uint64
}

// A Pool hands calls to workers, each of them a Thread with a state.
//
// A worker gives itself back, on its own thread, before it tells its caller
// that the call has ended. So a busy pool moves from one call to the next
// without waking anybody, and a lone caller finds the same worker still spinning.
//
// A waiter is a caller that has been given no worker yet.
//
// While mu is free, if there is a waiter then one of these holds: a dispatcher
// is runnable (dispatch.go); or no worker is idle, and either the pool is at its
// maximum or a worker is starting for each waiter.
type Pool[S any] struct {
	// Constant, but for calls, which guards itself.
	config PoolConfig[S]
	cpus   []int // those to spread over
	calls  callCache
	apply  func(S, func(S) error) error // made once, since a generic closure allocates

	dispatcher func()        // the dispatch method, bound once
	tickets    atomic.Uint32 // counts waiters; written under mu

	mu       sync.Mutex   // guards the rest, and most of each worker
	workers  []*worker[S] // every one whose OS thread may exist
	idle     []*worker[S] // the longest idle first
	waiters  entryList    // for any worker
	blockers []*waitNode  // what servers last returned
	starting int          // workers whose Init has not ended
	retiring int          // workers that are retired, and not gone yet
	closed   bool
	opened   bool        // NewPool has succeeded
	timer    *time.Timer // runs expire
	armed    bool        // timer is set
	stats    PoolStats

	gatherer  gatherer
	gathering bool // a dispatcher has yet to wake its first worker
}

// NewPool starts the minimum of workers, all at once, and waits for them.
func NewPool[S any](config PoolConfig[S]) (*Pool[S], error) {
	p := &Pool[S]{config: config}
	if err := p.configure(); err != nil {
		return nil, err
	}
	p.init(readyCallers)

	setups := make([]*call, p.config.Min)
	p.mu.Lock()
	for i := range setups {
		setups[i] = p.spawn()
	}
	p.mu.Unlock()
	var failed *call
	for _, c := range setups {
		if c.wait(); failed == nil && (c.err != nil || c.fault != nil) {
			failed = c
		}
	}
	if failed != nil {
		_ = p.Close() // Init's failure is the one to report.
		if failed.fault != nil {
			failed.fault.raise()
		}
		return nil, failed.err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opened = true
	p.refill()
	return p, nil
}

// init makes the pool ready for that many callers at once.
func (p *Pool[S]) init(callers int) {
	p.apply = func(state S, f func(S) error) error { return f(state) }
	p.dispatcher = p.dispatch
	p.calls.init(p, callers)
	p.timer = time.AfterFunc(time.Hour, p.expire)
	p.timer.Stop()
}

// configure checks the config and fills in its defaults.
func (p *Pool[S]) configure() (err error) {
	c := &p.config
	if c.Max == 0 {
		c.Max = max(c.Min, runtime.GOMAXPROCS(0))
	}
	if c.IdleTimeout == 0 {
		c.IdleTimeout = defaultIdleTimeout
	}
	switch {
	case c.Min < 0 || c.Max < c.Min:
		return fmt.Errorf("treadle: the pool's Min is %d and its Max %d, but 0 <= Min <= Max must hold", c.Min, c.Max)
	case c.Max > maxPool:
		return fmt.Errorf("treadle: a pool of %d threads is over the limit of %d", c.Max, maxPool)
	case c.IdleTimeout < 0:
		return fmt.Errorf("treadle: the pool's IdleTimeout, %v, is negative", c.IdleTimeout)
	}
	if c.Spread {
		set := c.CPUs
		if set.Len() == 0 {
			if set, err = cpu.Allowed(); err != nil {
				return fmt.Errorf("treadle: spreading the pool: %w", err)
			}
		}
		p.cpus = slices.Collect(set.All())
	}
	return checkStart(c.Name)
}

// Valid reports whether p is usable, rather than nil or a zero value.
func (p *Pool[S]) Valid() bool { return p != nil && p.timer != nil }

// Close turns away new calls, ends leases, and waits until the calls that were
// accepted have run and every thread is gone.
func (p *Pool[S]) Close() error {
	p.shut()
	if p.workerOf(current()) != nil {
		return ErrDeadlock
	}
	for w := p.anyWorker(); w != nil; w = p.anyWorker() {
		if err := w.thread.awaitEnd(); errors.Is(err, ErrDeadlock) {
			return err
		}
	}
	return nil
}

func (p *Pool[S]) shut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.closed = true
	p.timer.Stop()
	for _, e := range p.waiters.all() {
		if e.post != nil {
			e.call.refuse(ErrClosed)
		}
	}
	for len(p.idle) > 0 {
		p.dismiss(popLast(&p.idle))
	}
	for _, w := range p.workers {
		p.endLease(w, w.leaseSeq)
	}
}

func (p *Pool[S]) anyWorker() *worker[S] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.workers) == 0 {
		return nil
	}
	return p.workers[0]
}

// workerOf returns p's worker on t, or nil.
func (p *Pool[S]) workerOf(t *Thread) *worker[S] {
	if t == nil {
		return nil
	}
	if w, ok := t.worker.(*worker[S]); ok && w.pool == p {
		return w
	}
	return nil
}

// Discard has the calling worker replaced once it is free.
func (p *Pool[S]) Discard() {
	w := p.workerOf(current())
	if w == nil {
		panic("treadle: Discard called outside a call on one of the pool's threads")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !w.discarded {
		w.discarded = true
		p.stats.Discarded++
	}
}

// Stats returns the counters.
func (p *Pool[S]) Stats() PoolStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.stats
	s.Threads, s.Idle, s.Queued = len(p.workers), len(p.idle), p.waiters.live()
	return s
}

func (p *Pool[S]) servers(c *call) []*waitNode {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.thread != nil && !c.pending {
		return c.thread.self[:]
	}
	// Only the holder of graphMu is here, so one list serves, with no allocation.
	p.blockers = p.blockers[:0]
	for _, w := range p.workers {
		if c.thread == nil || c.thread == w.thread {
			p.blockers = append(p.blockers, cmp.Or(w.leaseHolder, &w.thread.node))
		}
	}
	return p.blockers
}
