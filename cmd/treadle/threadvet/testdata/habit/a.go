// Package habit shows by its locks that an object's error is kept for each thread.
package habit

/*
int db_run(void *db);
int db_error(void *db);
*/
import "C"

import (
	"runtime"
	"unsafe"
)

func lastError(db unsafe.Pointer) int { return int(C.db_error(db)) }

func Open(db unsafe.Pointer) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.db_run(db)
	return lastError(db)
}

func Read(db unsafe.Pointer) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.db_run(db)
	return lastError(db)
}

func Write(db unsafe.Pointer) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.db_run(db)
	return lastError(db)
}

func Sync(db unsafe.Pointer) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.db_run(db)
	return lastError(db)
}

func Close(db unsafe.Pointer) int {
	C.db_run(db)
	return lastError(db) // want `C.db_error may read another thread's error`
}
