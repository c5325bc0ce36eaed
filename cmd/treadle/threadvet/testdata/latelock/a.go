package latelock

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func Trace(pid int) {
	unix.PtraceAttach(pid) // want `before the lock on line 12`
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.PtraceDetach(pid)
}

// Run locks the main thread and runs the event loop.
func Run() {
	runtime.LockOSThread() // want `Run means to lock the main thread`
	loop()
}

// Serve locks a thread, whichever it is.
func Serve() {
	runtime.LockOSThread()
	loop()
}

func loop() {}

func Spawn(attr *syscall.ProcAttr) {
	attr.Sys.Ptrace = true
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	pid, _ := syscall.ForkExec("/bin/true", nil, attr)
	unix.PtraceDetach(pid)
}

func SpawnEarly(attr *syscall.ProcAttr) {
	attr.Sys.Ptrace = true
	pid, _ := syscall.ForkExec("/bin/true", nil, attr) // want `syscall.ForkExec sets up the thread's debugging session before the lock`
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.PtraceDetach(pid)
}

func Show() {
	// Windows can only be made on the first thread.
	runtime.LockOSThread() // want `Show means to lock the main thread`
	defer runtime.UnlockOSThread()
	loop()
}

func Hide() {
	// The caller is on the main thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	loop()
}

// Start should be called first in main, to lock the main thread.
func Start() {
	Serve() // want `Start means to lock the main thread`
}

func Hold(attr *syscall.ProcAttr) {
	attr.Sys.Ptrace = true
	pid, _ := syscall.ForkExec("/bin/true", nil, attr)
	syscall.Kill(pid, syscall.SIGKILL)
}
