//go:build go1.28

package runtime

// treadleGoStackBounds returns what replaces _cgo_getstackbound where runtime/cgo is written in Go, or nil.
func treadleGoStackBounds() func() (lo, hi uintptr) { return cgoGetStackBound }
