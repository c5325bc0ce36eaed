package habits

/*
int db_put(void *) __attribute__((weak));
char *db_describe(void *) __attribute__((weak));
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

type Label struct{}

func (Label) Show() { C.gtk_widget_show(nil) }
