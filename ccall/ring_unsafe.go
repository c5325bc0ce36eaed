package ccall

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/treadle/treadle/internal/rt"
)

// A ring is a queue's C memory: a control block and a circular buffer of
// records. The producers' half is queue.c, and steps_linux_test.go checks the whole.
//
// A record is an 8-byte header and a payload, padded to 8 bytes. Positions
// count bytes and never wrap. A record that would straddle the end is preceded
// by a padding record. Each byte of the buffer goes through these states:
//
//	state      position      header  owner
//	free       head and up   0       nobody; all zeros
//	reserved   below head    0       the producer whose swap moved head
//	committed  below head    set     the receiver
//	read       below next    0       the receiver, until it moves tail
//
// Waking: the receiver sets asleep and then looks at the next header; a
// producer sets its header and then looks at asleep. One sees the other.
//
// Closing: a producer adds to users and then looks at open; seal clears open
// and then waits for users to be 0. After that no producer touches anything
// but those two words, so the buffer and the notifier can go.
//
// Invariant: a control block is never freed, because C may push at any time
// after Close. It is reused with a different ticket: the context that producers
// hold is the block's address plus the number of its earlier uses. When that
// number would leave the block, the block is abandoned, which costs one byte
// for each queue ever made.
type ring struct {
	*control
	context unsafe.Pointer
	buf     []byte
	next    uint64 // the position of the first unread record; the receiver's
}

const (
	controlSize = 512
	headerSize  = 8

	// A header is the payload's length, shifted, and the record's kind.
	recordMessage = 1
	recordShift   = 2
)

// control has the layout of the C type in queue.h.
type control struct {
	open                      atomic.Uint64 // the valid context, or 0
	base, size, notifier      uint64        // written only while open is 0
	_                         [rt.CacheLine - 32]byte
	users, head, full, tooBig atomic.Uint64
	_                         [rt.CacheLine - 32]byte
	tail                      atomic.Uint64
	_                         [rt.CacheLine - 8]byte
	asleep                    atomic.Uint64
	_                         [rt.CacheLine - 8]byte
}

var _ [controlSize]byte = [unsafe.Sizeof(control{})]byte{}

var errNoMemory = errors.New("out of memory")

// contexts holds the unused tickets of control blocks that no queue has.
var contexts struct {
	sync.Mutex
	spare []unsafe.Pointer
}

func newContext() unsafe.Pointer {
	contexts.Lock()
	defer contexts.Unlock()
	if n := len(contexts.spare); n > 0 {
		context := contexts.spare[n-1]
		contexts.spare = contexts.spare[:n-1]
		return context
	}
	const blocks = 7 // and one more to align them
	p := cAlloc((blocks + 1) * controlSize)
	if p == nil {
		return nil
	}
	p = unsafe.Add(p, -uintptr(p)%controlSize)
	for i := 1; i < blocks; i++ {
		contexts.spare = append(contexts.spare, unsafe.Add(p, i*controlSize))
	}
	return p
}

// newRing opens a ring of size bytes, a power of two.
func newRing(size int, notifier uintptr) (*ring, error) {
	buf := cAlloc(size)
	if buf == nil {
		return nil, errNoMemory
	}
	context := newContext()
	if context == nil {
		cFree(buf)
		return nil, errNoMemory
	}
	c := (*control)(unsafe.Add(context, -int(uintptr(context)%controlSize)))
	c.base, c.size, c.notifier = uint64(uintptr(buf)), uint64(size), uint64(notifier)
	// Not users: a late push to the block's last queue may be counted there.
	for _, n := range []*atomic.Uint64{&c.head, &c.full, &c.tooBig, &c.tail, &c.asleep} {
		n.Store(0)
	}
	c.open.Store(uint64(uintptr(context)))
	return &ring{control: c, context: context, buf: unsafe.Slice((*byte)(buf), size)}, nil
}

// seal refuses further pushes and waits for those in progress.
func (r *ring) seal() {
	r.open.Store(0)
	for pause := time.Microsecond; r.users.Load() != 0; pause = min(2*pause, time.Millisecond) {
		time.Sleep(pause)
	}
}

// free releases a sealed ring.
func (r *ring) free() {
	cFree(unsafe.Pointer(&r.buf[0]))
	if next := unsafe.Add(r.context, 1); uintptr(next)%controlSize != 0 {
		contexts.Lock()
		defer contexts.Unlock()
		contexts.spare = append(contexts.spare, next)
	}
}

func (r *ring) offset() int { return int(r.next & uint64(len(r.buf)-1)) }

// header returns the next record's header, which is 0 until it is committed.
func (r *ring) header() uint64 {
	return (*atomic.Uint64)(unsafe.Pointer(&r.buf[r.offset()])).Load()
}

// drain passes the committed messages to f, and reports whether there were any.
// It stops where head was at the start, so producers cannot keep it going.
func (r *ring) drain(f func([]byte)) (delivered bool) {
	var record []byte
	consume := func() {
		clear(record)
		r.next += uint64(len(record))
		record = nil
	}
	defer func() {
		consume() // if f panicked
		r.tail.Store(r.next)
	}()
	// Producers read tail on every push, so it moves in large steps.
	step := uint64(len(r.buf) / 8)
	for end, freed := r.head.Load(), r.next; r.next < end; {
		h := r.header()
		if h == 0 {
			break
		}
		n := int(h >> recordShift)
		record = r.buf[r.offset():][:headerSize+(n+7)&^7]
		if h&recordMessage != 0 {
			if rt.Race {
				cNothing() // the detector does not follow atomics in C memory
			}
			delivered = true
			f(record[headerSize:][:n:n])
		}
		consume()
		if r.next-freed >= step {
			freed = r.next
			r.tail.Store(freed)
		}
	}
	return delivered
}

// maySleep asks producers to signal the notifier, unless a record is ready.
func (r *ring) maySleep() bool {
	r.asleep.Store(1)
	if r.header() != 0 {
		r.asleep.Store(0)
		return false
	}
	return true
}

// detach returns a copy, in Go memory, of the records left in a sealed ring.
// Only drain may be called on it.
func (r *ring) detach() *ring {
	left := int(r.head.Load() - r.next)
	words := make([]uint64, ceilPow2(left)/8)
	buf := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
	n := copy(buf[:left], r.buf[r.offset():])
	copy(buf[n:left], r.buf)
	rest := &ring{control: new(control), buf: buf}
	rest.head.Store(uint64(left))
	return rest
}
