package session

import (
	"os"
	"runtime"
	"syscall"
)

type Session struct{ file *os.File }

func Open(name string) (*Session, error) {
	runtime.LockOSThread()
	file, err := os.Open(name)
	if err != nil {
		return nil, err // want `gives the caller nothing to undo the lock with`
	}
	if _, err := file.Stat(); err != nil {
		runtime.UnlockOSThread()
		return nil, err
	}
	return &Session{file}, nil
}

func (s *Session) Close() { runtime.UnlockOSThread() }

type Process interface{ Peek(tid int) }

type process struct{ pid int }

func Trace(pid int) Process {
	runtime.LockOSThread()
	return &process{pid}
}

func (p *process) Peek(tid int) {
	syscall.PtraceAttach(tid)
	defer syscall.PtraceDetach(tid)
}
