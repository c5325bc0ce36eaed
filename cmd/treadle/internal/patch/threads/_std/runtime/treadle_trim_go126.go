//go:build !go1.28

package runtime

func treadleGoStackBounds() func() (lo, hi uintptr) { return nil }
