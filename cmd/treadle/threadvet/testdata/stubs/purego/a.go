// Package purego stands in for github.com/ebitengine/purego.
package purego

func Dlsym(lib uintptr, name string) (uintptr, error)   { return 0, nil }
func RegisterFunc(fn any, address uintptr)              {}
func RegisterLibFunc(fn any, lib uintptr, name string)  {}
func SyscallN(address uintptr, args ...uintptr) uintptr { return 0 }
