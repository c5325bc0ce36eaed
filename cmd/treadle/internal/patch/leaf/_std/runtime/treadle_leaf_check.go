// A short cut through cgo's pointer check, added to the runtime by "treadle build"
// as part of the change named leaf.
//
// The check walks the type of an argument field by field, which can cost more
// than a short call. Most arguments hold only pointers to C memory. That can be
// seen from the collector's bitmap of the type, and then the check would pass.
// Everything else gets the full check, so what breaks the rules still panics.
// That includes a type with a map or a channel, which is refused even if that is nil.

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/atomic"
	"internal/runtime/sys"
	"unsafe"
)

// treadlePointsOnlyToC reports whether cgoCheckPointer, given the same arguments,
// would find no Go pointer in the memory that it examines. It may say false anyway.
func treadlePointsOnlyToC(ptr, arg any) bool {
	if firstmoduledata.next != nil { // A plugin has variables of its own.
		return false
	}
	t, p := efaceOf(&ptr)._type, efaceOf(&ptr).data
	if t.IsDirectIface() {
		if !treadleMayBeGo(uintptr(p)) {
			return t.Kind() == abi.Pointer || t.Kind() == abi.UnsafePointer || treadleIsPlain(t)
		}
		// With a bool, the argument was &x, and only x is examined.
		if _, isAddress := arg.(bool); !isAddress || t.Kind() != abi.Pointer {
			return false
		}
		t = (*ptrtype)(unsafe.Pointer(t)).Elem
	}
	if t.PtrBytes == 0 {
		return true
	}
	if t.PtrBytes > 8*goarch.PtrSize || t.TFlag&abi.TFlagGCMaskOnDemand != 0 { // more than one byte of bitmap
		return false
	}
	for mask := *t.GCData; mask != 0; mask &= mask - 1 {
		if treadleMayBeGo(*(*uintptr)(add(p, uintptr(sys.TrailingZeros8(mask))*goarch.PtrSize))) {
			return false
		}
	}
	return treadleIsPlain(t)
}

// treadlePlainTypes remembers some types for which treadleIsPlain holds. No type is ever freed.
var treadlePlainTypes [256]atomic.Uintptr

// treadleIsPlain reports whether each word of t that the collector scans is of a pointer type.
func treadleIsPlain(t *_type) bool {
	return treadlePlainTypes[uint8(t.Hash)].Load() == uintptr(unsafe.Pointer(t)) || treadleLearnPlain(t)
}

func treadleLearnPlain(t *_type) bool {
	plain := !t.Pointers() || t.Kind() == abi.Pointer || t.Kind() == abi.UnsafePointer
	switch {
	case plain:
		return true
	case t.Kind() == abi.Array:
		plain = treadleLearnPlain(t.Elem())
	case t.Kind() == abi.Struct:
		plain = true
		for _, f := range t.StructType().Fields {
			plain = plain && treadleLearnPlain(f.Typ)
		}
	}
	// A place is filled once, so that CPUs do not pass it to and fro.
	if place := &treadlePlainTypes[uint8(t.Hash)]; plain && place.Load() == 0 {
		place.Store(uintptr(unsafe.Pointer(t)))
	}
	return plain
}

// treadleMayBeGo is true wherever cgoIsGoPointer is, in a program of one module.
func treadleMayBeGo(p uintptr) bool {
	m := &firstmoduledata
	return treadleInArena(p) || p-m.data < m.edata-m.data || p-m.bss < m.ebss-m.bss
}

// treadleInArena is true wherever spanOf finds a span, and is quicker.
func treadleInArena(p uintptr) bool {
	i := uint(arenaIndex(p))
	if arenaL1Bits != 0 {
		return spanOf(p) != nil
	}
	return i < 1<<arenaL2Bits && mheap_.arenas[0][i] != nil
}
