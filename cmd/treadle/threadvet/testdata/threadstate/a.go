package threadstate

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Enter is a thin binding.
func Enter(fd int) error { return unix.Setns(fd, 0) }

func EnterBoth(net, ipc int) {
	Enter(net) // want `but EnterBoth neither locks`
	Enter(ipc)
}

// EnterTwo moves the calling thread.
func EnterTwo(net, ipc int) {
	Enter(net)
	Enter(ipc)
}

func Visit(target, host int) {
	Enter(target) // want `changes the thread's namespaces with no lock held until Enter`
	defer Enter(host)
}

func Spawn(fd int, set *unix.CPUSet, wg *sync.WaitGroup) {
	go func() {
		Enter(fd) // want `not locked .*\(a new goroutine -> Enter -> unix.Setns\)`
	}()
	go func() {
		runtime.LockOSThread()
		Enter(fd)
	}()
	wg.Go(func() {
		unix.SchedSetaffinity(0, set) // want `CPU affinity`
	})
	go func() { unix.SchedSetaffinity(os.Getpid(), set) }() // want `CPU affinity of the first .* alone`
	go func() { syscall.Setuid(1) }()                       // acts on every thread
	go func() {
		syscall.RawSyscall(syscall.SYS_SETUID, 1, 0, 0) // want `SYS_SETUID changes the thread's credentials`
	}()
	go func() {
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // want `security restrictions`
	}()
	go func() { unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) }()
	go func() {
		os.WriteFile("/proc/thread-self/attr/exec", nil, 0) // want `SELinux labels`
	}()
	go func() { os.ReadFile("/proc/thread-self/attr/exec") }()
	go unix.Unshare(unix.CLONE_NEWNET) // want `unix.Unshare changes the thread's namespaces, but a new goroutine`
}

func Mask(set *unix.Sigset_t) {
	var old unix.Sigset_t
	unix.PthreadSigmask(unix.SIG_BLOCK, set, &old) // want `signal mask`
	unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
}

func Peek(pid int, into []byte) {
	syscall.PtraceAttach(pid) // want `debugging session .* ESRCH`
	defer syscall.PtraceDetach(pid)
	syscall.PtracePeekData(pid, 0, into)
}

func ownNamespace() string { return fmt.Sprintf("/proc/self/task/%d/ns/net", unix.Gettid()) }

func Open() (*os.File, error) {
	return os.Open(ownNamespace()) // want `os.Open uses a path made from unix.Gettid`
}

func OpenLocked() (*os.File, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return os.Open(ownNamespace())
}

func Status(tid int) ([]byte, error) {
	return os.ReadFile(filepath.Join("/proc/self/task", strconv.Itoa(tid), "status"))
}

func OwnStatus() ([]byte, error) {
	return Status(unix.Gettid()) // want `Status uses a path made from`
}

func Log() { log.Print(ownNamespace(), unix.Gettid()) }

var work = make(chan func())

// Queued cannot be followed, and so is trusted.
func Queued(target, host int) {
	work <- func() {
		Enter(target)
		defer Enter(host)
	}
}

func visitAny[T ~int](target, host T) {
	Enter(int(target)) // want `VisitAll -> visitAny -> Enter`
	defer Enter(int(host))
}

func VisitAll(all func(func(int) bool), host int) {
	for fd := range all {
		visitAny(fd, host)
	}
}

func Recursive(n int) {
	if n > 0 {
		Recursive(n - 1)
	}
}

func init() {
	Enter(1)
	defer Enter(2)
}

// A package with a thread of its own may call this there, through an interface.
type visitor struct{ target, host int }

func (v visitor) Visit() {
	Enter(v.target)
	defer Enter(v.host)
}

// Isolate leaves the thread changed, so its caller must have locked the thread.
func Isolate() (*os.File, error) {
	unix.Unshare(unix.CLONE_NEWNET)
	return os.Open(ownNamespace())
}

type driver interface{ Visit() }

var current interface{ Visit() }

func Drive(d driver) { d.Visit() }

func OpenAs(gid int, path string) (*os.File, error) {
	syscall.Setfsgid(gid) // want `credentials with no lock held until syscall.Setfsgid`
	f, err := os.Open(path)
	syscall.Setfsgid(0)
	return f, err
}

// EnterAll makes several changes, of which none undoes another.
func EnterAll(net, ipc int, uts string) {
	unix.Setns(net, unix.CLONE_NEWNET) // want `no lock held until os.Chdir`
	os.Chdir("/")
	unix.Setns(ipc, unix.CLONE_NEWIPC)
	unix.Unshare(unix.CLONE_FS)
	os.Chdir("/")
	unix.Unshare(unix.CLONE_NEWNS)
}

func EnterByName(net, ipc string) {
	a, _ := os.Open(net)
	Enter(int(a.Fd())) // want `no lock held until os.Open`
	a.Close()
	b, _ := os.Open(ipc)
	Enter(int(b.Fd()))
}

// Tests replace this.
var prctl = rawPrctl

func rawPrctl(option int) error { return unix.Prctl(option, 1, 0, 0, 0) }

func ThroughHelpers() {
	go func() { prctl(unix.PR_SET_KEEPCAPS) }() // want `unix.Prctl changes the thread's capabilities`
	go func() { prctl(unix.PR_SET_DUMPABLE) }()
}

// Worker calls functions of one shape with the lock held, and none of another.
func Worker() {
	runtime.LockOSThread()
	for f := range work {
		f()
		current.Visit()
	}
}

var commands = map[string]func([]string){"isolate": isolate}

func isolate([]string) {
	unix.Unshare(unix.CLONE_NEWNS) // want `not locked`
}

type Tracee int

func Trace(pid int) (*Tracee, error) {
	syscall.PtraceAttach(pid) // want `debugging session with no lock`
	if err := syscall.PtraceSetOptions(pid, 0); err != nil {
		syscall.PtraceDetach(pid)
		return nil, err
	}
	return new(Tracee(pid)), nil
}

func Inspect(pid int) {
	Trace(pid) // want `debugging session with no lock`
	defer syscall.PtraceDetach(pid)
}
