//go:build !(cgo && unix)

package ccall

func forwardSignals() {}
