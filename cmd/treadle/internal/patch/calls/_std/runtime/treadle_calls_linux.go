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
// It reports whether netpoll should return empty-handed, as it does after a time-out or a signal.
func treadleWaitExactly(delay int64) bool {
	if !treadleSleepChange.on || !treadleReleasedLately(nanotime()) || !treadleAwaitEvents(epfd, delay) {
		return false
	}
	treadleExactWaits.Add(1)
	return true
}

// treadleAwaitEvents reports whether it waited and got none. It consumes nothing, and ignores a negative fd.
func treadleAwaitEvents(fd int32, delay int64) (none bool) {
	treadleExtraCall(func() {
		poll := struct {
			fd              int32
			events, revents int16
		}{fd: fd, events: linux.EPOLLIN}
		t := struct{ sec, nsec int }{nsec: int(delay)}
		n, _, errno := linux.Syscall6(treadlePpoll, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(&t)), 0, 0, 0)
		none = errno == _EINTR || errno == 0 && n == 0
	})
	return none
}

// treadleTryExtraCalls is called as the program starts. A tool that derives a seccomp filter from a run then
// sees those calls, and a container that kills for one does so at once, and not later under load.
func treadleTryExtraCalls() {
	if treadleCanLearn() {
		treadleProcessCPU()
	}
	if treadleSleepChange.on {
		treadleAwaitEvents(-1, 0)
	}
}
