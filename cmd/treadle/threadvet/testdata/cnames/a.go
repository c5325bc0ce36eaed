// Package cnames has only the declarations of its library.
package cnames

/*
int XYZGetLastError(void);
int xyz_last_error(void *db);
int xyz_last_error_message(char *text, int size);
const char *xyz_errmsg(void);
void xyz_clear_error(void);
int xyz_run(void *db);
void xyz_engine_lock(void *db);
void xyz_engine_unlock(void *db);
void xyz_file_lock(int fd);
void xyz_file_unlock(int fd);
void xyz_acquire(void);
void xyz_release(void);
void xyz_image_acquire(void *image);
void xyz_image_release(void *image);
void xyzThreadInit(void);
void xyzThreadEnd(void);
*/
import "C"

import "unsafe"

func Run(db unsafe.Pointer) C.int {
	C.xyz_run(db)
	return C.XYZGetLastError() // want `C.XYZGetLastError may read`
}

func RunWithBuffer(db unsafe.Pointer, text *C.char) C.int {
	C.xyz_run(db)
	return C.xyz_last_error_message(text, 80) // want `may read`
}

func RunWithMessage(db unsafe.Pointer) *C.char {
	C.xyz_run(db)
	C.xyz_clear_error()
	return C.xyz_errmsg() // want `may read`
}

func RunWithHandle(db unsafe.Pointer) C.int {
	C.xyz_run(db)
	return C.xyz_last_error(db)
}

func Pairs(p unsafe.Pointer) {
	C.xyz_engine_lock(p) // want `lock on xyz_engine`
	defer C.xyz_engine_unlock(p)
	C.xyz_acquire() // want `hold on xyz`
	defer C.xyz_release()
	C.xyzThreadInit() // want `setup of xyz_thread`
	defer C.xyzThreadEnd()
}

func NotTheThreads(p unsafe.Pointer) {
	C.xyz_file_lock(0)
	defer C.xyz_file_unlock(0)
	C.xyz_image_acquire(p)
	defer C.xyz_image_release(p)
	go func() { C.xyz_engine_unlock(p) }()
}
