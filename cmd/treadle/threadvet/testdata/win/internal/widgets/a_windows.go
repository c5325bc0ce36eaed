// Package widgets leaves the loop to the rest of its module.
package widgets

import "syscall"

var (
	user32        = syscall.NewLazyDLL("user32.dll")
	createWindow  = user32.NewProc("CreateWindowExW")
	destroyWindow = user32.NewProc("DestroyWindow")
	peekMessage   = user32.NewProc("PeekMessageW")
)

type Window struct{}

func New() *Window {
	createWindow.Call()
	Poll()
	return new(Window)
}

func Poll() { peekMessage.Call() }

func (*Window) Destroy() { destroyWindow.Call() }
