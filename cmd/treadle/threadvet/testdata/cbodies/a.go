package cbodies

/*
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include "store.h"

static int code(void) { return errno; }
static int remove_file(void) { return remove("x") ? errno : 0; }
static int by_address(void) { int *e = &errno; *e = 0; remove("x"); return *e; }
static const char *why(void) { return dlerror(); }
static const char *load(void) { dlerror(); return dlopen("x", 0) ? 0 : dlerror(); }

static const char *shared;
static const char *shared_last_error(void) { return shared; }

static pthread_mutex_t mutex;
static void grab(void) { pthread_mutex_lock(&mutex); }
static void drop(void) { pthread_mutex_unlock(&mutex); }
static void guarded(void) { grab(); drop(); }

static pthread_key_t key;
static void remember(void *p) { pthread_setspecific(key, p); }
static void *recall(void) { return pthread_getspecific(key); }
*/
import "C"

import "runtime"

func Connect() string {
	C.store_connect()
	return C.GoString(C.store_reason()) // want `C.store_reason may read another thread's error: .* called C.store_connect`
}

func ConnectAndTake() {
	var text [64]C.char
	C.store_connect()
	C.store_take(&text[0]) // want `C.store_take may read`
}

func Reconnect() C.int {
	C.store_connect()
	C.store_clear()
	return C.store_connect()
}

func Errno() C.int {
	C.store_connect()
	return C.code() // want `C.code may read`
}

func Wrapped() *C.char {
	C.store_connect()
	return C.why() // want `C.dlerror may read .*\(Wrapped -> C.why -> C.dlerror\)`
}

// WholeInC calls functions that read only the errors of their own calls.
func WholeInC() (C.int, *C.char) {
	C.store_connect()
	return C.by_address() + C.remove_file(), C.load()
}

func NotThreadLocal() *C.char {
	C.store_connect()
	return C.shared_last_error()
}

func Select() C.int {
	C.store_select(1) // want `C.store_select sets up the thread's variable current with no lock held until C.store_count`
	return C.store_count()
}

func SelectLocked() C.int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.store_select(1)
	return C.store_count()
}

func Cached() C.int { return C.store_random() + C.store_random() }

func Nest() {
	C.store_descend() // want `variable depth`
	defer C.store_ascend()
}

func Mutex() {
	C.grab() // want `C.pthread_mutex_lock .* until C.drop`
	defer C.drop()
}

func MutexInC() {
	C.guarded()
	go func() { C.guarded() }()
}

func Key() bool {
	C.remember(nil) // want `with no lock held until C.recall`
	return C.recall() == nil
}
