package handle

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/treadle/treadle/internal/test/testutil"
)

// patterns each make n handles, of which at most peak are ever live.
var patterns = []struct {
	name string
	peak int
	run  func(t *Table[int], peak, n int)
}{
	{"one at a time", 1, func(t *Table[int], _, n int) {
		for range n {
			t.Delete(t.New(nil))
		}
	}},
	{"one beside many that stay", 4097, func(t *Table[int], peak, n int) {
		for i := range n {
			if h := t.New(nil); i >= peak-1 {
				t.Delete(h)
			}
		}
	}},
	{"fill and clear", 3000, func(t *Table[int], peak, n int) {
		for i := range n {
			if t.New(nil); i%peak == peak-1 {
				t.Clear()
			}
		}
	}},
	{"at random", 3000, func(t *Table[int], peak, n int) {
		hs, random := make([]Handle, peak), rand.New(rand.NewPCG(6, 7))
		for range n {
			h := &hs[random.IntN(peak)]
			t.Delete(*h)
			*h = t.New(nil)
		}
	}},
	{"producer and consumer", 1000, func(t *Table[int], peak, n int) {
		queue := make(chan Handle, peak-2)
		go func() {
			defer close(queue)
			for range n {
				queue <- t.New(nil)
			}
		}()
		for h := range queue {
			t.Delete(h)
		}
	}},
}

// valuesUsed returns how much of the handle space has been taken or skipped.
func valuesUsed() uint64 {
	space.mu.Lock()
	defer space.mu.Unlock()
	used := uint64(space.opened) * regionSize
	for _, r := range space.rest {
		used -= uint64(r.size)
	}
	return used >> oddBits
}

func TestMemoryAndSpaceFollowUse(t *testing.T) {
	n := scale(200_000)
	for _, p := range patterns {
		t.Run(p.name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, table *Table[int]) {
				before := valuesUsed()
				p.run(table, p.peak, n)
				cached := 3 * batch * len(table.t.caches.all())
				// A seventh for the spent, and then a block of up to a quarter.
				limit := (p.peak+cached)*8/7*5/4 + pageSlots
				if is64 == 0 {
					limit = 4*(p.peak+cached) + pageSlots
				}
				if got := int(table.t.dir.len()); got > limit {
					t.Errorf("%d slots for a peak of %d, want at most %d", got, p.peak, limit)
				}
				skip := float64(valuesUsed()-before) / float64(n)
				if skip > 64 {
					t.Errorf("%.1f values used for each handle, want at most 64", skip)
				}
				t.Logf("%d slots, %.1f values a handle", int(table.t.dir.len()), skip)
			})
		})
	}
}

// Each count of handles that stay is at the edge of a width.
func TestValuesLastOn32Bits(t *testing.T) {
	if is64 == 1 {
		t.Skip("values are plentiful")
	}
	const n, unfinished = 4 << 20, 2 << (maxExtentBits % 32)
	for _, stay := range []int{1000, 1025, 1800} {
		before := valuesUsed()
		patterns[1].run(new(Table[int]), stay, n)
		if used := valuesUsed() - before; used > 2*n+unfinished {
			t.Errorf("beside %d that stay, %d handles used up %d values", stay, n, used)
		}
	}
}

func heapBytes() int {
	var s runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&s)
	return int(s.HeapAlloc)
}

func TestBytesPerHandle(t *testing.T) {
	n := scale(1_000_000)
	var table Table[int]
	before := heapBytes()
	for range n {
		table.New(nil)
	}
	if got, limit := float64(heapBytes()-before)/float64(n), 2.25*float64(ptrSize); got > limit {
		t.Errorf("%.1f bytes a handle, want at most %.0f", got, limit)
	}
	runtime.KeepAlive(&table)
}

func TestTablesAreSmall(t *testing.T) {
	before := heapBytes()
	tables := make([]Table[int], scale(10_000))
	for i := range tables {
		for range 50 {
			tables[i].Delete(tables[i].New(nil))
		}
	}
	if got := (heapBytes() - before) / len(tables); got > 400 {
		t.Errorf("a table takes %d bytes, want at most 400", got)
	}
	runtime.KeepAlive(tables)
}

// The end of the space is also where 32-bit arithmetic would wrap.
func TestRefusesAtTheEndOfTheSpace(t *testing.T) {
	out, code := testutil.InChild(t, func() {
		const left = 1 << 12
		space.opened = regions - 2
		rest := &space.rest[pageBits+oddBits]
		rest.size = 0
		newExtent(pageBits, pageBits)
		rest.base, rest.size = rest.base+rest.size-(left-pageSlots)<<oddBits, (left-pageSlots)<<oddBits

		var table Table[int]
		v := new(int)
		kept := table.New(v)
		issued := map[Handle]bool{0: true, kept: true}
		got := testutil.Recovered(func() {
			for range left {
				h := table.New(nil)
				if issued[h] {
					t.Fatalf("%#x was issued twice", h)
				}
				issued[h] = true
				table.Delete(h)
			}
		})
		if got != exhausted || len(issued) < left/2 {
			t.Errorf("got %v after %d handles", got, len(issued))
		}
		if got := testutil.Recovered(func() { table.New(nil) }); got != exhausted {
			t.Errorf("the next New panicked with %v", got)
		}
		if got, _ := table.Delete(FromPointer(kept.Pointer())); got != v {
			t.Error("an earlier handle was lost")
		}
	})
	if code != 0 {
		t.Error(out)
	}
}

func TestRefusesTooWideATable(t *testing.T) {
	if got := testutil.Recovered(func() { newExtent(maxWidth+1, maxWidth+1) }); got != exhausted {
		t.Errorf("panicked with %v", got)
	}
}
