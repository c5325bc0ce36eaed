package handle

import (
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
)

// The slot protocol. A slot is live exactly when its key is a handle that
// names that same slot.
//
//	state   key                            value  owner
//	idle    0, or a link to another slot   nil    the list that it is on
//	filling as when idle                   any    the add that took it from the list
//	live    its handle                     set    nobody
//	dying   0                              any    the remove that swapped the key
//
// add stores the value and then the key. remove swaps the key for 0, which only
// one caller can do, and then clears the value. get reads the key, the value and
// the key again: no handle is issued twice, so if both keys match, the slot was
// live with that handle in between.
//
// Idle slots move between lists (lists.go), by way of the Ps' caches in a busy
// table (cache.go):
//
//	grow --> free --> add --> live --> remove --> spent
//	          ^        ^                 |          |
//	          +--------|-----------------+          | renew
//	               reusable <-----------------------+
//
// A slot that has used its share of the table's extent waits on spent. Renewing
// the extent at once would waste the shares of all the other slots.

// A table is the mechanism behind both Table and NewHandle.
type table[V any] struct {
	// These change only under mu, and are read without it.
	dir    directory[V]
	caches caches
	extent atomic.Uint64

	// A busy table changes these once a batch, so they are not worth padding.
	free     word // links are the slots' next handles
	spent    word // links are the slots' last handles
	reusable word // as spent, but all older than the extent; filled under mu
	nspent   atomic.Int64

	adds  word         // those that used no cache; racing counts may be lost
	since atomic.Int64 // when adds last reached a multiple of busyAdds

	mu sync.Mutex
}

// at returns the slot that h names. It must be one of this table's handles.
func (t *table[V]) at(h Handle) *slot[V] { return t.dir.slot(h.index()) }

// get has a twin, [Table.Get], which must be kept the same.
func (t *table[V]) get(h Handle) (none V, ok bool) {
	if i := h.index(); i < t.dir.len() && h != 0 {
		if s := t.dir.slot(i); s.key.load() == h {
			if v := s.load(); s.key.load() == h {
				return v, true
			}
		}
	}
	return none, false
}

func (t *table[V]) add(v V) Handle {
	c := t.caches.of(rt.Pin())
	if c == nil || c.free.n == 0 || tracker.on.Load() {
		return t.addSlow(c, v)
	}
	h := c.free.first
	s := t.at(h)
	c.free.first = s.key.load()
	c.free.n--
	s.publish(h, v)
	unpin(c)
	return h
}

// addSlow is entered pinned, and unpins.
func (t *table[V]) addSlow(c *cache, v V) Handle {
	h, s := t.take(c)
	unpin(c)
	if c == nil {
		t.noteUncached()
	}
	for s == nil {
		t.replenish()
		c = t.caches.of(rt.Pin())
		h, s = t.take(c)
		unpin(c)
	}
	if tracker.on.Load() {
		tracker.record(h) // Before it is live, or Clear could get there first.
	}
	s.publish(h, v)
	return h
}

func (t *table[V]) remove(h Handle) (none V, ok bool) {
	c := t.caches.of(rt.Pin()) // First, so that little must be saved across the call.
	mask := h.mask()
	i := uintptr(h&^mask) >> oddBits
	if i >= t.dir.len() || h == 0 {
		unpin(c)
		return none, false
	}
	s := t.dir.slot(i)
	if !s.key.compareAndSwap(h, 0) {
		unpin(c)
		return none, false
	}
	v := s.val
	s.store(none)

	next := extent(t.extent.Load()).after(h, mask)
	if c != nil && next != 0 && c.free.n < batch-1 {
		c.free.push(next, &s.key)
	} else {
		t.release(c, s, h, next)
	}
	unpin(c)
	if tracker.on.Load() {
		tracker.forget(h)
	}
	return v, true
}

// handles yields the handle of each slot that is live when it is reached.
func (t *table[V]) handles(yield func(Handle) bool) {
	for i := range t.dir.len() {
		if h := t.dir.slot(i).key.load(); h != 0 && h.index() == i && !yield(h) {
			return
		}
	}
}

func (t *table[V]) count() (n int) {
	for range t.handles {
		n++
	}
	return n
}
