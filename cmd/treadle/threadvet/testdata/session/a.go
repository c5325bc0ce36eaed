package session

import (
	"os"
	"runtime"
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
