package wronggoroutine

import (
	"net"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"example.com/cases/toolkit"
)

func Window(w *toolkit.Window) {
	runtime.SetFinalizer(w, (*toolkit.Window).Destroy) // want `C.glfwDestroyWindow must run on the main thread, but a finalizer does not`
	time.AfterFunc(time.Second, toolkit.Wake)
	time.AfterFunc(time.Second, func() {
		toolkit.Clear() // want `C.glClear relies on the thread's OpenGL context, but a timer's function runs on any thread`
	})
	go func() {
		runtime.LockOSThread()
		toolkit.Poll() // want `must run on the main thread`
	}()
	go func() { // a render thread
		runtime.LockOSThread()
		w.MakeCurrent()
		toolkit.Clear()
	}()
	go func() {
		w.MakeCurrent() // want `sets up the thread's OpenGL context with no lock held until toolkit.Clear`
		toolkit.Clear()
	}()
}

func Confined() {
	go func() {
		runtime.LockOSThread()
		toolkit.Init() // want `C.glfwInit must run on the main thread`
		toolkit.Poll()
	}()
}

func Listen(target, host int) {
	runtime.LockOSThread()
	unix.Setns(target, unix.CLONE_NEWNET)
	go net.Listen("tcp", "127.0.0.1:0") // want `does not have the namespaces`
	unix.Setns(host, unix.CLONE_NEWNET)
	go net.Listen("tcp", "127.0.0.1:0")
}

var onMain = make(chan func())

func Animate() { go frame() }

func frame() {
	onMain <- func() { toolkit.Poll() }
	toolkit.Poll() // want `must run on the library's thread, but this runs in a new goroutine`
}

func Run() {
	runtime.LockOSThread() // want `Run means to lock the main thread`
	toolkit.Init()
}

// redraw must be called from the main thread.
func redraw() {}

// wait must not be called from the main thread.
func wait() {}

func tick() {
	wait()
	redraw() // want `redraw must run on the library's thread`
}

func Tick() { go func() { tick() }() }
