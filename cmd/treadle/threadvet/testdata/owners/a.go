// Package owners has states that outlast a call.
package owners

/*
void Tcl_CreateInterp(void);
void Tcl_Eval(void);
void pthread_mutex_lock(void);
void pthread_mutex_unlock(void);
void gtk_init(void);
void xyz_configure(void);
*/
import "C"

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

type Shell struct{}

func NewShell() *Shell {
	C.Tcl_CreateInterp() // want `NewShell returns with no lock, although C.Tcl_Eval on line`
	return new(Shell)
}

func NewShellBriefly() *Shell {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.Tcl_CreateInterp() // want `NewShellBriefly returns with no lock`
	return new(Shell)
}

func NewLockedShell() *Shell {
	runtime.LockOSThread()
	C.Tcl_CreateInterp()
	return new(Shell)
}

func (*Shell) Run() { C.Tcl_Eval() }

// Mutex only binds.
type Mutex struct{}

func (Mutex) Lock()   { C.pthread_mutex_lock() }
func (Mutex) Unlock() { C.pthread_mutex_unlock() }

func Enter(target, host int) (leave func()) {
	unix.Setns(target, 0) // want `Enter returns with no lock, although unix.Setns on line`
	return func() { unix.Setns(host, 0) }
}

func EnterLocked(target, host int) (leave func()) {
	runtime.LockOSThread()
	unix.Setns(target, 0)
	return func() {
		if unix.Setns(host, 0) == nil {
			unix.Sync()
			runtime.UnlockOSThread()
		}
	}
}

func Init() {
	C.gtk_init()
	C.xyz_configure()
}

func Start() {
	C.gtk_init() // want `no lock held until C.xyz_configure`
	C.xyz_configure()
}

// Pin keeps the calling thread on some CPUs.
func Pin(set *unix.CPUSet) error {
	if err := unix.SchedSetaffinity(0, set); err != nil {
		unix.Sync()
		return err
	}
	fmt.Println("pinned")
	return nil
}

func Signal() {
	unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGUSR1) // want `unix.Tgkill uses the result of unix.Gettid`
}

func Critical() {
	runtime.LockOSThread() // want `Critical never .* although it ends what it`
	C.pthread_mutex_lock()
	defer C.pthread_mutex_unlock()
}

func CriticalInWrongOrder() {
	runtime.LockOSThread()
	C.pthread_mutex_lock()
	defer C.pthread_mutex_unlock() // want `only after the unlock`
	defer runtime.UnlockOSThread()
}

func setns(number, fd uintptr) { unix.RawSyscall(number, fd, 0, 0) }

func Visit(number uintptr, work func()) {
	setns(number, 3) // want `SYS_SETNS changes`
	work()
}

type system struct{ enter func(fd, kind int) error }

var real = system{enter: unix.Setns}

func VisitThroughField(target, host int) {
	real.enter(target, 0) // want `unix.Setns changes`
	defer real.enter(host, 0)
}

func Sandbox() (leave func()) {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNET) // want `nothing undoes that before the .* on line`
	return func() { runtime.UnlockOSThread() }
}
