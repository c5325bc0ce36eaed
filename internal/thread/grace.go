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
	graceTime  = time.Second
	graceSteps = 64
)

var errEndlessPosts = fmt.Errorf("posts on the main thread were still posting more after %v and %d steps, and the last has not run", graceTime, graceSteps)

// A grace measures how long posts have gone on posting. It belongs to the thread.
type grace struct {
	began   int64
	steps   int    // of the longest chain
	stepEnd uint64 // entries from this position on were queued during that step
}

// allows reports whether the entry that is running may post another.
func (g *grace) allows(q *queue) bool {
	now := rt.Nanotime()
	if g.steps == 0 {
		g.began = now
	}
	if g.steps == 0 || q.head.Load() > g.stepEnd {
		g.steps, g.stepEnd = g.steps+1, q.end()
	}
	return g.steps <= graceSteps || now-g.began < int64(graceTime)
}

// selfPostBlockers returns the queue flags that turn away a post from the
// thread itself.
func (t *Thread) selfPostBlockers() uint32 {
	// The queue may be closed at any moment, and the post must be accepted even so.
	if t.main && t.draining && (!t.queue.closed() || t.grace.allows(&t.queue)) {
		return 0
	}
	return shut
}

// A lastRound is the end of a Loop that nothing else serves the thread after. The
// queue stays open, but other goroutines' new calls must not keep the loop going.
type lastRound struct {
	end uint64 // entries before this position have to run
	cut bool
}

// endLoop returns Loop's result, which is cause unless a chain of posts was cut.
func (t *Thread) endLoop(cause error) error {
	if !t.main || t.polls > 1 || t.configured.Load() {
		return cause // Whoever began the loop goes on to serve the queue.
	}
	if !t.ending.Swap(true) { // Otherwise Serve has come back after a Goexit.
		t.grace, t.last = grace{}, lastRound{end: t.queue.end()}
	}
	// The queue's end moves back if a call in its backlog is cancelled.
	for head := t.queue.head.Load(); head < min(t.last.end, t.queue.end()); head = t.queue.head.Load() {
		if !t.queue.ready() {
			runtime.Gosched() // A sender has yet to fill its slot.
		}
		t.poll(t.last.end-head, unlimited, nil)
	}
	if t.ending.Store(false); t.last.cut {
		Warn("mainthread: the loop has ended, but %v\n", errEndlessPosts)
		return fmt.Errorf("%w: %w", cause, errEndlessPosts)
	}
	return cause
}

// postInLastRound queues a post from the thread itself, and extends the round to it.
func (t *Thread) postInLastRound(f func()) error {
	allowed := t.grace.allows(&t.queue)
	err := t.postToSelf(f)
	if allowed {
		t.last.end = t.queue.end()
	} else {
		t.last.cut = true
	}
	return err
}
