package runtime

import (
	"internal/stringslite"
	"unsafe"
)

// treadleFindSeccompRisk runs as the program starts, with the system calls by which the runtime
// has just read the size of a huge page.
func treadleFindSeccompRisk() string {
	switch filters := treadleCountFilters("/proc/thread-self/status\x00"); {
	case filters == "":
		return "/proc does not say whether a seccomp filter is in force"
	case filters != "0" && (filters != "1" || treadleCountFilters("/proc/1/status\x00") != "1"):
		return "a seccomp filter may forbid its system calls"
	case stringslite.Index(modinfo, "/libseccomp-golang\t") >= 0: // It installs filters from C, unseen.
		return "the program uses libseccomp"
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
	text := noescape(unsafe.Pointer(&buf))
	status := unsafe.String((*byte)(text), max(read(fd, text, int32(len(buf))), 0))
	closefd(fd)

	if _, rest, ok := stringslite.Cut(status, "\nSeccomp_filters:\t"); ok {
		count, _, _ := stringslite.Cut(rest, "\n")
		return stringslite.Clone(count)
	}
	switch {
	case stringslite.Index(status, "\nSeccomp:\t2") >= 0: // Before Linux 5.9 there is no count.
		return "1"
	case status != "" && len(status) < len(buf):
		return "0"
	}
	return ""
}
