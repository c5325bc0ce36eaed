package ccall

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

// The results of a push. The header treadle.h names them for C.
const (
	PushOK     = 0 // the message will be delivered
	PushFull   = 1 // there is no room now
	PushTooBig = 2 // the message is longer than [Queue.MaxMessage]
	PushClosed = 3 // the queue has been closed
)

const (
	minQueue = 64      // bytes; with less, a message could hold little but its header
	maxQueue = 1 << 30 // bytes; the largest power of two that a 32-bit int holds
)

// A Queue carries messages from C threads to Go. A producer never enters Go,
// takes a lock or allocates, so it may be a real-time thread or a signal
// handler. Each producer's messages arrive in the order it pushed them, and a
// push synchronizes before the delivery of its message.
//
// The receiver is a goroutine like any other: in a busy program it waits its
// turn for a P. Make the queue large enough to cover that wait.
//
// A Queue may be used by many goroutines at once, and must be closed.
type Queue struct {
	context  unsafe.Pointer
	size     int
	notifier *sys.Notifier
	turn     chan struct{}  // holds a token while a Receive is in progress
	receiver atomic.Uintptr // its goroutine, where that is cheap to know
	closing  sync.Once

	mu       sync.Mutex
	ring     *ring
	sealed   bool       // nothing more will arrive
	reading  bool       // a Receive is using ring, so it cannot be replaced
	detached bool       // ring is now a copy in Go memory
	final    QueueStats // once sealed
}

// NewQueue returns a queue with a buffer of the given size, rounded up to a
// power of two and at most 1 GiB. A message takes its length, rounded up to a
// multiple of 8, and 8 bytes more.
func NewQueue(bytes int) (*Queue, error) {
	if !haveCgo {
		return nil, errNoCgo
	}
	if bytes < 1 || bytes > maxQueue {
		return nil, fmt.Errorf("ccall: a queue's size must be from 1 to %d bytes, not %d", maxQueue, bytes)
	}
	notifier, err := sys.NewNotifier()
	if err != nil {
		return nil, fmt.Errorf("ccall: making a queue: %w", err)
	}
	r, err := newRing(ceilPow2(bytes), notifier.Descriptor())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("ccall: making a queue of %d bytes: %w", bytes, err), notifier.Close())
	}
	q := &Queue{context: r.context, size: len(r.buf), notifier: notifier, turn: chanstat.Mute(make(chan struct{}, 1)), ring: r}
	openQueues.Store(q, true)
	return q, nil
}

// openQueues keeps a forgotten queue from the collector, which would close its
// descriptor. C would then write to whatever file got that number next.
var openQueues sync.Map

func ceilPow2(n int) int { return 1 << bits.Len(uint(max(n, minQueue)-1)) }

// Producer returns the C function
//
//	int push(void *context, const void *msg, size_t n)
//
// and the context to give it. It copies the message into q and returns [PushOK],
// or says why it did not. Neither value is a Go pointer, and both stay safe to
// use for the life of the process.
//
// A push makes one system call, which does not block, if the receiver is asleep.
func (q *Queue) Producer() (push, context unsafe.Pointer) { return pushFunc, q.context }

// MaxMessage returns the length of the longest message that q accepts: half its
// buffer, less 8 bytes.
func (q *Queue) MaxMessage() int { return q.size/2 - headerSize }

// Receive waits for a message, without holding a thread, and then calls f for
// each one that is ready. msg is aligned to 8 bytes and valid until f returns.
//
// An error means that f was not called: it is ctx's if that has ended, or
// [ErrClosed] once q is closed and every accepted message has been delivered.
// If f panics, the later messages stay in the queue.
//
// Concurrent calls take turns, so f must not call Receive on q. It may call Close.
func (q *Queue) Receive(ctx context.Context, f func(msg []byte)) error {
	g := rt.G()
	if g != 0 && q.receiver.Load() == g {
		panic("ccall: Receive called from the function given to Receive on the same Queue")
	}
	select {
	case q.turn <- struct{}{}:
		q.receiver.Store(g)
		defer func() { q.receiver.Store(0); <-q.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	r, sealed := q.beginReading()
	defer q.endReading()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.drain(f) {
			return nil
		}
		if sealed {
			return ErrClosed
		}
		if r.maySleep() {
			if err := q.sleep(ctx); err != nil {
				// Close seals the ring before it closes the notifier.
				if _, sealed = q.beginReading(); !sealed {
					return fmt.Errorf("ccall: waiting for a message: %w", err)
				}
			}
		}
	}
}

func (q *Queue) sleep(ctx context.Context) error {
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, q.notifier.Interrupt)()
	}
	return q.notifier.Wait()
}

func (q *Queue) beginReading() (r *ring, sealed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reading = true
	return q.ring, q.sealed
}

func (q *Queue) endReading() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reading = false
	q.release()
}

// release frees the C memory once neither producers nor a receiver can use it.
// The caller holds q.mu.
func (q *Queue) release() {
	if q.sealed && !q.reading && !q.detached {
		r := q.ring
		q.ring, q.detached = r.detach(), true
		r.free()
	}
}

// Close makes later pushes return [PushClosed] and releases q's buffer and
// descriptor. Messages that were accepted can still be received. Close is safe
// while C pushes, and may be called more than once.
func (q *Queue) Close() (err error) {
	q.closing.Do(func() {
		q.ring.seal() // only release replaces ring, and not before this
		q.mu.Lock()
		q.final, q.sealed = q.ring.stats(), true
		q.release()
		q.mu.Unlock()
		err = q.notifier.Close()
		openQueues.Delete(q)
	})
	return err
}

// QueueStats counts the pushes that a [Queue] refused while it was open.
type QueueStats struct {
	Full   uint64 // with PushFull
	TooBig uint64 // with PushTooBig
}

// Stats returns the counts so far.
func (q *Queue) Stats() QueueStats {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sealed {
		return q.final
	}
	return q.ring.stats()
}

func (r *ring) stats() QueueStats { return QueueStats{Full: r.full.Load(), TooBig: r.tooBig.Load()} }
