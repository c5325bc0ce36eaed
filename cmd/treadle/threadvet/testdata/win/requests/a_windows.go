package requests

import (
	"syscall"

	"golang.org/x/sys/windows"
)

func call(name string, args ...uintptr) { syscall.NewLazyDLL("user32.dll").NewProc(name).Call(args...) }

func Paste() {
	call("OpenClipboard", 0) // want `hold on the clipboard`
	defer call("CloseClipboard")
}

func Exists(name *uint16) error {
	syscall.GetFileAttributes(name)
	return syscall.GetLastError() // want `the thread that called syscall.GetFileAttributes`
}

func Watch(key, event windows.Handle) {
	windows.RegNotifyChangeKeyValue(key, false, windows.REG_NOTIFY_CHANGE_NAME, event, true) // want `pending requests`
	windows.WaitForSingleObject(event, windows.INFINITE)
}

func WatchAnywhere(key, event windows.Handle) {
	windows.RegNotifyChangeKeyValue(key, false, windows.REG_NOTIFY_CHANGE_NAME|windows.REG_NOTIFY_THREAD_AGNOSTIC, event, true)
	windows.WaitForSingleObject(event, windows.INFINITE)
}

// Inhibitor keeps the system awake with a setting of the thread.
type Inhibitor struct{}

func (Inhibitor) Acquire(reason string) {
	call("SetThreadExecutionState", 0x80000001) // want `Acquire returns with no lock, although SetThreadExecutionState`
}

func (Inhibitor) Release() { call("SetThreadExecutionState", 0x80000000) }
