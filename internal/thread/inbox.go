package thread

import (
	"sync/atomic"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/rt"
)

// An inbox is the part of a Thread through which calls reach it: the queue, and
// the state of waiting on both sides.
type inbox struct {
	_        [rt.CacheLine]byte
	asleep   atomic.Bool // see notify
	wakeUps  chan int64  // each holds the time at which it was sent
	gatherFn func()      // the gather method, bound once
	_        [rt.CacheLine]byte
	calls    callCache
	queue    queue
	_        [rt.CacheLine]byte
	spin     spinner
	gatherer gatherer
	parks    atomic.Uint64
}

// initInbox makes the inbox ready for that many callers at once.
func (t *Thread) initInbox(callers int) {
	t.wakeUps, t.gatherFn = chanstat.Mute(make(chan int64, 1)), t.gather
	t.queue.slots = new([QueueLimit]slot)
	t.calls.init(t, callers)
}

// configureInbox applies the config, on the thread, before its Init.
func (t *Thread) configureInbox(config *Config) {
	t.spin.reset(config.NoSpin)
	t.queue.setQuota(config.Backlog)
}

// deliver gives a call that has ended back to its caller.
func (t *Thread) deliver(c *call) {
	if c.turn.over {
		pauseRound() // The caller means to park, and would carry on if its call ended first.
	}
	t.spin.served(c.finish())
}

// ran follows each entry that the thread has run.
func (t *Thread) ran(post bool) { t.spin.ran(post) }

func (t *Thread) stats() Stats {
	skipped := t.queue.skipped.Load()
	head := t.queue.head.Load()
	return Stats{
		Calls:    head - skipped,
		Queued:   int(t.queue.end()-head) + t.queue.blockedPosts(),
		SpinsWon: t.spin.won.Load(),
		Parks:    t.parks.Load(),
	}
}
