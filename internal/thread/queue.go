package thread

import (
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
)

// QueueLimit is the number of entries that a thread's ring holds. With fewer, a stream of
// posts would wait for room more often. With more, each thread would take over 32 KB.
const QueueLimit = 1024

// A queue carries entries from any goroutine to one thread, first in, first
// out. It is a lock-free ring, with a locked overflow list for what does not fit.
//
// A sender takes position p by advancing tail, fills slot p%QueueLimit, and
// publishes it by storing p+1 in its seq. The receiver reads the slot at head
// once that has happened. Neither reads the other's index in the common case,
// so the slot is the only cache line that they pass between them.
//
// Two flags share a word with the tail, so that no push can slip past them:
//
//	flag        set by                    effect on a sender
//	none                                  takes a position, if it is below head+QueueLimit
//	overflowed  a sender, holding mu      joins the overflow list, so nobody overtakes it
//	shut        close, holding mu         is turned away
//
// The receiver moves entries from the overflow list to the ring as room appears, and
// clears overflowed with the last. Positions have 62 bits and do not wrap.
type queue struct {
	// Written by senders.
	_     [rt.CacheLine]byte
	tail  atomic.Uint64 // position<<flagBits | flags
	limit atomic.Uint64 // head+QueueLimit, as some sender last saw it

	// Written by the receiver.
	_       [rt.CacheLine]byte
	head    atomic.Uint64
	skipped atomic.Uint64 // entries taken but not run, because they were refused

	_        [rt.CacheLine]byte
	slots    *[QueueLimit]slot // constant
	flags    atomic.Uint32     // a copy of tail's flags, for the receiver to poll; written under mu
	woke     atomic.Bool       // release has woken a sender; the receiver clears it when it spins
	mu       sync.Mutex        // guards the rest
	overflow entryList
	quota    quota
}

const (
	overflowed = 1 << iota
	shut
	flagBits = iota
)

// prefetchSlots is how many slots ahead of a stream of posts the receiver fetches.
// Nearer is too late to hide the miss, and further takes lines from the sender.
const prefetchSlots = 8

// Two slots fill a cache line exactly, on 64 bits.
type slot struct {
	seq atomic.Uint64
	entry
}

// tryPush adds e to the ring. It fails if the ring is
// full, or a flag in blockers is set.
func (q *queue) tryPush(e entry, blockers uint64) bool {
	for {
		tail := q.tail.Load()
		pos := tail >> flagBits
		if tail&blockers != 0 {
			return false
		}
		if pos >= q.limit.Load() {
			// A slow sender may store an old limit, which is only too cautious.
			limit := q.head.Load() + QueueLimit
			if pos >= limit {
				return false
			}
			q.limit.Store(limit)
		}
		if q.tail.CompareAndSwap(tail, tail+1<<flagBits) {
			s := &q.slots[pos%QueueLimit]
			e.spare = e.call != nil && e.call.spare
			s.entry = e
			s.seq.Store(pos + 1)
			return true
		}
	}
}

// push adds e, however full the ring is. It fails if the queue is closed.
func (q *queue) push(e entry) bool { return q.tryPush(e, overflowed|shut) || q.pushSlow(e, shut) }

// pushSlow adds e to the ring or else to the overflow list. It fails if a flag in
// blockers is set.
func (q *queue) pushSlow(e entry, blockers uint32) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.flags.Load()&blockers != 0 {
		return false
	}
	q.append(e)
	return true
}

// append adds e to the ring or else to the overflow list. The caller holds mu.
func (q *queue) append(e entry) {
	if e.counted {
		q.quota.used++
	}
	q.set(overflowed)
	q.overflow.push(e)
	q.admit()
}

// admit moves as much of the overflow list to the ring as fits. The caller holds mu.
func (q *queue) admit() {
	// A refused entry must take no position, since end has not counted it.
	for q.overflow.dropRefused(); q.overflow.len() > 0; q.overflow.dropRefused() {
		if q.tail.Load()>>flagBits >= q.head.Load()+QueueLimit {
			return
		}
		// The overflowed flag keeps other senders out, so these pushes succeed.
		switch e := q.overflow.pop(); {
		case e.post == nil || e.call == nil:
			q.tryPush(e, 0)
		case e.call.claim():
			q.tryPush(entry{post: e.post}, 0)
			q.release(e.call)
		}
	}
	q.clear(overflowed)
}

// release lets a sender go on whose post has been queued.
func (q *queue) release(c *call) {
	if c.finish() {
		q.woke.Store(true)
	}
}

func (q *queue) set(flag uint32) {
	q.tail.Or(uint64(flag))
	q.flags.Or(flag)
}

func (q *queue) clear(flag uint32) {
	q.flags.And(^flag)
	q.tail.And(^uint64(flag))
}

// close turns away later senders, and those still waiting for room.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.set(shut)
	for _, e := range q.overflow.all() {
		if e.call != nil {
			e.call.refuse(ErrClosed)
		}
	}
	for q.quota.blocked.len() > 0 {
		q.quota.blocked.pop().call.refuse(ErrClosed)
	}
}

func (q *queue) reopen() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.clear(shut)
}

func (q *queue) closed() bool { return q.flags.Load()&shut != 0 }

// position returns the number of entries that have entered the ring.
func (q *queue) position() uint64 { return q.tail.Load() >> flagBits }

// end returns a position beyond every entry that has been queued.
func (q *queue) end() uint64 {
	if tail := q.tail.Load(); tail&overflowed == 0 {
		return tail >> flagBits
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.tail.Load()>>flagBits + uint64(q.overflow.live())
}

// counts returns how many entries have begun to run, and how many wait.
func (q *queue) counts() (begun uint64, waiting int) {
	skipped := q.skipped.Load()
	head := q.head.Load()
	q.mu.Lock()
	defer q.mu.Unlock()
	return head - skipped, int(q.position()-head) + q.overflow.live() + q.quota.blocked.live()
}

// ready reports whether pop would succeed. For any but the receiver, the answer may be stale.
func (q *queue) ready() bool {
	head := q.head.Load()
	return q.slots[head%QueueLimit].seq.Load() == head+1
}

// The remaining methods are for the receiver alone.

// pop takes the entry at the head, if it has been published.
func (q *queue) pop() (e entry, ok bool) {
	head := q.head.Load()
	s := &q.slots[head%QueueLimit]
	if s.seq.Load() != head+1 {
		return e, false
	}
	if e = s.entry; e.post != nil {
		// Posts come in streams, and each new line of slots is a cache miss.
		rt.PrefetchForWrite(&q.slots[(head+prefetchSlots)%QueueLimit].seq)
		s.post = nil // A call holds its own function, and drops it.
	} else if e.spare {
		s.call = nil // Other calls stay for good, and the store costs a cache miss.
	}
	// Either this load sees overflowed, or the sender that sets it sees this
	// room in its own admit.
	q.head.Store(head + 1)
	if q.flags.Load()&overflowed != 0 {
		q.mu.Lock()
		q.admit()
		q.mu.Unlock()
	}
	if e.counted {
		q.returnQuota()
	}
	return e, true
}

// drained reports whether the queue is closed and has nothing more to give.
func (q *queue) drained() bool {
	return q.closed() && q.tail.Load() == q.head.Load()<<flagBits|shut
}
