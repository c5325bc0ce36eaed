package handle

import (
	"sync/atomic"
	"unsafe"
)

// pin keeps the goroutine on its P, whose number it returns, until unpin.
//
//go:linkname pin runtime.procPin
func pin() int

//go:linkname unpin runtime.procUnpin
func unpin()

// A slot holds one value.
//
// Invariant: an interface is a type word and a data word. clear changes only the
// second, so a load that races with it gives the value or one with nil data,
// which is safe to hold but not to use.
type slot struct{ value any }

type words struct{ typ, data unsafe.Pointer }

func (s *slot) load() any {
	w := (*words)(unsafe.Pointer(s))
	return *(*any)(unsafe.Pointer(&words{w.typ, atomic.LoadPointer(&w.data)}))
}

func (s *slot) clear() {
	if data := &(*words)(unsafe.Pointer(s)).data; orderedStores {
		*data = nil
	} else {
		atomic.StorePointer(data, nil)
	}
}

// A counter is an atomic number whose store is only a release: it is seen after
// the writer's earlier stores.
type counter struct{ n uint32 }

func (c *counter) load() uint32 { return atomic.LoadUint32(&c.n) }

func (c *counter) store(n uint32) {
	if orderedStores {
		c.n = n
	} else {
		atomic.StoreUint32(&c.n, n)
	}
}
