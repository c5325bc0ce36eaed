package thread

import "github.com/treadle/treadle/internal/rt"

// A Pool gathers by leaving its workers asleep, and making callers waiters,
// as if they were all busy. A call is thus tied to no worker until one is about
// to run it. A dispatcher is a goroutine that wakes the workers for the waiters.
//
// It wakes one, and goes to the end of its P's run queue again. If that worker gets
// through the calls, the dispatcher finds nothing left. If the worker blocks or
// is preempted, or another P has time to steal the dispatcher, it wakes the next.
// A second worker would have needed that P too. So no call waits behind a long
// one while a free worker could run.

// gathers reports whether a caller is to wait although a worker is
// idle, and if so makes sure that a dispatcher will see it. The caller holds mu.
func (p *Pool[S]) gathers() bool {
	if p.waiters.dropRefused(); p.waiters.len() == 0 {
		if next := p.idle[len(p.idle)-1]; !next.thread.parker.asleep.Load() || !p.gatherer.shouldGather(rt.Nanotime(), rt.G()) {
			return false
		}
	}
	if !p.gathering {
		// An earlier dispatcher may be held up behind the worker that it woke.
		p.gathering = true
		go p.dispatcher()
	}
	return true
}

func (p *Pool[S]) dispatch() {
	before := p.tickets.Load()
	took := timedYield()
	p.mu.Lock()
	p.gathering = false
	p.gatherer.yielded(took, int64(p.tickets.Load()-before))
	for p.wakeOne() {
		p.mu.Unlock()
		rt.Yield()
		p.mu.Lock()
	}
	p.mu.Unlock()
}

// wakeOne gives an idle worker to the first waiter, and reports whether it
// could do so again. The caller holds mu.
func (p *Pool[S]) wakeOne() (more bool) {
	if n := len(p.idle); n > 0 && p.serveNext(p.idle[n-1]) {
		popLast(&p.idle)
	}
	p.grow()
	return len(p.idle) > 0 && p.waiters.len() > 0
}
