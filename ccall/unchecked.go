//go:build !(cgo && (race || asan || msan || treadle_checked))

package ccall

import (
	"syscall"
	"unsafe"
)

const checked, sanitized = false, false

func watchedCall(f Func, arg unsafe.Pointer) syscall.Errno { return cCallLeaf(f, arg) }

// symbol has no name to give: it takes a cgo call, which the report of a fault must not need.
func symbol(Func) string { return "" }
