// Package gui locks in init, for its importers.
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

func Run(uid int) {
	syscall.Setfsuid(uid)
	syscall.Sync()
}

func Flush(uid int) {
	syscall.Setfsuid(uid) // want `credentials with no lock`
	syscall.Sync()
}
