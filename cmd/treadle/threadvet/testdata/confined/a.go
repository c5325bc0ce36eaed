package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

func init() { runtime.LockOSThread() }

type server struct{}

func (server) Visit(target, host int) {
	unix.Setns(target, 0) // want `no lock held until`
	defer unix.Setns(host, 0)
}

func main() {
	unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, 3, 0, 0) // want `restricts one thread`
}
