package threadstate

import (
	"runtime"
	"syscall"
)

const setNsNr = 100_000

var sysUnshare = map[string]uintptr{"amd64": 272}[runtime.GOARCH]

func OwnNumbers() {
	go func() { syscall.RawSyscall(setNsNr, 0, 0, 0) }()    // want `SYS_SETNS changes`
	go func() { syscall.RawSyscall(sysUnshare, 0, 0, 0) }() // want `SYS_UNSHARE changes`
}
