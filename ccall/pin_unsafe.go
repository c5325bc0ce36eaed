package ccall

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/treadle/treadle/internal/rt"
)

// Invariant: a layout lists the offset of every word of its type that the
// collector treats as a pointer, so pins.add reads only such words. A slice or
// string begins with its data pointer.

// A typeKey is (*A)(nil) for an argument type A. Unlike A itself it can be
// passed to a function that is not generic, at no cost.
type typeKey any

// A layout says where an argument type keeps its pointers. It is immutable.
type layout struct {
	key   typeKey
	size  uintptr
	words []word
	err   error // why the type is refused
}

type word struct {
	offset uintptr
	deep   bool // what it points to may hold pointers too
}

var (
	layouts sync.Map                    // typeKey to *layout
	recent  [256]atomic.Pointer[layout] // a direct-mapped cache of layouts
)

// typeID returns the word by which an interface value identifies its type.
// Comparing that is several times faster than comparing keys.
func typeID(key *typeKey) uintptr { return *(*uintptr)(unsafe.Pointer(key)) }

func layoutOf(key typeKey) *layout {
	id := typeID(&key)
	slot := &recent[uint32(id)*0x9e3779b1>>24]
	l := slot.Load()
	if l == nil || typeID(&l.key) != id {
		l = findLayout(key)
		slot.Store(l)
	}
	return l
}

func findLayout(key typeKey) *layout {
	l, ok := layouts.Load(key)
	if !ok {
		t := reflect.TypeOf(key).Elem()
		fresh := &layout{key: key, size: t.Size()}
		fresh.walk(t, 0, t.String())
		l, _ = layouts.LoadOrStore(key, fresh)
	}
	return l.(*layout)
}

// walk records the pointers of a t at the given offset, which path names.
func (l *layout) walk(t reflect.Type, offset uintptr, path string) {
	if !hasPointers(t) {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			l.walk(f.Type, offset+f.Offset, path+"."+f.Name)
		}
	case reflect.Array:
		path += "[i]"
		for i := range uintptr(t.Len()) {
			l.walk(t.Elem(), offset+i*t.Elem().Size(), path)
		}
	case reflect.Pointer, reflect.Slice:
		l.words = append(l.words, word{offset, hasPointers(t.Elem())})
	case reflect.String:
		l.words = append(l.words, word{offset, false})
	case reflect.UnsafePointer:
		l.words = append(l.words, word{offset, true})
	default:
		if l.err == nil {
			l.err = fmt.Errorf("%w: %s is of kind %s; pass a handle instead", ErrGoPointer, path, t.Kind())
		}
	}
}

// hasPointers reports whether a t can hold a pointer to Go memory.
func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if hasPointers(f.Type) {
				return true
			}
		}
		return false
	case reflect.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case reflect.Pointer:
		return !incomplete(t.Elem())
	case reflect.UnsafePointer, reflect.Slice, reflect.String, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return true
	}
	return false
}

// incomplete reports whether t stands for an incomplete C type, which only C
// can allocate. The collector ignores pointers to it.
func incomplete(t reflect.Type) bool {
	for t.Kind() == reflect.Struct && t.NumField() == 1 && t.Size() == 0 {
		if t = t.Field(0).Type; t.Name() == "NotInHeap" && t.PkgPath() == "internal/runtime/sys" {
			return true
		}
	}
	return false
}

// pins holds Go memory in place while C has it. The zero value holds nothing.
type pins struct {
	held   []unsafe.Pointer
	pinner runtime.Pinner
	deep   []unsafe.Pointer // pinned, but their targets await check
}

var (
	heapCanMove = rt.HeapCanMove()
	sparePins   = sync.Pool{New: func() any { return new(pins) }}
)

// hold keeps what ptr points to alive and in place, whatever happens to the
// pointer it was copied from. A Pinner costs as much as two cgo calls, so it
// is used only if the runtime says that a reference is not enough.
func (p *pins) hold(ptr unsafe.Pointer) {
	if heapCanMove {
		p.pinner.Pin(ptr)
	} else {
		p.held = append(p.held, ptr)
	}
}

// add pins what the argument at arg points to.
func (p *pins) add(l *layout, arg unsafe.Pointer) {
	for _, w := range l.words {
		switch ptr := *(*unsafe.Pointer)(unsafe.Add(arg, w.offset)); {
		case ptr == nil:
		case w.deep:
			p.pinner.Pin(ptr) // as cgo's check demands; it ignores C memory
			p.deep = append(p.deep, ptr)
		default:
			p.hold(ptr)
		}
	}
}

// check has cgo confirm that the memory pinned so far holds no unpinned Go
// pointers. Only the runtime can tell Go's memory from C's. So GODEBUG=cgocheck=0
// turns this off too.
func (p *pins) check() error {
	if len(p.deep) == 0 {
		return nil
	}
	return p.checkDeep()
}

func (p *pins) checkDeep() (err error) {
	defer func() {
		clear(p.deep)
		p.deep = p.deep[:0]
		if recover() != nil {
			err = fmt.Errorf("%w: one of its pointers leads to Go memory that holds further Go pointers; "+
				"pin those with runtime.Pinner, or give a void * field a type that says what C reads", ErrGoPointer)
		}
	}()
	cCheckPointers(p.deep)
	return nil
}

func (p *pins) release() {
	p.pinner.Unpin()
	clear(p.held)
	p.held = p.held[:0]
}

func getPins() *pins { return sparePins.Get().(*pins) }

func putPins(p *pins) {
	p.release()
	sparePins.Put(p)
}
