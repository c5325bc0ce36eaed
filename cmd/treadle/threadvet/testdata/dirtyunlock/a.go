package dirtyunlock

import (
	"log"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

func set(fd int) error { return unix.Setns(fd, unix.CLONE_NEWNET) }

func Never(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Unshare(unix.CLONE_NEWNS) // want `the thread is then unlocked \(line 15\)`
	work()
}

func OnlyOnFailure(fd int) error {
	runtime.LockOSThread()
	if err := set(fd); err != nil {
		runtime.UnlockOSThread()
		return err
	}
	return nil
}

func Ignored(target, host int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set(target)
	defer set(host) // want `if unix.Setns fails to put back the thread's namespaces`
}

func Logged(target, host int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set(target)
	defer func() { // want `fails to put back`
		if err := set(host); err != nil {
			log.Print(err)
		}
	}()
}

func Fatal(target, host int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set(target)
	defer func() {
		if err := set(host); err != nil {
			log.Fatal(err)
		}
	}()
}

func Flagged(target, host int) {
	clean := true
	runtime.LockOSThread()
	defer func() {
		if clean {
			runtime.UnlockOSThread()
		}
	}()
	set(target)
	defer func() { clean = set(host) == nil }()
}

func LocksAgain(target, host int) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set(target)
	defer func() {
		if set(host) != nil {
			runtime.LockOSThread()
		}
	}()
}

func EarlyReturn(target int, work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	host, _ := os.Open("/proc/thread-self/ns/net")
	if err := set(target); err != nil { // want `on some path the thread is unlocked before that is undone`
		return err
	}
	if err := work(); err != nil {
		return err
	}
	if err := set(int(host.Fd())); err != nil {
		panic(err)
	}
	return nil
}

func WrongOrder(target, host int) {
	runtime.LockOSThread()
	set(target)
	defer set(host) // want `only after the unlock`
	defer runtime.UnlockOSThread()
}

func Enter(target, host int) (leave func()) {
	runtime.LockOSThread()
	set(target)
	return func() {
		set(host) // want `fails to put back`
		runtime.UnlockOSThread()
	}
}

func Exec(fd int) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	set(fd)
	return unix.Exec("/bin/true", nil, nil)
}

func Affinity(set, old *unix.CPUSet) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.SchedSetaffinity(0, set)
	defer unix.SchedSetaffinity(0, old)
}

func CleansUpAtOnce(set, old *unix.CPUSet) {
	runtime.LockOSThread()
	defer func() {
		unix.SchedSetaffinity(0, old)
		runtime.UnlockOSThread()
	}()
	unix.SchedSetaffinity(0, set)
}

func CleansUpCarelessly(target, host int) {
	runtime.LockOSThread()
	defer func() {
		set(host) // want `fails to put back`
		runtime.UnlockOSThread()
	}()
	set(target)
}

func Panics(set, old *unix.CPUSet, work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.SchedGetaffinity(0, old)
	unix.SchedSetaffinity(0, set) // want `a panic or Goexit on line 150 runs the deferred unlock`
	work()
	unix.SchedSetaffinity(0, old)
}

func quit() { runtime.Goexit() }

func Exits(done bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setfsuid(1) // want `a panic or Goexit`
	if done {
		quit()
	}
	unix.Setfsuid(0)
}

func PanicLeavesItLocked(work func()) {
	runtime.LockOSThread()
	unix.Setfsuid(1)
	work()
	unix.Setfsuid(0)
	runtime.UnlockOSThread()
}

func CannotPanic() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setfsuid(1)
	if _, err := os.Stat("a"); err != nil {
		log.Fatal(err)
	}
	unix.Setfsuid(0)
}

// DefersTooLate locks the thread, which is no request that its callers do.
func DefersTooLate() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.Setfsuid(1) // want `on some path`
	if _, err := os.Stat("a"); err != nil {
		return
	}
	defer unix.Setfsuid(0)
}

func currentCaps() (*unix.CapUserData, error) {
	data := new(unix.CapUserData)
	return data, unix.Capget(nil, data)
}

func WritesBack() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caps, _ := currentCaps()
	unix.Capset(nil, caps)
}

func WritesBackAltered() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	caps, _ := currentCaps()
	caps.Effective = 0
	unix.Capset(nil, caps) // want `the thread is then`
}
