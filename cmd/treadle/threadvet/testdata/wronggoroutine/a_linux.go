package wronggoroutine

import (
	"runtime"

	"example.com/cases/toolkit"
)

// Only macOS insists on the main thread.
func OnLinux() {
	go func() {
		runtime.LockOSThread()
		toolkit.Init()
		toolkit.Poll()
	}()
}
