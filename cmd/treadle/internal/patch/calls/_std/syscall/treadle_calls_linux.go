// Added to package syscall by "treadle build", for the change named sleep.

package syscall

// treadleKey stands for a system call as an address does for a C function. Reading and
// writing are told apart by descriptor, since one file may wait for a disk and a socket never does.
//
//go:nosplit
func treadleKey(trap, fd uintptr) uintptr {
	if trap != SYS_READ && trap != SYS_WRITE {
		fd = 0
	}
	return ^(trap<<16 | fd&0xffff)
}
