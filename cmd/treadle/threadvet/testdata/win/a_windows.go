package win

import (
	"runtime"
	"syscall"

	"golang.org/x/sys/windows"

	"example.com/cases/win/internal/widgets"
)

var (
	user32         = syscall.NewLazyDLL("user32.dll")
	openClipboard  = user32.NewProc("OpenClipboard")
	closeClipboard = user32.NewProc("CloseClipboard")
	createWindow   = user32.NewProc("CreateWindowExW")
	destroyWindow  = user32.NewProc("DestroyWindow")
	getMessage     = user32.NewProc("GetMessageW")
	beep           = user32.NewProc("MessageBeep")

	ole struct{ start, stop, create *syscall.Proc }
)

func init() {
	dll := syscall.MustLoadDLL("ole32.dll")
	ole.start = dll.MustFindProc("CoInitializeEx")
	ole.stop = dll.MustFindProc("CoUninitialize")
	ole.create, _ = dll.FindProc("CoCreateInstance")
}

func Paste() {
	openClipboard.Call(0) // want `OpenClipboard sets up the thread's hold on the clipboard with no lock held until CloseClipboard`
	defer closeClipboard.Call()
}

func PasteLocked() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	syscall.SyscallN(openClipboard.Addr(), 0)
	defer syscall.SyscallN(closeClipboard.Addr())
}

func Beep() error {
	beep.Call(0)
	return syscall.GetLastError() // want `use the error that Proc.Call or SyscallN returns`
}

func Loop() {
	runtime.LockOSThread()
	createWindow.Call()
	getMessage.Call()
}

func Release(window uintptr) {
	destroyWindow.Call(window) // want `which Loop sets up on its own thread`
}

func Pump() {
	go func() {
		syscall.SyscallN(getMessage.Addr()) // want `GetMessageW relies on the thread's message queue, but a new goroutine`
	}()
}

func Setup() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ole.start.Call()
	defer ole.stop.Call()
}

func Query() {
	ole.create.Call() // want `which Setup sets up and ends again`
}

func BeepAgain() error {
	windows.CloseHandle(0)
	return windows.GetLastError() // want `GetLastError may read .* called CloseHandle`
}

var dispatchMessage = user32.NewProc("DispatchMessageW")

func Serve() {
	for {
		getMessage.Call() // want `no lock held until DispatchMessageW`
		dispatchMessage.Call()
	}
}

func PasteWithLocals() {
	open, shut := user32.NewProc("OpenClipboard"), user32.NewProc("CloseClipboard")
	open.Call(0) // want `no lock held until CloseClipboard`
	defer func() { shut.Call() }()
}

func Listen() {
	runtime.LockOSThread()
	createWindow.Call()
	go func() {
		runtime.LockOSThread()
		getMessage.Call() // want `this goroutine locks a thread of its own`
	}()
}

// A Page holds a window, so its methods run on that window's thread.
type Page struct{ label *widgets.Window }

func (p *Page) Dispose() { p.label.Destroy() }

func (p *Page) Fill() {
	p.label = widgets.New()
	syscall.FlushFileBuffers(0)
}

type Splash struct{}

func (Splash) Show() {
	widgets.New() // want `CreateWindowExW .* message queue`
	syscall.FlushFileBuffers(0)
}
