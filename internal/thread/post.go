package thread

import (
	"errors"
	"sync/atomic"
)

// ErrFull is treadle.ErrFull.
var ErrFull = errors.New("treadle: the thread's backlog of posts is full")

// Go queues f without waiting for it to run.
func (t *Thread) Go(f func()) error {
	if f == nil || t.tracing.Load() || t.ending.Load() {
		return t.postSlow(f, t.post)
	}
	return t.post(f)
}

// TryGo is Go, but returns ErrFull where that would wait.
func (t *Thread) TryGo(f func()) error {
	if f == nil || t.tracing.Load() || t.ending.Load() {
		return t.postSlow(f, t.tryPost)
	}
	return t.tryPost(f)
}

func (t *Thread) postSlow(f func(), post func(func()) error) error {
	if t.ending.Load() && t.IsCurrent() {
		post = t.postInLastRound
	}
	switch {
	case f == nil:
		return ErrNilFunc
	case t.tracing.Load():
		return t.tracePost(f, post)
	}
	return post(f)
}

func (t *Thread) post(f func()) error {
	if t.queue.tryPost(f) {
		t.notify()
		return nil
	}
	if t.IsCurrent() {
		return t.postToSelf(f)
	}
	if t.spin.forRoom(&t.queue, f) {
		t.notify()
		return nil
	}
	c := t.calls.get()
	if t.queue.postOrWait(f, c) {
		t.notify()
		c.wait()
	} else {
		c.err = ErrClosed
	}
	return t.calls.settle(c)
}

func (t *Thread) tryPost(f func()) error {
	if !t.queue.tryPost(f) {
		if t.IsCurrent() {
			return t.postToSelf(f)
		}
		if err := t.queue.postIfRoom(f); err != nil {
			return err
		}
	}
	t.notify()
	return nil
}

// postToSelf exceeds any limit: the thread cannot wait for room that only it can make.
func (t *Thread) postToSelf(f func()) error {
	if !t.queue.pushSlow(entry{post: f, counted: t.queue.quota.isSet()}, t.selfPostBlockers()) {
		return ErrClosed
	}
	t.notify()
	return nil
}

// A quota is Config.Backlog. Without one, a post needs a slot in the ring, as a
// call does, and takes no lock. With one, it needs only to be within the quota,
// which calls do not use up. All but limit is guarded by the queue's mutex.
//
// While that is free, if anybody is blocked then used is at least limit.
type quota struct {
	limit   atomic.Int64 // 0 for none
	used    int64        // entries in the queue that are marked as counted
	blocked backlog      // posts that are not queued yet, with their senders' calls
}

func (q *quota) isSet() bool { return q.limit.Load() != 0 }

func (q *quota) hasRoom() bool { return !q.isSet() || q.used < q.limit.Load() }

// tryPost queues f if that needs no lock.
func (q *queue) tryPost(f func()) bool {
	return !q.quota.isSet() && q.tryPush(entry{post: f}, overflow|shut)
}

// postIfRoom queues f, or returns why it cannot do so now.
func (q *queue) postIfRoom(f func()) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed():
		return ErrClosed
	case q.quota.isSet() && q.quota.hasRoom():
		q.append(entry{post: f, counted: true})
	case !q.tryPost(f):
		return ErrFull
	}
	return nil
}

// postOrWait queues f once there is room, and then finishes c. It fails if the
// queue is closed.
func (q *queue) postOrWait(f func(), c *call) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed():
		return false
	case q.quota.isSet():
		q.quota.blocked.push(entry{post: f, call: c})
		q.unblock()
	default:
		q.append(entry{post: f, call: c})
	}
	return true
}

// unblock queues the blocked posts for which there is room. The caller holds mu.
func (q *queue) unblock() {
	for q.quota.blocked.len() > 0 && q.quota.hasRoom() {
		if e := q.quota.blocked.pop(); e.call.claim() {
			q.append(entry{post: e.post, counted: true})
			q.release(e.call)
		}
	}
}

// setQuota is for the receiver. Posts that are queued already do not count.
func (q *queue) setQuota(limit int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.quota.limit.Store(int64(limit))
	q.unblock()
}

// refund follows the receiver's taking of a counted entry.
func (q *queue) refund() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.quota.used--
	q.unblock()
}

// blockedPosts returns the number of senders that wait for the quota.
func (q *queue) blockedPosts() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.quota.blocked.live()
}
