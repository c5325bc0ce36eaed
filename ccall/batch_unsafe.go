package ccall

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Invariant: an arena fills with entries from its end downwards. The collector
// does not look inside, so an entry whose argument has pointers lives in a slab
// of its own type, and the arena holds a call of callIndirect that leads to it.
// Arenas and slabs never move, and are pinned during Run.

// A Batch is a list of C calls that are made in one crossing. The functions
// may block and may call back into Go, as with plain cgo.
//
// The zero value is an empty Batch. It keeps its memory across Reset, so one
// that is reused does not allocate. A Batch is for one goroutine at a time,
// and must not be copied after first use.
//
// Adding is cheapest in runs of one argument type that holds no pointers.
type Batch struct {
	_ noCopy
	arena
	flat typeKey // the last type found to have no pointers; nil during Run

	old     []arena // outgrown since Reset
	slabs   []*slab
	index   []*record // of the first calls; built when needed
	indexed int       // the bytes of arena that index covers
	spans   []span
	pins    pins
	running bool
}

// An arena's entries lie between offsets free and size.
type arena struct {
	base       unsafe.Pointer
	free, size int
}

// An entry is one call.
type entry[A any] struct {
	arg A
	record
}

// These have the layouts of the C types in private.h.
type (
	record struct {
		_     [0]atomic.Int64 // aligns entries to 8 bytes on every platform
		fn    uint64
		size  uint32 // of the entry
		errno int32
	}
	span struct{ low, high uintptr }
)

const recordSize = int(unsafe.Sizeof(record{}))

// entrySize returns the size of an entry whose argument has the given size.
func entrySize(arg uintptr) int { return (int(arg)+7)&^7 + recordSize }

// Add appends the call f(&arg) to b and returns the copy of arg that C will
// get. The caller may change the copy before [Batch.Run], and reads results
// from it afterwards. It does not move, and is valid until [Batch.Reset].
//
// Add panics if type A breaks the package's rule on Go pointers.
func Add[A any](b *Batch, f Func, arg A) *A {
	// A call would cost as much as all the rest, so Add is written to fit the
	// compiler's budget for inlining; TestInlining watches that. The slow path
	// is a parameter because calls of parameters are charged less.
	e := (*entry[A])(reserve[A](b, (*Batch).reserveSlow))
	e.arg, e.fn, e.size = arg, uint64(uintptr(f)), uint32(unsafe.Sizeof(*e))
	return &e.arg
}

// reserve returns room for an entry[A].
func reserve[A any](b *Batch, slow func(*Batch, typeKey) unsafe.Pointer) unsafe.Pointer {
	switch b.flat.(type) {
	case *A:
		if b.free -= int(unsafe.Sizeof(entry[A]{})); b.free >= 0 {
			return unsafe.Add(b.base, b.free)
		}
	}
	return slow(b, (*A)(nil))
}

func (b *Batch) reserveSlow(key typeKey) unsafe.Pointer {
	b.mustBeIdle()
	l := layoutOf(key)
	if l.err != nil {
		panic(l.err)
	}
	size := entrySize(l.size)
	if b.free < 0 {
		b.free += size // reserve took too much
	}
	if len(l.words) == 0 {
		b.flat = key
		return b.take(size)
	}
	const indirect = unsafe.Sizeof(entry[uintptr]{})
	e, p := (*entry[uintptr])(b.take(int(indirect))), b.slabOf(l).next()
	e.arg, e.fn, e.size = uintptr(p)+uintptr(size-recordSize), uint64(uintptr(callIndirect)), uint32(indirect)
	return p
}

func (b *Batch) take(size int) unsafe.Pointer {
	if b.free < size {
		b.grow(size)
	}
	b.free -= size
	return unsafe.Add(b.base, b.free)
}

// firstArena is a batch's least size, in bytes. With more, batches of a call or two
// would waste memory. With less, most would have to grow several times.
const firstArena = 1024

// grow at least doubles the arena, which soon gives one that holds a whole batch.
func (b *Batch) grow(size int) {
	if b.free < b.size {
		b.old = append(b.old, b.arena)
	}
	size = max(2*b.size, size, firstArena)
	b.arena = arena{base: unsafe.Pointer(&make([]atomic.Int64, size/8)[0]), free: size, size: size}
}

// Run makes the calls, in the order they were added and on one thread. They
// stay in the batch, so Run may be called again.
//
// If an argument breaks the package's rule on Go pointers, Run panics before
// it makes any call. It also panics on reaching a nil Func. Then, or if a
// callback panics, the remaining calls are not made. A callback must not add
// to, run or reset b.
func (b *Batch) Run() {
	b.mustBeIdle()
	if b.free == b.size {
		return
	}
	if !haveCgo {
		panic(errNoCgo)
	}
	flat, pinning := b.flat, len(b.slabs) > 0 || heapCanMove
	b.running, b.flat = true, nil
	defer func() {
		if b.running, b.flat = false, flat; pinning {
			b.pins.release()
		}
	}()
	if pinning {
		b.pin()
	}
	b.spans = b.spans[:0]
	for _, a := range b.old {
		b.spans = append(b.spans, a.span())
	}
	b.spans = append(b.spans, b.span())
	if !cRun(b.spans) {
		panic(errNilFunc)
	}
}

func (a *arena) span() span {
	return span{uintptr(a.base) + uintptr(a.free), uintptr(a.base) + uintptr(a.size)}
}

func (b *Batch) pin() {
	b.pins.hold(b.base)
	for _, a := range b.old {
		b.pins.hold(a.base)
	}
	for _, s := range b.slabs {
		s.pin(&b.pins)
	}
	if err := b.pins.check(); err != nil {
		panic(err)
	}
}

// Reset empties b. The pointers that [Add] returned become invalid.
func (b *Batch) Reset() {
	b.mustBeIdle()
	clear(b.index)
	b.free, b.old, b.index, b.indexed = b.size, nil, b.index[:0], 0
	for _, s := range b.slabs {
		s.reset()
	}
}

// Len returns the number of calls in b.
func (b *Batch) Len() int { return len(b.records()) }

// Errno returns the errno that call i, counting from 0, left in the last Run.
// It is cleared before each call, and means something only if the call was
// made and its own result says so.
func (b *Batch) Errno(i int) syscall.Errno { return syscall.Errno(b.records()[i].errno) }

// records brings the index up to date.
func (b *Batch) records() []*record {
	skip := b.indexed
	walk := func(a arena) {
		for skip < a.size-a.free {
			r := (*record)(unsafe.Add(a.base, a.size-skip-recordSize))
			b.index = append(b.index, r)
			b.indexed += int(r.size)
			skip += int(r.size)
		}
		skip -= a.size - a.free
	}
	for _, a := range b.old {
		walk(a)
	}
	walk(b.arena)
	return b.index
}

func (b *Batch) mustBeIdle() {
	if b.running {
		panic("ccall: Batch used while it is running")
	}
}

// noCopy makes go vet report copies of the struct that holds it.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}
