package unbalanced

import (
	"errors"
	"runtime"
)

func Typo() {
	runtime.LockOSThread()
	defer runtime.LockOSThread() // want `locks the thread a second time`
}

func Twice() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runtime.UnlockOSThread() // want `once more than the function locks it`
}

func Pause(wait func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runtime.UnlockOSThread()
	wait()
	runtime.LockOSThread()
}

func Skips(try func() error) error {
	runtime.LockOSThread()
	if err := try(); err != nil {
		return err // want `skips the .* for line 28`
	}
	runtime.UnlockOSThread()
	return nil
}

func OnPurpose(restore func() error) error {
	runtime.LockOSThread()
	if err := restore(); err != nil {
		return err // Stay locked: the thread is spoiled.
	}
	runtime.UnlockOSThread()
	return nil
}

func Acquire(try func() bool) error {
	runtime.LockOSThread()
	if try() {
		return nil
	}
	runtime.UnlockOSThread()
	return errors.New("busy")
}

func Release() { runtime.UnlockOSThread() }

func Conditional(lock bool) {
	if lock {
		runtime.LockOSThread()
	}
	if lock {
		runtime.UnlockOSThread()
	}
}

func Elsewhere(done chan bool) {
	runtime.LockOSThread()
	go func() {
		<-done
		runtime.UnlockOSThread() // want `holds no lock`
	}()
	go runtime.LockOSThread() // want `acts on a new goroutine`
}

func Borrow(try func() error) (release func(), err error) {
	runtime.LockOSThread()
	if err = try(); err == nil {
		return runtime.UnlockOSThread, nil
	}
	runtime.UnlockOSThread()
	return nil, err
}
func Lend(try func() error) (release func(), err error) {
	runtime.LockOSThread()
	if err := try(); err != nil {
		return nil, err // want `skips the`
	}
	return func() { runtime.UnlockOSThread() }, nil
}
