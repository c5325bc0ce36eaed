package handle

import (
	"sync/atomic"
	"unsafe"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// A page has 16 slots. With more, a table of a few handles would waste memory.
	// With fewer, the directory of a large one would.
	pageBits  = 4
	pageSlots = 1 << pageBits
	pageSpan  = pageSlots << oddBits
)

// Pages are small so that a table can be, and are allocated in blocks.
type page[V any] [pageSlots]slot[V]

// A directory finds slots by index without a lock. It only grows, and a slot
// never moves.
//
// Invariant: first points to an array of at least len()/pageSlots pages. extend
// stores first before span, so that holds for a reader that loads span first.
type directory[V any] struct {
	span  uintptr        // atomic: the number of slots, shifted by oddBits
	first unsafe.Pointer // atomic: &pages[0]
	pages []*page[V]     // belongs to the writer
}

// len returns the number of slots.
func (d *directory[V]) len() uintptr { return atomic.LoadUintptr(&d.span) >> oddBits }

// slot returns slot i, which must be below an earlier result of len.
func (d *directory[V]) slot(i uintptr) *slot[V] {
	return &(*(**page[V])(unsafe.Add(atomic.LoadPointer(&d.first), i/pageSlots*ptrSize)))[i%pageSlots]
}

// extend appends block's pages. Calls must not overlap.
func (d *directory[V]) extend(block []page[V]) {
	for i := range block {
		d.pages = append(d.pages, &block[i])
	}
	atomic.StorePointer(&d.first, unsafe.Pointer(&d.pages[0]))
	atomic.StoreUintptr(&d.span, uintptr(len(d.pages))*pageSpan)
}

// A pointerSlot has the layout of a slot[*T], and costs the inliner less.
type pointerSlot struct {
	key uintptr
	val unsafe.Pointer
}

// A pointerPage is a page of those, to be indexed by a slot's number shifted by oddBits.
type pointerPage [pageSpan][2 >> oddBits]uintptr

// Get returns the value of h, or false if h is not a live handle of t.
func (t *Table[T]) Get(h Handle) (v *T, ok bool) {
	// This is table.get with its helpers written out and the index left shifted,
	// which just fits the compiler's budget for inlining.
	i := uintptr(h) &^ atomic.LoadUintptr(&space.serialMask[uint8(h>>regionBits)])
	if i < atomic.LoadUintptr(&t.t.dir.span) && h != 0 {
		s := (*pointerSlot)(unsafe.Pointer(&(*(**pointerPage)(unsafe.Add(atomic.LoadPointer(&t.t.dir.first), i/pageSpan*ptrSize)))[i&(pageSpan-1-oddBits)]))
		if atomic.LoadUintptr(&s.key) == uintptr(h) {
			if rt.Race {
				step()
			}
			if p := atomic.LoadPointer(&s.val); atomic.LoadUintptr(&s.key) == uintptr(h) {
				return (*T)(p), true
			}
		}
	}
	return
}
