//go:build !unix

package boot

func wrapSpawn(func(func())) {}
