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

const treadlePpoll = 271*goarch.IsAmd64 + 309*goarch.Is386 + 336*goarch.IsArm + 302*goarch.IsS390x +
	73*(goarch.IsArm64+goarch.IsLoong64+goarch.IsRiscv64) + 281*(goarch.IsPpc64+goarch.IsPpc64le) +
	4302*(goarch.IsMips+goarch.IsMipsle) + 5261*(goarch.IsMips64+goarch.IsMips64le)

// treadleThreadCPU returns the nanoseconds for which a thread has run, or -1. The clock's number is
// that of pthread_getcpuclockid.
func treadleThreadCPU(mp *m) int64 { return treadleClock(^int32(mp.procid)<<3 | 6) }

// treadleProcessCPU is the same for all threads.
func treadleProcessCPU() int64 { return treadleClock(2) }

// treadleCPUQuota returns how many CPUs the process's cgroup may use, or 0 if that is unlimited or unknown.
func treadleCPUQuota() (quota float64) {
	if cgroupOK {
		treadleExtraCall(func() {
			if cpus, ok, err := cgroup.ReadCPULimit(cgroupCPU); ok && err == nil {
				quota = cpus
			}
		})
	}
	return quota
}

func treadleClock(id int32) int64 {
	ns := int64(-1)
	treadleExtraCall(func() {
		var t struct{ sec, nsec int }
		if _, _, errno := linux.Syscall6(treadleClockGettime, uintptr(id), uintptr(unsafe.Pointer(&t)), 0, 0, 0, 0); errno == 0 {
			ns = int64(t.sec)*1e9 + int64(t.nsec)
		}
	})
	return ns
}

// treadleWaitExactly is called by netpoll, which would round a delay of under a millisecond up to one. Go
// is spared that while threads keep waking to be given Ps, so it must be while Ps are released instead.
// It reports whether the delay has passed. If not, there are events or a netpollBreak for netpoll to take.
func treadleWaitExactly(delay int64) (passed bool) {
	if !treadleReleasedLately(nanotime()) {
		return false
	}
	treadleExtraCall(func() {
		fd := struct {
			fd              int32
			events, revents int16
		}{fd: epfd, events: linux.EPOLLIN}
		t := struct{ sec, nsec int }{nsec: int(delay)}
		n, _, errno := linux.Syscall6(treadlePpoll, uintptr(unsafe.Pointer(&fd)), 1, uintptr(unsafe.Pointer(&t)), 0, 0, 0)
		passed = errno == 0 && n == 0
	})
	if passed {
		treadleExactWaits.Add(1)
	}
	return passed
}
