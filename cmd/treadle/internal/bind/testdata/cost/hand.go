// Package cost compares the wrappers of cost.bind with the same calls written by hand.
package cost

/*
#include <lmdb.h>
#include <stdint.h>
#include <stdlib.h>
#include "cost.h"

extern int handCallback(void *, int);
static inline int apply_handle(uintptr_t h) { return apply(handCallback, (void *)h); }
static inline void hook_handle(object *o, uintptr_t h) { object_set_data(o, (void *)h), object_set_hook(o, handCallback); }

// This is the fastest way by hand: no struct with a Go pointer, and no result through a pointer.
struct got { int code; MDB_val value; };
static inline struct got get(MDB_txn *txn, MDB_dbi dbi, char *key, size_t n) {
	struct got g = {0};
	g.code = mdb_get(txn, dbi, &(MDB_val){n, key}, &g.value);
	return g;
}
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

func handAdd(a, b int32) int32 { return int32(C.add(C.int(a), C.int(b))) }

func handSwap(p Point) Point {
	q := C.swap(C.point{C.double(p.X), C.double(p.Y)})
	return Point{float64(q.x), float64(q.y)}
}

func handDivide(a, b int32) (int32, int32) {
	var remainder C.int
	return int32(C.divide(C.int(a), C.int(b), &remainder)), int32(remainder)
}

func handLast(b []byte) int32 {
	return int32(C.last((*C.uchar)(unsafe.SliceData(b)), C.size_t(len(b))))
}

func handMeasure(s string) uint {
	text := C.CString(s)
	defer C.free(unsafe.Pointer(text))
	return uint(C.measure(text))
}

func handTextOf(n int32) string { return C.GoString(C.text_of(C.int(n))) }

func handTry(o *Object, code int32) error {
	if code := C.object_try(unsafe.Pointer(o), C.int(code)); code != 0 {
		return &CostError{"object_try", int(code), C.GoString(C.describe(code))}
	}
	return nil
}

//export handCallback
func handCallback(data unsafe.Pointer, x C.int) C.int {
	return C.int(cgo.Handle(data).Value().(func(int32) int32)(int32(x)))
}

func handApply(f func(int32) int32) int32 {
	h := cgo.NewHandle(f)
	defer h.Delete()
	return int32(C.apply_handle(C.uintptr_t(h)))
}

func handSetHook(o *Object, f func(int32) int32) (release func()) {
	h := cgo.NewHandle(f)
	C.hook_handle(unsafe.Pointer(o), C.uintptr_t(h))
	return h.Delete
}

func handFire(o *Object) int32 { return int32(C.object_fire(unsafe.Pointer(o))) }

func handView(txn *MDBTxn, dbi uint32, key []byte) ([]byte, error) {
	g := C.get((*C.MDB_txn)(txn), C.MDB_dbi(dbi), (*C.char)(unsafe.Pointer(unsafe.SliceData(key))), C.size_t(len(key)))
	if g.code != 0 {
		return nil, &CostError{"mdb_get", int(g.code), C.GoString(C.mdb_strerror(g.code))}
	}
	return unsafe.Slice((*byte)(g.value.mv_data), g.value.mv_size), nil
}

func handGet(txn *MDBTxn, dbi uint32, key []byte) ([]byte, error) {
	view, err := handView(txn, dbi, key)
	return C.GoBytes(unsafe.Pointer(unsafe.SliceData(view)), C.int(len(view))), err
}
