// The table behind cgo.Handle, added to runtime/cgo by "treadle build".
//
// Handles count up from 1 and are never reused, as in a stock program. They are
// issued from pages of consecutive numbers. Each P fills a page of its own, so
// Ps share nothing but the page counter, once a page.
//
// A page is found through a ring of the most recent ones. If it still has live
// handles when a newer page needs its place, it moves to a sync.Map, and leaves
// that with its last handle. So memory is the ring, plus at most one page for
// each live handle and for each P. Only entering and leaving the map take a lock.
//
// A slot passes through these states once, in this order:
//
//	state     index      bit in page.state  value
//	unissued  >= issued  1                  belongs to the P that fills the page
//	live      <  issued  1                  constant
//	deleted   any        0                  cleared by whoever cleared the bit
//
// add writes the value before it raises issued, and remove clears the bit before
// the value. get reads issued, the value and the bit, in that order, so if it
// finds the bit set it has read the whole value.
//
// A page enters the map before it leaves the ring, and is looked for in the ring
// first, so one that has a live handle is never missed. The page's last bit and
// its mark of being in the map change in the same word, so whichever of remove
// and keep comes second sees both, and takes the page out of the map.

package handle

import (
	"sync"
	"sync/atomic"
)

const (
	// pageSize is the number of handles in a page. Larger pages are made less
	// often, but a lone old handle holds on to more memory.
	pageSize = 16

	// ringSize is the number of recent pages. A handle that outlives that many
	// is slower to find, but a larger ring holds on to more dead pages.
	ringSize = 512

	allSlots = 1<<pageSize - 1 // in page.state, the slots that are not deleted
	inMap    = 1 << pageSize   // in page.state, set once the page is in table.old

	cacheLine = 128
)

type page struct {
	number uintptr // its first handle, divided by pageSize
	issued counter
	state  atomic.Uint32
	slots  [pageSize]slot
}

// A cursor holds the page that one P fills. Only a goroutine that is pinned to
// that P uses it.
type cursor struct {
	atomic.Pointer[page]
	_ [cacheLine - 8]byte
}

// A table maps handles to values. The zero table is empty and ready.
type table struct {
	cursors atomic.Pointer[[]*cursor] // by P; it only grows
	_       [cacheLine]byte
	ring    [ringSize]atomic.Pointer[page] // by page number, modulo ringSize
	_       [cacheLine]byte
	pages   atomic.Uint64 // how many have been made
	kept    atomic.Uint64 // how many have entered old, for the report
	skipped atomic.Uint64 // numbers that will never be issued, for the report
	old     sync.Map      // page number to *page
}

// add returns a new handle for v.
func (t *table) add(v any) uintptr {
	id := pin()
	if all := t.cursors.Load(); all != nil && id < len(*all) {
		if p := (*all)[id].Load(); p != nil && p.issued.load() < pageSize {
			h := p.issue(v)
			unpin()
			return h
		}
	}
	unpin()
	p := t.newPage()
	h := p.issue(v)
	t.adopt(p)
	return h
}

// issue fills the next slot of a page that the caller owns.
func (p *page) issue(v any) uintptr {
	i := p.issued.load()
	p.slots[i%pageSize].value = v
	p.issued.store(i + 1)
	return p.number*pageSize + uintptr(i)
}

// get returns the value of h, or false if h is not live.
func (t *table) get(h uintptr) (any, bool) {
	p, i := t.recent(h), uint32(h%pageSize)
	if p == nil {
		p = t.findOld(h)
	}
	if p != nil && i < p.issued.load() {
		if v := p.slots[i].load(); p.state.Load()&(1<<i) != 0 {
			return v, true
		}
	}
	return nil, false
}

// remove deletes h, and reports whether it was live.
func (t *table) remove(h uintptr) bool {
	p, i := t.recent(h), uint32(h%pageSize)
	if p == nil {
		p = t.findOld(h)
	}
	if p == nil || i >= p.issued.load() || !t.clearBits(p, 1<<i) {
		return false
	}
	p.slots[i].clear()
	return true
}

// recent returns the page of h if it is in the ring. It is apart from findOld so
// that it can be inlined.
func (t *table) recent(h uintptr) *page {
	if p := t.ring[h/pageSize%ringSize].Load(); p != nil && p.number == h/pageSize {
		return p
	}
	return nil
}

func (t *table) findOld(h uintptr) *page {
	found, _ := t.old.Load(h / pageSize)
	p, _ := found.(*page)
	return p
}

// clearBits marks slots as deleted, and reports whether any was not already.
func (t *table) clearBits(p *page, slots uint32) bool {
	was := p.state.And(^slots)
	if was&^slots == inMap {
		t.old.Delete(p.number)
	}
	return was&slots != 0
}

// newPage returns a page that is in the ring, and that the caller owns.
func (t *table) newPage() *page {
	number := t.pages.Add(1) - 1
	if number > uint64(^uintptr(0)/pageSize) {
		panic("runtime/cgo: ran out of handle space")
	}
	p := &page{number: uintptr(number)}
	p.state.Store(allSlots)
	if number == 0 { // Zero is never a handle.
		p.issued.store(1)
		t.clearBits(p, 1)
		t.skipped.Add(1)
	}
	for place := &t.ring[number%ringSize]; ; {
		older := place.Load()
		if older != nil && older.state.Load()&allSlots != 0 {
			t.keep(older)
		}
		if place.CompareAndSwap(older, p) {
			return p
		}
	}
}

// keep puts a page in the map until its last handle is deleted. Calls for the
// same page may overlap.
func (t *table) keep(p *page) {
	t.old.Store(p.number, p)
	t.kept.Add(1)
	if p.state.Or(inMap)&allSlots == 0 {
		t.old.Delete(p.number)
	}
}

// adopt gives the rest of the caller's page to its P. If the P has found another
// meanwhile, which takes a preemption, the rest is never issued.
func (t *table) adopt(p *page) {
	c := t.pinCursor()
	other := c.Load()
	if other == nil || other.issued.load() == pageSize {
		c.Store(p)
		unpin()
		return
	}
	unpin()
	issued := p.issued.load()
	t.clearBits(p, allSlots&^(1<<issued-1))
	t.skipped.Add(uint64(pageSize - issued))
}

// pinCursor pins the caller to its P, and returns that P's cursor.
func (t *table) pinCursor() *cursor {
	for {
		id := pin()
		all := t.cursors.Load()
		if all != nil && id < len(*all) {
			return (*all)[id]
		}
		unpin()
		var more []*cursor
		if all != nil {
			more = append(more, *all...)
		}
		for len(more) <= id {
			more = append(more, new(cursor))
		}
		t.cursors.CompareAndSwap(all, &more)
	}
}

// count returns how many handles have been made, if none is being made now.
func (t *table) count() uint64 {
	n := t.pages.Load()*pageSize - t.skipped.Load()
	if all := t.cursors.Load(); all != nil {
		for _, c := range *all {
			if p := c.Load(); p != nil {
				n -= uint64(pageSize - p.issued.load())
			}
		}
	}
	return n
}
