// Package unaware is thread-safe, and says no more than that.
package unaware

/*
void Py_Initialize(void) __attribute__((weak));
int PyRun_SimpleString(char *) __attribute__((weak));
*/
import "C"

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/cases/unaware/caps"
)

func init() {
	C.Py_Initialize() // want `init returns with no lock, although C.PyRun_SimpleString`
}

func Run(script *C.char) { C.PyRun_SimpleString(script) }

func Harden() error {
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // want `but Harden neither locks`
}

func Probe() error { return unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, 0, 0, 0) }

func Join(fd int) error { return unix.Setns(fd, 0) }

func Drop(set caps.Set) {
	set.Clear()
	set.Apply() // want `unix.Capset changes .* capabilities, but Drop neither`
}

func Command(name string) *exec.Cmd {
	cmd := exec.Command(name)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // want `is made by a package that locks no`
	return cmd
}

func Spawn(set caps.Set) {
	go func() {
		caps.Commit() // want `Commit relies on .* its doc comment asks`
	}()
	go func() { caps.Peek() }()
	go func() { caps.Unshare(unix.CLONE_NEWNET) }()          // want `Unshare changes .* namespaces`
	go func() { caps.SetOption(unix.PR_SET_NO_NEW_PRIVS) }() // want `security restrictions`
	go func() { caps.SetOption(unix.PR_SET_DUMPABLE) }()
}
