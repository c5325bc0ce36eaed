// Package owned has a thread of its own for a debugging session.
package owned

import (
	"runtime"
	"syscall"

	"example.com/cases/owners"
)

func Trace(pid int, done chan bool) {
	go func() {
		runtime.LockOSThread()
		syscall.PtraceAttach(pid)
		<-done
	}()
}

func Resume(pid int) {
	syscall.PtraceCont(pid, 0) // want `sets up on its own thread`
}

func Script() {
	shell := owners.NewShell() // want `no lock held until owners.Shell.Run`
	shell.Run()
}

func Watch(pid int) {
	go func() {
		runtime.LockOSThread()
		syscall.PtraceCont(pid, 0) // want `this goroutine locks a thread of its own`
	}()
	go func() {
		runtime.LockOSThread()
		syscall.PtraceAttach(pid)
		syscall.PtraceCont(pid, 0)
	}()
}

type Starter interface{ Start() int }

func runOne(work chan func()) { (<-work)() }

func WatchOthers(s Starter, work chan func()) {
	go func() {
		runtime.LockOSThread()
		syscall.PtraceCont(s.Start(), 0)
	}()
	go func() {
		runtime.LockOSThread()
		runOne(work)
		syscall.PtraceCont(1, 0)
	}()
}
