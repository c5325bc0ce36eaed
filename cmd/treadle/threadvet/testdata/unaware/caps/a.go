package caps

import "golang.org/x/sys/unix"

type Set interface {
	Clear()
	Apply()
}

type ofThread struct{}

func (ofThread) Clear() {}

// Apply changes the calling thread.
func (ofThread) Apply() { unix.Capset(nil, nil) }

type ofFile struct{}

func (ofFile) Clear() {}
func (ofFile) Apply() {}

// Commit ends the work. Callers must use runtime.LockOSThread.
func Commit() {}

// Peek looks at it. If it writes, callers must use runtime.LockOSThread.
func Peek() {}

func retry(call func() error) error { return call() }

func SetOption(option int) error {
	return retry(func() error { return unix.Prctl(option, 1, 0, 0, 0) })
}

var Unshare = unix.Unshare
