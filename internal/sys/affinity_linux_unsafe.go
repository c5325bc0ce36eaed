//go:build linux

package sys

// Invariant: each pointer is converted in the argument list of the call that
// uses it, and comes with the size of what it points to.

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

// The kernel's mask is an array of C longs, in the machine's byte order.
const maskWord = int(unsafe.Sizeof(uintptr(0)))

// TaskID returns the id of the calling thread.
func TaskID() int { return syscall.Gettid() }

const taskDir = "/proc/self/task"

// Tasks lists the threads of the process. It may miss some while others exit.
//
// The calls are raw: they never block, and a caller that gave up its P in a
// busy program would wait a time slice to get one back.
func Tasks() ([]int, error) {
	name, cwd := []byte(taskDir+"\x00"), -100 // AT_FDCWD
	fd, _, errno := syscall.RawSyscall(syscall.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&name[0])), syscall.O_RDONLY|syscall.O_CLOEXEC)
	if errno != 0 {
		return nil, &os.PathError{Op: "open", Path: taskDir, Err: errno}
	}
	defer func() { _, _, _ = syscall.RawSyscall(syscall.SYS_CLOSE, fd, 0, 0) }()
	var names []string
	for buf := make([]byte, 4096); ; {
		n, _, errno := syscall.RawSyscall(syscall.SYS_GETDENTS64, fd, uintptr(unsafe.Pointer(&buf[0])), uintptr(len(buf)))
		if errno != 0 {
			return nil, &os.PathError{Op: "read", Path: taskDir, Err: errno}
		}
		if n == 0 {
			break
		}
		_, _, names = syscall.ParseDirent(buf[:n], -1, names)
	}
	ids := make([]int, 0, len(names))
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	// Another namespace's /proc gives numbers that mean other threads here.
	if !slices.Contains(ids, syscall.Getpid()) {
		return nil, errors.New(taskDir + " belongs to another PID namespace")
	}
	return ids, nil
}

// ProbeTasks lists the threads by asking of every possible id whether it is one
// of this process. That sends no signal, and takes about half a second.
func ProbeTasks() (ids []int, err error) {
	const maxID = 1 << 22 // PID_MAX_LIMIT
	for id, pid := 1, syscall.Getpid(); id < maxID; id++ {
		switch _, _, errno := syscall.RawSyscall(syscall.SYS_TGKILL, uintptr(pid), uintptr(id), 0); errno {
		case 0:
			ids = append(ids, id)
		case syscall.ESRCH:
		default:
			return nil, os.NewSyscallError("tgkill", errno)
		}
	}
	return ids, nil
}

// TaskMask returns the online CPUs that a thread may run on.
func TaskMask(id int) ([]byte, error) {
	// The kernel refuses a buffer that is too small for every possible CPU.
	for size := 128; ; size *= 2 {
		words := make([]uintptr, size/maskWord)
		n, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, uintptr(id), uintptr(size), uintptr(unsafe.Pointer(&words[0])))
		if errno == syscall.EINVAL && size < 8192 {
			continue
		}
		if errno != 0 {
			return nil, taskError("sched_getaffinity", errno)
		}
		mask := make([]byte, n)
		for i := range mask {
			mask[i] = byte(words[i/maskWord] >> (8 * (i % maskWord)))
		}
		return mask, nil
	}
}

// SetTaskMask binds a thread to those CPUs of mask that its cpuset allows.
func SetTaskMask(id int, mask []byte) error {
	words := make([]uintptr, len(mask)/maskWord+1)
	for i, b := range mask {
		words[i/maskWord] |= uintptr(b) << (8 * (i % maskWord))
	}
	// The call waits for the thread to move, but briefly. Keeping the P saves
	// the caller from queueing for one again after every thread of a sweep.
	_, _, errno := syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, uintptr(id), uintptr(len(words)*maskWord), uintptr(unsafe.Pointer(&words[0])))
	if errno != 0 {
		return taskError("sched_setaffinity", errno)
	}
	return nil
}

// SetProcessMask does nothing: Linux keeps masks only for threads.
func SetProcessMask([]byte) error { return nil }

// ManyGroups reports false: one mask can name every CPU.
func ManyGroups() bool { return false }

// ClaimCPU tells other processes that ask that this one means to use a CPU. It
// fails if one of them got there first, and succeeds if there is no way to tell.
//
// The claim is an advisory lock on the CPU's directory in sysfs. That needs no
// privilege, leaves no file, and ends with the process.
func ClaimCPU(cpu int) (release func(), ok bool) {
	fd, err := syscall.Open("/sys/devices/system/cpu/cpu"+strconv.Itoa(cpu), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return func() {}, true
	}
	if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		syscall.Close(fd)
		return nil, false
	}
	return func() { syscall.Close(fd) }, true
}

// ReadUsage returns what the process has used so far.
func ReadUsage() Usage {
	var r syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &r) // It fails only for bad arguments.
	var dir syscall.Stat_t
	_ = syscall.Stat(taskDir, &dir) // It has a link for each thread, and two more.
	return Usage{
		CPU: time.Duration(r.Utime.Nano() + r.Stime.Nano()), IOCalls: ioCalls(), Threads: max(int(dir.Nlink)-2, 0),
		Sleeps: uint64(r.Nvcsw), HasSleeps: r.Nvcsw > 0, // A Go process has slept by now, but some sandboxes do not count that.
	}
}

// ioCalls counts calls of the read and write families, but not of recv or send.
// Package os is avoided, since it would start the network poller.
func ioCalls() (total uint64) {
	fd, err := syscall.Open("/proc/self/io", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer syscall.Close(fd)
	var buf [256]byte
	size, _ := syscall.Read(fd, buf[:])
	for line := range strings.Lines(string(buf[:max(size, 0)])) {
		if name, value, _ := strings.Cut(line, ":"); name == "syscr" || name == "syscw" {
			n, _ := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
			total += n
		}
	}
	return total
}

func taskError(call string, errno syscall.Errno) error {
	if errno == syscall.ESRCH {
		return ErrTaskGone
	}
	return os.NewSyscallError(call, errno)
}
