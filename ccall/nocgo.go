//go:build !cgo

package ccall

import (
	"syscall"
	"time"
	"unsafe"
)

// The twin of cgo_unsafe.go. Exported functions test haveCgo first, so these
// only let the package compile.

const haveCgo = false

var (
	callWithErrno, pushFunc unsafe.Pointer
	callIndirect            Func
)

type cPool struct{}

func cCallLeaf(Func, unsafe.Pointer) syscall.Errno      { panic(errNoCgo) }
func cCall(Func, unsafe.Pointer) syscall.Errno          { panic(errNoCgo) }
func cRun([]span) bool                                  { panic(errNoCgo) }
func cCheckPointers([]unsafe.Pointer)                   { panic(errNoCgo) }
func cNothing()                                         { panic(errNoCgo) }
func cDefaultStack() int                                { panic(errNoCgo) }
func cTrim()                                            { panic(errNoCgo) }
func cAlloc(int) unsafe.Pointer                         { panic(errNoCgo) }
func cFree(unsafe.Pointer)                              { panic(errNoCgo) }
func cOpenPool(WorkersConfig, uintptr) (cPool, error)   { panic(errNoCgo) }
func (cPool) submit(Func, unsafe.Pointer, bool) outcome { panic(errNoCgo) }
func (cPool) watch(time.Duration) outcome               { panic(errNoCgo) }
func (cPool) cancel(uintptr) bool                       { panic(errNoCgo) }
func (cPool) collect([]outcome) int                     { panic(errNoCgo) }
func (cPool) stats() WorkersStats                       { panic(errNoCgo) }
func (cPool) isQueued(uintptr) bool                     { panic(errNoCgo) }
func cOwnJob() runningJob                               { panic(errNoCgo) }
func (cPool) close()                                    { panic(errNoCgo) }
func (cPool) free()                                     { panic(errNoCgo) }
