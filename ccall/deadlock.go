package ccall

// A callback on a worker may offload to other Workers, and then holds its own thread
// while it waits. This file refuses such a call if it could never start.
//
// A worker is stuck if its nested call is running on a worker that is stuck, or is
// queued for Workers that have all their threads and those are all stuck. Only a new
// nested call can complete such a cycle, so each is checked before it is submitted.
// While nested is locked, no worker that is on the list can get on with its own job.

import (
	"slices"
	"sync"
)

// A runningJob names the job that a worker is running, and its pool.
type runningJob struct {
	pool cPool
	job  uintptr
}

// A nestedCall is one that a worker waits for.
type nestedCall struct {
	from runningJob
	to   *Workers
	call call
}

var nested struct {
	sync.Mutex
	calls []*nestedCall
}

// beginNested submits a call to w from a worker of other Workers, unless it would be stuck.
// The caller calls end when it waits no longer.
func (w *Workers) beginNested(from runningJob, submit func() call) (end func(), err error) {
	nested.Lock()
	defer nested.Unlock()
	n := &nestedCall{from: from, to: w}
	nested.calls = append(nested.calls, n)
	if w.allStuck(map[*nestedCall]bool{n: true}) {
		n.remove()
		return nil, ErrDeadlock
	}
	n.call = submit()
	return func() {
		nested.Lock()
		defer nested.Unlock()
		n.remove()
	}, nil
}

func (n *nestedCall) remove() {
	nested.calls = slices.DeleteFunc(nested.calls, func(m *nestedCall) bool { return m == n })
}

// allStuck reports whether w has all its threads, and each is stuck if those seen are.
func (w *Workers) allStuck(seen map[*nestedCall]bool) bool {
	threads := 0
	for _, n := range nested.calls {
		if n.from.pool == w.pool {
			if threads++; !n.stuck(seen) {
				return false
			}
		}
	}
	return threads == w.max
}

func (n *nestedCall) stuck(seen map[*nestedCall]bool) bool {
	if seen[n] {
		return true
	}
	seen[n] = true
	switch pending, queued := n.to.progress(n.call); {
	case !pending:
		return false
	case queued:
		return n.to.allStuck(seen)
	}
	i := slices.IndexFunc(nested.calls, func(m *nestedCall) bool { return m.from == runningJob{n.to.pool, n.call.job} })
	return i >= 0 && nested.calls[i].stuck(seen)
}

// progress reports whether c's outcome is still to be delivered, and if so whether it has yet to start.
func (w *Workers) progress(c call) (pending, queued bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	pending = c.reply != nil && w.waiting[c.job] == c.reply
	return pending, pending && w.pool.isQueued(c.job)
}
