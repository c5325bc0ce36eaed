// Added to package syscall by "treadle build", for the change named sleep.

package syscall

import "internal/goarch"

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

// treadleSeccomp is the number of that system call, which this package has for few architectures.
const treadleSeccomp = 317*goarch.IsAmd64 + 354*goarch.Is386 + 383*goarch.IsArm + 348*goarch.IsS390x +
	277*(goarch.IsArm64+goarch.IsLoong64+goarch.IsRiscv64) + 358*(goarch.IsPpc64+goarch.IsPpc64le) +
	4352*(goarch.IsMips+goarch.IsMipsle) + 5312*(goarch.IsMips64+goarch.IsMips64le)

//go:nosplit
//go:norace
func treadleInstallsFilter(trap, operation uintptr) bool {
	const setModeFilter = 1
	return trap == treadleSeccomp && operation == setModeFilter || trap == SYS_PRCTL && operation == PR_SET_SECCOMP
}
