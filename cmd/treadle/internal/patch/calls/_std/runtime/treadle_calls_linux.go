package runtime

import (
	"internal/goarch"
	"internal/runtime/cgroup"
	"internal/runtime/syscall/linux"
	"unsafe"
)

// treadleClockGettime is the system call that nanotime falls back on.
const treadleClockGettime = 228*goarch.IsAmd64 + 265*goarch.Is386 + 263*goarch.IsArm + 260*goarch.IsS390x +
	113*(goarch.IsArm64+goarch.IsLoong64+goarch.IsRiscv64) + 246*(goarch.IsPpc64+goarch.IsPpc64le) +
	4263*(goarch.IsMips+goarch.IsMipsle) + 5222*(goarch.IsMips64+goarch.IsMips64le)

// treadleThreadCPU returns the nanoseconds for which a thread has run, or -1. The clock's number is
// that of pthread_getcpuclockid.
func treadleThreadCPU(mp *m) int64 { return treadleClock(^int32(mp.procid)<<3 | 6) }

// treadleProcessCPU is the same for all threads.
func treadleProcessCPU() int64 { return treadleClock(2) }

// treadleCPUQuota returns how many CPUs the process's cgroup may use, or 0 if that is unlimited or unknown.
func treadleCPUQuota() float64 {
	if !cgroupOK {
		return 0
	}
	if cpus, ok, err := cgroup.ReadCPULimit(cgroupCPU); ok && err == nil {
		return cpus
	}
	return 0
}

// treadleClock must not change threads. Its callers have no P, or are on the system stack, or locked.
func treadleClock(id int32) int64 {
	var t struct{ sec, nsec int }
	ns, reading := int64(-1), &getg().m.treadleReadsClock
	if reading.Store(true); !treadleClockForbidden.Load() {
		if _, _, errno := linux.Syscall6(treadleClockGettime, uintptr(id), uintptr(unsafe.Pointer(&t)), 0, 0, 0, 0); errno == 0 {
			ns = int64(t.sec)*1e9 + int64(t.nsec)
		}
	}
	reading.Store(false)
	return ns
}
