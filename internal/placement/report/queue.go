package report

import (
	"cmp"
	"fmt"
	"io"
	"sync"
)

// maxQueued is how many bytes may wait in a Queue: some ten minutes of a JSON
// report. More costs memory when nobody reads; less loses lines to a slow reader.
const maxQueued = 1 << 20

// A Queue writes to Out in the background, so that a full pipe cannot hold up the
// controller. It uses no channel, which the report would count.
type Queue struct {
	Out io.Writer
	Go  func(func()) // starts a goroutine

	mu      sync.Mutex
	queued  []byte
	last    *sync.WaitGroup // done when the latest text is out; nil while no goroutine is writing
	dropped int
	err     error // the first
}

// Write never waits and never fails. It drops all of p if the queue is full.
func (q *Queue) Write(p []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.queued) >= maxQueued {
		q.dropped++
		return len(p), nil
	}
	if len(q.queued) == 0 && len(p) > 0 {
		if q.last == nil {
			q.Go(q.drain)
		}
		q.last = new(sync.WaitGroup)
		q.last.Add(1)
	}
	q.queued = append(q.queued, p...)
	return len(p), nil
}

func (q *Queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.queued) > 0 {
		data, batch := q.queued, q.last
		q.queued = nil
		q.mu.Unlock()
		_, err := q.Out.Write(data)
		q.mu.Lock()
		q.err = cmp.Or(q.err, err)
		batch.Done()
	}
	q.last = nil
}

// Flush waits for what has been written so far, and its error tells of anything lost.
// The queue may never be empty: in a busy program, each write can wait long for a P.
func (q *Queue) Flush() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if last := q.last; last != nil {
		q.mu.Unlock()
		last.Wait()
		q.mu.Lock()
	}
	if q.err == nil && q.dropped > 0 {
		return fmt.Errorf("%d lines were dropped, because nothing was reading them", q.dropped)
	}
	return q.err
}
