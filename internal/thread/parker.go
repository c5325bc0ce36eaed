package thread

import (
	"sync/atomic"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/rt"
)

// A parker is where a thread waits while its queue is empty.
//
// A sender publishes and then reads asleep; the thread sets asleep and then looks
// at the queue. At least one of them sees the other's write, so no wake-up is lost.
// Whoever clears asleep decides: a sender must send one wake-up, and the thread
// needs none.
type parker struct {
	_      [rt.CacheLine]byte
	asleep atomic.Bool // set by the thread; cleared by either side

	// Constant.
	wakeUps  chan int64 // each holds the time at which it was sent
	gatherFn func()     // the gather method, bound once; nil if calls are never gathered
	queue    *queue

	_        [rt.CacheLine]byte
	spin     spinner
	gatherer gatherer      // owned by the sender that has cleared asleep, until the wake-up
	parks    atomic.Uint64 // written by the thread
}

func (p *parker) init(q *queue, gather bool) {
	p.queue, p.wakeUps = q, chanstat.Mute(make(chan int64, 1))
	if gather {
		p.gatherFn = p.gather
	}
}

// unpark comes after a sender has published an entry or closed the queue. It reports
// whether the thread was asleep.
func (p *parker) unpark() bool { return p.asleep.Load() && p.unparkSlow() }

func (p *parker) unparkSlow() bool {
	if !p.asleep.CompareAndSwap(true, false) {
		return false
	}
	if now := rt.Nanotime(); p.gatherFn != nil && p.gatherer.shouldGather(now, rt.G()) {
		go p.gatherFn()
	} else {
		p.wakeUps <- now
	}
	return true
}

// gather wakes the thread once the goroutines that are runnable here have run.
func (p *parker) gather() {
	before := p.queue.position()
	took := timedYield()
	p.gatherer.yielded(took, int64(p.queue.position()-before))
	p.wakeUps <- rt.Nanotime()
}

// The remaining methods are for the thread alone.

// idle spins or parks until there may be something to do.
func (p *parker) idle() {
	if p.spin.forWork(p.queue) {
		return
	}
	began := rt.Nanotime()
	sent := p.park()
	now := rt.Nanotime()
	if p.spin.slept(now - began); sent != 0 {
		p.spin.woken(now - sent)
	}
	affinity.Watch()
}

// park sleeps until a sender has something for the thread, and returns when the
// wake-up was sent, or 0 if none was needed.
func (p *parker) park() (sent int64) {
	p.asleep.Store(true)
	if (p.queue.ready() || p.queue.drained()) && p.asleep.CompareAndSwap(true, false) {
		return 0
	}
	p.parks.Add(1)
	return <-p.wakeUps
}
