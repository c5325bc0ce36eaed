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
		toolkit.Init()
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
	toolkit.Poll() // want `must run on the library's thread, but a new goroutine does not`
}

type View struct{}

func (View) Show()   { onMain <- func() { toolkit.Poll() } }
func (View) Hide()   { onMain <- func() { toolkit.Poll() } }
func (View) Move()   { onMain <- func() { toolkit.Poll() } }
func (v View) Size() { onMain <- func() { v.Draw() } }
func (View) Draw()   { toolkit.Poll() }
func (View) Lift()   { toolkit.Poll() } // want `Lift does not send the work there, as 4 others do`

func Run() {
	runtime.LockOSThread() // want `Run means to lock the main thread`
	toolkit.Init()
}
