//go:build !linux

package runtime

func treadleFindSeccompRisk() string { return "" }
