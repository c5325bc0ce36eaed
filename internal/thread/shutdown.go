package thread

// This file decides what still runs when the main thread stops being served, which is
// usually just before the program ends. Every post that has been accepted does, and so
// do those that they post. Only a chain that seems endless is cut, and never in silence.

import (
	"fmt"
	"runtime"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

// A chain of posts is taken for endless once it has passed both of these. With less
// of the first, many quick steps would be cut, and with less of the second, a few slow
// ones. With more of either, a frame that posts the next would delay the exit further.
const (
	maxChainTime  = time.Second
	maxChainSteps = 64
)

var errEndlessPosts = fmt.Errorf("posts on the main thread were still posting more after %v and %d steps, and the last has not run", maxChainTime, maxChainSteps)

// A shutdown measures for how long posts have gone on posting. The thread owns it.
type shutdown struct {
	began   int64
	steps   int    // of the longest chain
	stepEnd uint64 // entries from this position on were queued during that step

	// For endLoop.
	end uint64 // entries before this position have to run
	cut bool   // a post has been left beyond that
}

// allowsPost reports whether the entry that is running may post another.
func (s *shutdown) allowsPost(q *queue, now int64) bool {
	if s.steps == 0 {
		s.began = now
	}
	if s.steps == 0 || q.head.Load() > s.stepEnd {
		s.steps, s.stepEnd = s.steps+1, q.end()
	}
	return s.steps <= maxChainSteps || now-s.began < int64(maxChainTime)
}

// acceptsOwnPost reports whether the thread may post while Init or detach drains it.
func (m *Main) acceptsOwnPost() bool {
	return !m.queue.closed() || m.shutdown.allowsPost(&m.queue, rt.Nanotime())
}

// endLoop runs the last round of a Loop after which nothing serves the thread. The
// queue stays open, but other goroutines' new calls must not keep the loop going. It
// returns Loop's result, which is cause unless a chain of posts was cut.
func (m *Main) endLoop(cause error) error {
	loop, q, s := &m.server.loop, &m.queue, &m.shutdown
	if loop.depth > 1 || m.configured.Load() {
		return cause // Whoever began the loop goes on to serve the queue.
	}
	if !m.lastRound.Swap(true) { // Otherwise Serve has come back after a Goexit.
		*s = shutdown{end: q.end()}
	}
	// The queue's end moves back if a call in its overflow list is cancelled.
	for head := q.head.Load(); head < min(s.end, q.end()); head = q.head.Load() {
		if !q.ready() {
			runtime.Gosched() // A sender has yet to fill its slot.
		}
		loop.poll(s.end-head, unlimited, false)
	}
	if m.lastRound.Store(false); s.cut {
		Warn("mainthread: the loop has ended, but %v\n", errEndlessPosts)
		return fmt.Errorf("%w: %w", cause, errEndlessPosts)
	}
	return cause
}

// postInLastRound queues a post from the thread itself, and extends the round to it.
func (m *Main) postInLastRound(f func()) error {
	allowed := m.shutdown.allowsPost(&m.queue, rt.Nanotime())
	err := m.server.post(f)
	if allowed {
		m.shutdown.end = m.queue.end()
	} else {
		m.shutdown.cut = true
	}
	return err
}
