package threadstate

import "golang.org/x/sys/unix"

func Example() {
	unix.Unshare(unix.CLONE_NEWNET) // want `the goroutine is not locked`
}
