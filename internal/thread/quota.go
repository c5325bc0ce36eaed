package thread

// This file admits posts to a queue, within Config.Backlog if that is set.

import "sync/atomic"

// A quota is Config.Backlog. Without one, a post needs a slot in the ring, as a
// call does, and takes no lock. With one, it needs only to be within the quota,
// which calls do not use up. The queue's mutex guards it, but for loads of limit.
//
// While the mutex is free, if anybody is blocked then used is at least limit.
type quota struct {
	limit   atomic.Int64 // 0 for none
	used    int64        // entries in the queue that are marked as counted
	blocked entryList    // posts that are not queued yet, with their senders' calls
}

func (q *quota) isSet() bool { return q.limit.Load() != 0 }

func (q *quota) hasRoom() bool { return !q.isSet() || q.used < q.limit.Load() }

// tryPost queues f if that needs no lock.
func (q *queue) tryPost(f func()) bool {
	return !q.quota.isSet() && q.tryPush(entry{post: f}, overflowed|shut)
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

// returnQuota comes when the receiver has taken a counted entry.
func (q *queue) returnQuota() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.quota.used--
	q.unblock()
}
