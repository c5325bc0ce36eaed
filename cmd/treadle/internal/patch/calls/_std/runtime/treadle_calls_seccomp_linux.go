// Seccomp filters, for the changes named sleep and crowd.
//
// They read CPU time with the system call clock_gettime, which Go makes only where the vDSO cannot
// tell the time. So a filter that lists the calls of one program may lack it, and may kill for it.
// A process cannot read its filters, or try a call safely. It can tell whose they are:
//
//	a container's    it is the only one, and process 1 has it too. It is meant for any program, and
//	                 those of Docker, containerd and Podman allow the call
//	any other        the changes start switched off
//	the program's    the reading stops before the filter is installed
//
// Safety. A reader sets its thread's flag and then looks at treadleClockForbidden. The installer
// sets that, and then waits for the flags. So one of them sees the other.

package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// treadleWhyNoClock says why CPU time should not be read, if there is a reason. It runs as the program
// starts, with the system calls by which the runtime has just read the size of a huge page.
func treadleWhyNoClock() string {
	switch filters := treadleCountFilters("/proc/thread-self/status\x00"); {
	case filters == "":
		return "/proc does not say whether a seccomp filter is in force"
	case filters != "0" && (filters != "1" || treadleCountFilters("/proc/1/status\x00") != "1"):
		return "a seccomp filter might forbid clock_gettime"
	case stringslite.Index(modinfo, "/libseccomp-golang\t") >= 0: // It installs filters from C, unseen.
		return "the program uses libseccomp"
	case treadleProcessCPU() < 0: // This also shows the call to a tool that derives a filter from a run.
		return "clock_gettime fails"
	}
	return ""
}

// treadleCountFilters returns the number of filters in a status file, or "" if it cannot be read.
func treadleCountFilters(path string) string {
	fd := open(unsafe.StringData(path), _O_RDONLY, 0)
	if fd < 0 {
		return ""
	}
	var buf [4096]byte
	n := max(read(fd, noescape(unsafe.Pointer(&buf)), int32(len(buf))), 0)
	closefd(fd)

	status := unsafe.String((*byte)(noescape(unsafe.Pointer(&buf))), n)
	if _, rest, ok := stringslite.Cut(status, "\nSeccomp_filters:\t"); ok {
		count, _, _ := stringslite.Cut(rest, "\n")
		return stringslite.Clone(count)
	}
	switch {
	case stringslite.Index(status, "\nSeccomp:\t2") >= 0: // Before Linux 5.9 there is no count.
		return "1"
	case stringslite.Index(status, "\nCpus_allowed:") >= 0: // which comes after it
		return "0"
	}
	return ""
}

// ForbidClock is called by package syscall before it installs a filter. That may be in the child of a
// fork, where the stack cannot grow and a flag that was set stays set. So the wait is a second at most.
//
//go:nosplit
func (Treadle) ForbidClock() {
	treadleClockForbidden.Store(true)
	waits := 0
	for mp := (*m)(atomic.Loadp(unsafe.Pointer(&allm))); mp != nil; mp = mp.alllink {
		for ; mp.treadleReadsClock.Load() && waits < 1000; waits++ {
			usleep(1000)
		}
	}
}
