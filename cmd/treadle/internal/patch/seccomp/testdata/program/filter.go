package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

// install installs a filter, by prctl on this thread or by seccomp on all. It gives an answer to the
// calls that are named, and to any request for CPU time. The first two clocks are left, for a machine
// whose vDSO cannot tell the time.
func install(how, answer string, calls ...uint32) {
	const load, jumpEqual, jumpAbove, ret, noNewPrivs = 0x20, 0x15, 0x25, 0x06, 38
	answers := map[string]uint32{"forbid": 0x80000000, "fail": 0x50000 | uint32(syscall.EPERM), "allow": 0x7fff0000}
	rules := []syscall.SockFilter{{Code: load, K: 0}}
	for _, call := range calls {
		rules = append(rules, syscall.SockFilter{Code: jumpEqual, K: call, Jf: 1}, syscall.SockFilter{Code: ret, K: answers[answer]})
	}
	rules = append(rules, []syscall.SockFilter{
		{Code: jumpEqual, K: syscall.SYS_CLOCK_GETTIME, Jf: 3}, {Code: load, K: 16}, {Code: jumpAbove, K: 1, Jf: 1},
		{Code: ret, K: answers[answer]}, {Code: ret, K: answers["allow"]},
	}...)
	filter := &syscall.SockFprog{Len: uint16(len(rules)), Filter: &rules[0]}

	runtime.LockOSThread()
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivs, 1, 0, 0, 0, 0)
	if how == "prctl" {
		_, _, errno = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, 2, uintptr(unsafe.Pointer(filter)))
	} else {
		seccomp := map[string]uintptr{"amd64": 317, "arm64": 277}[runtime.GOARCH]
		_, _, errno = syscall.Syscall(seccomp, 1, 1, uintptr(unsafe.Pointer(filter)))
	}
	if errno != 0 {
		panic(errno)
	}
}
