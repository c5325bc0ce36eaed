package handle

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// batch is how many slots move between a cache and the shared lists at once.
	// A cache holds less than a batch on each of its three lists, which is all
	// that a P can keep from the others, even one that no longer exists.
	batch = 32

	// A table gets caches once it sees busyAdds in busyTime. Below that rate they
	// would save little, and would cost every small table memory for every P.
	busyAdds = 4096
	busyTime = 100 * time.Millisecond
)

// A cache holds one P's idle slots of one table. It belongs to the goroutine
// that is pinned to that P.
type cache struct {
	free  chain  // deleted here and usable again
	spent chain  // deleted here for the last time in their extent
	taken Handle // popped from a shared list, so never to be pushed back

	// order shows the race detector that pinned sections follow one another.
	order atomic.Uint32

	// The allocator aligns an object of this size to it.
	_ [rt.CacheLine - 7*ptrSize - 4]byte
}

// A chain is a private list of idle slots.
type chain struct {
	first, last Handle // last means nothing if n is 0
	n           int
}

// push adds the slot that h names, given its key.
func (c *chain) push(h Handle, key *word) {
	if c.n == 0 {
		c.last = h
	}
	key.store(c.first)
	c.first = h
	c.n++
}

// caches holds a table's caches, by P. It is empty until the table is busy.
type caches struct{ atomic.Pointer[[]*cache] }

func (cs *caches) all() []*cache {
	if all := cs.Load(); all != nil {
		return *all
	}
	return nil
}

// of returns the cache of the P to which the caller has just pinned itself, or
// nil if it has none. Either way, the caller must pass the result to unpin.
func (cs *caches) of(p int) *cache {
	all := cs.Load()
	if all == nil || uint(p) >= uint(len(*all)) {
		return nil
	}
	c := (*all)[p]
	if rt.Race {
		c.order.Add(1)
	}
	return c
}

func unpin(c *cache) {
	if rt.Race && c != nil {
		c.order.Add(1)
	}
	rt.Unpin()
}

// noteUncached counts an add that had no cache, because the table has been
// quiet or GOMAXPROCS has risen, and adds caches if such adds are frequent.
func (t *table[V]) noteUncached() {
	if !rt.CanPin {
		return
	}
	n := t.adds.load() + 1
	t.adds.store(n)
	if n%busyAdds == 0 {
		if now := rt.Nanotime(); now-t.since.Swap(now) < int64(busyTime) {
			t.addCaches(runtime.GOMAXPROCS(0))
		}
	}
}

func (t *table[V]) addCaches(procs int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := t.caches.all()
	for len(all) < procs {
		all = append(all, new(cache))
	}
	t.caches.Store(&all)
}
