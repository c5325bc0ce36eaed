// Added to package syscall by "treadle build", so that the runtime knows when a filter is installed.

package syscall

import "internal/goarch"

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
