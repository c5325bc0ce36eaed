package handle

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// This file shares out the handle values, each at most once.
//
//	| region: 8 bits | serial number | slot index: as wide as the region says | 1 |
//
// The last bit is there only with 64 bits. No handle then survives a narrower type:
// a double rounds it to an even number, and a shorter integer cuts off its region.
// So such a mistake shows at the first look-up, and finds no other handle's value.
//
// A table of up to 2^w slots takes a run of values from a region of width w.
// An extent of n<<w values lets each slot be used n times. Nothing is given back,
// so a table needs no identity and no finalizer.
//
// A table skips the values that it cannot use. In the long run a handle uses up 1 or 2,
// or with 64 bits up to 16 beside many that stay. With a new table for each handle it is
// 16, and the worst case, in a table that is soon dropped, is about 64.
//
// A fixed split between table, generation and index would be simpler, but no
// split of 32 bits serves both many small tables and one large one, and even
// 64 bits would last a busy slot only minutes.

const (
	is64 = bits.UintSize / 64 // 1 or 0

	// Handles lie 1<<oddBits apart, and end in that many ones.
	oddBits = is64

	regions    = 256
	regionBits = 24 + 29*is64
	regionSize = 1 << regionBits
	maxWidth   = regionBits - oddBits

	// maxExtentBits bounds what a table that is dropped leaves unused.
	maxExtentBits = 20 + 20*is64

	// Where values are plentiful, a table that widens gets 16 uses of each slot
	// at once. With one, its next adds would each touch a slot that is not cached.
	headStartBits = 4 * is64
)

const exhausted = "handle: ran out of handle space"

var space struct {
	// serialMask has, for each region, the bits that are above the slot index. It
	// is set once, before the region is used. Until then it is zero, so a value
	// there has an index beyond any table. Region 0 is never used: its values
	// may name slots, but none except 0 is ever a key.
	serialMask [regions]uintptr // atomic

	mu     sync.Mutex
	opened int                                         // the last region in use
	rest   [regionBits + 1]struct{ base, size Handle } // by width: what its open region has left
}

// mask returns the bits of h above its slot index.
func (h Handle) mask() Handle {
	return Handle(atomic.LoadUintptr(&space.serialMask[uint8(h>>regionBits)]))
}

// index returns the number of the only slot in which h can be live.
func (h Handle) index() uintptr { return uintptr(h&^h.mask()) >> oddBits }

// An extent is a run of handle values that one table owns. It is one word, so
// that it can be read without a lock: base<<3 | log2(size). The two fit because
// base is a multiple of pageSlots and less than 2⁶¹.
type extent uint64

func (e extent) base() Handle  { return Handle(e >> 3 &^ 7) }
func (e extent) sizeBits() int { return int(e&63) - oddBits }
func (e extent) size() Handle  { return 1 << (e & 63) }

// width returns the number of index bits in the extent's handles.
func (e extent) width() int { return bits.TrailingZeros(uint(e.base().mask())) - oddBits }

// first returns the extent's first handle for the slot that h names.
func (e extent) first(h Handle) Handle { return e.base() + h&^h.mask() }

// after returns the handle to follow h in its slot, or 0 if the slot has spent
// its share of e. The extent must be the one that h came from, or a later one.
// The mask is h's, and so the negative of the step between a slot's handles.
func (e extent) after(h, mask Handle) Handle {
	base, size := e.base(), e.size()
	switch {
	case h-base < size+mask:
		return h - mask
	case h-base < size:
		return 0
	}
	return base + h&^mask
}

// newExtent takes 2^sizeBits handles with indexes of the given width, which must
// be at most sizeBits. It panics if there are none.
func newExtent(width, sizeBits int) extent {
	if sizeBits > maxWidth {
		panic(exhausted)
	}
	width, sizeBits = width+oddBits, sizeBits+oddBits
	space.mu.Lock()
	defer space.mu.Unlock()
	rest, size := &space.rest[width], Handle(1)<<sizeBits
	if rest.size < size {
		if space.opened == regions-1 {
			panic(exhausted)
		}
		space.opened++
		atomic.StoreUintptr(&space.serialMask[space.opened], ^uintptr(0)<<width)
		rest.base, rest.size = Handle(space.opened)<<regionBits, regionSize
	}
	base := rest.base
	rest.base += size
	rest.size -= size
	return extent(base)<<3 | extent(sizeBits)
}
