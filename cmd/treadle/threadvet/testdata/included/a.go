// Package included has its C in other directories.
package included

// #cgo CFLAGS: -I${SRCDIR}/lib/include
// #include <db.h>
import "C"

func Run() *C.char {
	C.db_run(nil)
	return C.db_error(nil) // want `C.db_error may read`
}

func RunWithHandle() *C.char {
	C.db_run(nil)
	return C.db_errmsg(nil)
}

func Status() C.int {
	C.db_run(nil)
	return C.db_status(nil) // want `C.db_status may read`
}

func Show() {
	go func() {
		C.db_show() // want `must run on the main thread`
	}()
}

func Abort() {
	go func() { C.db_abort(0) }()
}
