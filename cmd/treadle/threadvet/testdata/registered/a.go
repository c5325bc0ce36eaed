package registered

import (
	"flag"
	"runtime"

	"golang.org/x/sys/unix"
)

var hooks []func()

func Hook(target, host int) {
	hooks = append(hooks, func() {
		unix.Setns(target, 0)
		defer unix.Setns(host, 0)
	})
}

func RunHooks() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for _, hook := range hooks {
		hook()
	}
}

func Usage(flags *flag.FlagSet, target, host int) {
	flags.Usage = func() {
		unix.Setns(target, 0) // want `no lock held until`
		defer unix.Setns(host, 0)
	}
}

func Hold(set, old *unix.CPUSet, a, b chan bool) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	unix.SchedGetaffinity(0, old)
	unix.SchedSetaffinity(0, set)
	select {
	case <-a:
	case <-b:
	}
	unix.SchedSetaffinity(0, old)
}
