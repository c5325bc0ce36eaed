package multithreaded

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/windows"
)

type objectVtbl struct{ Play uintptr }

func Serve(methods *objectVtbl, stop chan bool) {
	go func() {
		runtime.LockOSThread()
		windows.CoInitializeEx(0, windows.COINIT_MULTITHREADED)
		<-stop
	}()
	go func() { syscall.SyscallN(methods.Play) }()
}
