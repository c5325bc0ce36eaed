package lasterror

/*
#include <dlfcn.h>
#include <stdlib.h>
static unsigned long ERR_get_error(void) { return 0; }
static const char *ERR_reason_error_string(unsigned long e) { return ""; }
static int SSL_use(void *p) { return 0; }
static const char *SDL_GetError(void) { return ""; }
static int SDL_Delay(int ms) { return 0; }
*/
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

func Close(h unsafe.Pointer) error {
	C.dlclose(h)
	if e := C.dlerror(); e != nil { // want `C.dlerror may read another thread's error: .* called C.dlclose`
		return errors.New(C.GoString(e))
	}
	return nil
}

func CloseLocked(h unsafe.Pointer) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.dlclose(h)
	return LastError()
}

// LastError is a thin binding.
func LastError() error { return errors.New(C.GoString(C.dlerror())) }

func ThroughHelper(h unsafe.Pointer) error {
	if C.dlclose(h) != 0 {
		return LastError() // want `\(ThroughHelper -> LastError -> C.dlerror\)`
	}
	return nil
}

func TwoLocks(h unsafe.Pointer) error {
	runtime.LockOSThread()
	C.dlclose(h)
	runtime.UnlockOSThread()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return LastError() // want `another thread's error`
}

func EarlierCall(a, b unsafe.Pointer) error {
	C.dlclose(a)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.dlerror()
	C.dlclose(b)
	return LastError()
}

func closeInner(h unsafe.Pointer) error {
	C.dlclose(h)
	return LastError()
}

func withLock(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return f()
}

func Wrapped(h unsafe.Pointer) error { return withLock(func() error { return closeInner(h) }) }

// Documented must be called with the thread locked.
func Documented(h unsafe.Pointer) error {
	C.dlclose(h)
	return LastError()
}

func Careless(h unsafe.Pointer) {
	go func() {
		_ = Documented(h) // want `C.dlerror .* the goroutine is not locked`
	}()
}

// Errors only drains the queue.
func Errors() (all []string) {
	for e := C.ERR_get_error(); e != 0; e = C.ERR_get_error() {
		all = append(all, C.GoString(C.ERR_reason_error_string(e)))
	}
	return all
}

func Use(p unsafe.Pointer) []string {
	if C.SSL_use(p) != 1 {
		return Errors() // want `C.ERR_get_error may read`
	}
	return nil
}

// Delay is used from the one thread that SDL's users keep anyway.
func Delay() string {
	C.SDL_Delay(1)
	return C.GoString(C.SDL_GetError())
}

func checked(call func() bool) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if call() {
		return LastError()
	}
	return nil
}

func Checked(a, b unsafe.Pointer) error {
	C.dlclose(a)
	return checked(func() bool { return C.dlclose(b) != 0 })
}

func Forgetful() {
	defer runtime.UnlockOSThread() // want `nothing takes the lock`
}

func AlsoCalledLocked(h unsafe.Pointer) error {
	C.dlclose(h)
	return LastError() // want `another thread's error`
}

func Outer(h unsafe.Pointer) error { return withLock(func() error { return AlsoCalledLocked(h) }) }
