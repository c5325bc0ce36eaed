package handle

import (
	"runtime"
	"testing"
	"unsafe"
)

// deep holds p in every frame while the stack grows and is scanned.
//
//go:noinline
func deep(p unsafe.Pointer, depth int) unsafe.Pointer {
	if depth == 0 {
		runtime.GC()
		return p
	}
	if deep(p, depth-1) != p {
		return nil
	}
	return p
}

var heldPointers []unsafe.Pointer

func TestPointerSurvivesTheRuntime(t *testing.T) {
	var table Table[int]
	defer func() { heldPointers = nil }()
	var hs []Handle
	for range 5000 {
		hs = append(hs, table.New(nil))
		heldPointers = append(heldPointers, hs[len(hs)-1].Pointer())
	}
	result := make(chan unsafe.Pointer)
	go func() { result <- deep(hs[0].Pointer(), 10_000) }()
	if got := FromPointer(<-result); got != hs[0] {
		t.Errorf("%#x came back as %#x", hs[0], got)
	}
	runtime.GC()
	for i, p := range heldPointers {
		// Under -race, checkptr looks at this conversion.
		if got := FromPointer(unsafe.Pointer((*byte)(p))); got != hs[i] {
			t.Fatalf("%#x came back as %#x", hs[i], got)
		}
	}
}

func TestPointerAcrossAWideLease(t *testing.T) {
	e := newExtent(pageBits, 22)
	for i := Handle(0); i < e.size(); i += 1 << 12 {
		for _, h := range []Handle{e.base() + i, e.base() + i + 1<<12 - 1} {
			if got := FromPointer(h.Pointer()); got != h {
				t.Fatalf("%#x came back as %#x", h, got)
			}
		}
	}
}

func TestPointerOfNonHandles(t *testing.T) {
	if Handle(0).Pointer() != nil {
		t.Error("the zero Handle's pointer is not nil")
	}
	local := 0
	heldPointers = []unsafe.Pointer{nil, unsafe.Pointer(new(int)), unsafe.Pointer(&heldPointers)}
	for _, p := range append([]unsafe.Pointer{unsafe.Pointer(&local)}, heldPointers...) {
		if h := FromPointer(p); h != 0 {
			t.Errorf("FromPointer(%#x) = %#x", uintptr(p), h)
		}
	}
	for _, h := range []Handle{1, 4095, ^Handle(0), ^Handle(0) >> 1, Handle(uintptr(heldPointers[1]))} {
		if p := deep(h.Pointer(), 1000); p != nil && FromPointer(p) != h {
			t.Errorf("%#x came back as %#x", h, FromPointer(p))
		}
	}
	heldPointers = nil
}
