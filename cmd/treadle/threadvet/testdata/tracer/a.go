package tracer

import (
	"runtime"
	"syscall"
)

func Follow(pid int) {
	runtime.LockOSThread()
	for syscall.PtraceSyscall(pid, 0) == nil {
	}
}
