package lent

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/cases/netns"
	"example.com/cases/stubs/safely"
	"example.com/cases/toolkit"
)

func lock(name string) (func(), error) {
	if _, err := os.Stat(name); err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	return func() { runtime.UnlockOSThread() }, nil
}

func stat(name string) error {
	unlock, err := lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	return nil
}

func keep(name string) error {
	// It stays locked only if it fails.
	runtime.LockOSThread()
	if _, err := os.Stat(name); err != nil {
		return err
	}
	runtime.UnlockOSThread()
	return nil
}

func Visit(target, host int) {
	stat("a")
	keep("b")
	unix.Setns(target, 0) // want `no lock held until`
	defer unix.Setns(host, 0)
}

func Trace(pid int, cmd *exec.Cmd) {
	if pid == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
		cmd.Start() // want `debugging session`
	} else {
		syscall.PtraceAttach(pid) // want `debugging session`
	}
	syscall.PtraceCont(pid, 0)
}

func Draw(w *toolkit.Window, progress func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w.MakeCurrent()
	go func() {
		runtime.LockOSThread()
		progress()
		toolkit.Clear() // want `does not set that up there`
	}()
}

func Later() {
	safely.Go(func() {
		toolkit.Poll() // want `but a new goroutine does not`
	})
}

func Spawn(ns netns.NS, cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // want `not locked for as long as it runs`
	ns.Do(func() error { return cmd.Start() })
}

func RunIn(ns netns.NS, cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	ns.Do(func() error { return cmd.Run() })
}
