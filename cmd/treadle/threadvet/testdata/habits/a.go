package habits

/*
int db_put(void *) __attribute__((weak));
char *db_describe(void *) __attribute__((weak));
char *db_last_error(void) __attribute__((weak));
int db_each(int (*)(void)) __attribute__((weak));
static __thread void *current;
static int visit(void) { return current != 0; }
static void set(void *p) { current = p; }
static void each(void) { db_each(visit); }
void gtk_widget_show(void *) __attribute__((weak));
*/
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

type DB struct{ p unsafe.Pointer }

func (db DB) failure() error { return errors.New(C.GoString(C.db_describe(db.p))) }

func (db DB) Put() (errs [4]error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.db_put(db.p)
	return [4]error{db.failure(), db.failure(), db.failure(), db.failure()}
}

func (db DB) Drop() error {
	C.db_put(db.p)
	return db.failure() // want `C.db_describe may read another thread's error`
}

func (db DB) Count() {
	runtime.LockOSThread() // want `Count never .*, and sets up nothing`
	C.db_put(db.p)
}

func (db DB) Start() {
	runtime.LockOSThread()
	C.db_put(db.p)
}

var calls = make(chan func())

type Window struct{}

func (Window) Show()     { calls <- func() { C.gtk_widget_show(nil) } }
func (Window) Raise()    { calls <- func() { C.gtk_widget_show(nil) } }
func (Window) Maximize() { calls <- func() { C.gtk_widget_show(nil) } }
func (Window) Restore()  { calls <- func() { C.gtk_widget_show(nil) } }

func (Window) Focus() {
	C.gtk_widget_show(nil) // want `must run on the library's thread, but this runs on the caller's thread`
}

func (db DB) Each() {
	C.set(db.p) // want `variable current with no lock held until C.each`
	C.each()
}

func (db DB) PutInTime(done chan C.int) string {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	go func() { done <- C.db_put(nil) }()
	<-done
	return C.GoString(C.db_last_error()) // want `that called C in the new goroutine`
}
