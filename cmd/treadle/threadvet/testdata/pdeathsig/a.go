package pdeathsig

import (
	"os/exec"
	"runtime"
	"syscall"
)

func Run(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // want `started from a thread that is not locked`
	return cmd.Run()
}

func RunLocked(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmd.Run()
}

func NoSignal(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: 0}
	return cmd.Run()
}

func StartOnly(cmd *exec.Cmd) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL // want `outlives the lock`
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmd.Start()
}

func Supervised(cmd *exec.Cmd) {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if cmd.Start() == nil {
			cmd.Wait()
		}
	}()
}

// Command leaves the start to its caller.
func Command() *exec.Cmd {
	return &exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}}
}

func prepare() *exec.Cmd {
	return &exec.Cmd{SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}} // want `not locked`
}

func OneBranch(careful bool) error {
	cmd := prepare()
	if careful {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		return cmd.Run()
	}
	return cmd.Run()
}

func OnThreadThatEnds(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // want `not locked for as long as it runs`
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		started <- cmd.Start()
	}()
	return <-started
}
