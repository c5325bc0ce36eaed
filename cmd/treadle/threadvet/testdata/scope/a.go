package scope

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func As(user int, f func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	syscall.Setreuid(-1, user) // want `changes the credentials of every thread`
	defer syscall.Setreuid(-1, 0)
	f()
}

func Become(user int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	syscall.Setgid(user)
	syscall.Setuid(user)
}

func Lower() {
	syscall.Setpriority(syscall.PRIO_PROCESS, os.Getpid(), 10) // want `scheduling priority of the first .* alone`
	syscall.Setpriority(syscall.PRIO_PGRP, os.Getpid(), 10)
}

// LowerFirst is meant for the first thread.
func LowerFirst() { syscall.Setpriority(syscall.PRIO_PROCESS, os.Getpid(), 10) }

func Confine(rules uintptr) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // want `security restrictions, and the thread is then unlocked`
	unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0)
}

func ConfineAll(rules uintptr) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 8, 0)
}

func ReadAs(user int, name string) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setfsuid(user)
	defer unix.Setfsuid(0)
	go os.ReadFile(name)               // want `os.ReadFile runs in a new goroutine, which does not have the credentials`
	go os.StartProcess(name, nil, nil) // want `the child does not get the credentials`
}

type Worker struct{ tid int }

func (w *Worker) Work() {
	w.tid = unix.Gettid() // want `the result of unix.Gettid is kept`
}

func (w *Worker) WorkLocked(stop chan bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w.tid = unix.Gettid()
	<-stop
}

func Drop(user int) {
	runtime.LockOSThread()
	syscall.Setresuid(user, user, 0) // want `credentials of every`
}

func (w *Worker) is(id func() int) bool { return w.tid == id() }

func (w *Worker) Ask(answer chan bool) { answer <- w.is(unix.Gettid) }

func Profile() {
	os.ReadFile(fmt.Sprintf("/proc/%d/attr/current", unix.Gettid())) // want `os.ReadFile uses a path made from unix.Gettid`
}
