// Package gui claims the main thread for its importers.
package gui

import (
	"runtime"
	"syscall"
)

func init() { runtime.LockOSThread() }

func Peek(pid int) {
	syscall.PtraceAttach(pid)
	defer syscall.PtraceDetach(pid)
}

func AsUser(uid int) {
	syscall.Setfsuid(uid) // want `credentials with no lock`
	defer syscall.Setfsuid(0)
}
