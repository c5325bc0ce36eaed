package main

import (
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// The number of seccomp(2), where these tests run.
var seccomp = map[string]uintptr{"amd64": 317, "arm64": 277}[runtime.GOARCH]

// What a filter can answer.
var actions = map[string]uint32{"forbid": 0x80000000, "fail": 0x50000 | uint32(syscall.EPERM), "allow": 0x7fff0000}

// filterClock installs a filter that gives an answer to any request for CPU time. The first
// two clocks are left, for a machine whose vDSO cannot tell the time.
func filterClock(action string, install func(filter *syscall.SockFprog) syscall.Errno) {
	const load, jumpEqual, jumpAbove, ret, noNewPrivs = 0x20, 0x15, 0x25, 0x06, 38
	rules := []syscall.SockFilter{
		{Code: load, K: 0}, {Code: jumpEqual, K: syscall.SYS_CLOCK_GETTIME, Jf: 3},
		{Code: load, K: 16}, {Code: jumpAbove, K: 1, Jf: 1},
		{Code: ret, K: actions[action]}, {Code: ret, K: actions["allow"]},
	}
	runtime.LockOSThread()
	syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivs, 1, 0, 0, 0, 0)
	if errno := install(&syscall.SockFprog{Len: uint16(len(rules)), Filter: &rules[0]}); errno != 0 {
		panic("no filter: " + strconv.Itoa(int(errno)))
	}
}

func onThisThread(filter *syscall.SockFprog) syscall.Errno {
	_, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, 2, uintptr(unsafe.Pointer(filter)))
	return errno
}

func onAllThreads(filter *syscall.SockFprog) syscall.Errno {
	_, _, errno := syscall.Syscall(seccomp, 1, 1, uintptr(unsafe.Pointer(filter)))
	return errno
}

// sandboxed installs a filter while threads are reading their clocks, and goes on calling.
func sandboxed(install func(*syscall.SockFprog) syscall.Errno) {
	releases(sleep)
	for range 8 {
		go func() {
			for {
				sleep()
				short()
			}
		}()
	}
	time.Sleep(10 * time.Millisecond)
	filterClock("forbid", install)
	sleepLong()
	until("kept", func() bool { return all(8, 20, sleep, released) == 0 })
}

// sleepLong makes calls that sysmon is sure to come upon.
func sleepLong() {
	for range 4 {
		syscall.Nanosleep(&syscall.Timespec{Nsec: 50e6}, nil)
	}
}

// launch takes some steps, and then runs this program again.
func launch(steps []string) {
	for _, step := range steps {
		if step != "container" {
			filterClock(step, onThisThread)
		} else if syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "") != nil || syscall.Mount("proc", "/proc", "proc", 0, "") != nil {
			os.Exit(3)
		}
	}
	panic(syscall.Exec(os.Args[0], []string{os.Args[0], "launched"}, os.Environ()))
}
