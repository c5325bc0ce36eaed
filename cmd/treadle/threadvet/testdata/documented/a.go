// Package documented changes threads, so call runtime.LockOSThread first.
package documented

import "golang.org/x/sys/unix"

func Isolate() {
	unix.Unshare(unix.CLONE_NEWNS)
	unix.Mount("", "/", "", unix.MS_PRIVATE, "")
}

func Visit(target, host int) {
	unix.Setns(target, 0) // want `no lock`
	defer unix.Setns(host, 0)
}
