package apartment

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/windows"
)

type Object struct{ methods *objectVtbl }

type objectVtbl struct{ Play uintptr }

func (o *Object) play() { syscall.SyscallN(o.methods.Play) }

// Play may be called on the thread that Serve runs on.
func (o *Object) Play() { o.play() }

func Serve(o *Object) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	windows.CoInitializeEx(0, windows.COINIT_APARTMENTTHREADED)
	defer windows.CoUninitialize()
	go func() {
		o.play() // want `COM apartment, which Serve sets up`
	}()
}

func Notify(o *Object) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	windows.CoInitializeEx(0, windows.COINIT_APARTMENTTHREADED) // want `the thread is then unlocked`
	o.play()
}
