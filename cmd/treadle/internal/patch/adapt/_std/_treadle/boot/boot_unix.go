//go:build unix

package boot

import "syscall"

func wrapSpawn(wrap func(func())) { syscall.TreadleUnconfined = wrap }
