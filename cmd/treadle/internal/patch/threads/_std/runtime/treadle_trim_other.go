//go:build !linux

package runtime

import "unsafe"

func treadleDropPages(unsafe.Pointer, uintptr) { throw("not implemented") }
