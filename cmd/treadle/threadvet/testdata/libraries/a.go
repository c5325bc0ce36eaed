// Package libraries uses stand-ins for CPython, JNI and CUDA.
package libraries

/*
int PyGILState_Ensure(void);
void PyGILState_Release(int);
void PyRun_SimpleString(char *);
void Py_DecRef(void *);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *);
static void run(void) { int held = PyGILState_Ensure(); PyRun_SimpleString(""); PyGILState_Release(held); }

typedef const struct vm { void (*AttachCurrentThread)(void *); void (*DetachCurrentThread)(void *); } *JavaVM;
static void join(JavaVM *vm) { (*vm)->AttachCurrentThread(vm); }
static void part(JavaVM *vm) { (*vm)->DetachCurrentThread(vm); }

void cudaSetDevice(int);
void cudaMalloc(void);
*/
import "C"

import (
	"net"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

func Python(o *int) {
	held := C.PyGILState_Ensure() // want `hold on Python's GIL with no lock held until C.PyGILState_Release`
	defer C.PyGILState_Release(held)
}

func Collect(o *int) {
	runtime.SetFinalizer(o, func(*int) { C.Py_DecRef(nil) }) // want `but a finalizer runs on any thread`
	go func() { C.run() }()
}

func AllowThreads(wait func()) {
	state := C.PyEval_SaveThread() // want `Python thread state`
	wait()
	C.PyEval_RestoreThread(state)
}

func Java(vm *C.JavaVM) {
	C.join(vm) // want `C.AttachCurrentThread sets up the thread's attachment to the JVM`
	defer C.part(vm)
}

func Allocate() {
	C.cudaSetDevice(1) // want `GPU device with no lock held until C.cudaMalloc`
	C.cudaMalloc()
}

func Listen(fd int) (net.Listener, error) {
	unix.Setns(fd, unix.CLONE_NEWNET) // want `no lock held until net.Listen`
	return net.Listen("tcp", "127.0.0.1:0")
}

func ListenWithOwnMounts() {
	go func() {
		runtime.LockOSThread()
		unix.Unshare(unix.CLONE_NEWNS)
		go net.Listen("tcp", "127.0.0.1:0")
	}()
}

func Confine() {
	unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // want `no lock held until unix.Exec`
	unix.Exec("/bin/true", nil, nil)
}

func Measure(work func()) {
	var before, after unix.Rusage
	unix.Getrusage(unix.RUSAGE_THREAD, &before) // want `CPU time`
	work()
	unix.Getrusage(unix.RUSAGE_THREAD, &after)
}

func Nice(pid int) {
	go func() { unix.Setpriority(unix.PRIO_PROCESS, 0, 10) }() // want `scheduling priority`
	go func() { unix.Setpriority(unix.PRIO_PROCESS, pid, 10) }()
	go func() { unix.Setpriority(unix.PRIO_PGRP, 0, 10) }()
}

func Start(fd int) error {
	unix.Setns(fd, 0) // want `no lock held until exec.Cmd.Run`
	return exec.Command("true").Run()
}

func ConfineAll(filter uintptr) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, filter)
}

func OnDevice(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.cudaSetDevice(1) // want `GPU device, and the thread is then`
	work()
}

func OnDeviceAndBack(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.cudaSetDevice(1)
	defer C.cudaSetDevice(0)
	work()
}
