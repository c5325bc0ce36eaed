// Package included has its C in other directories.
package included

// #cgo CFLAGS: -I${SRCDIR}/lib/include
// #include <db.h>
import "C"

func RunWithHandle() *C.char {
	C.db_run(nil)
	return C.db_errmsg(nil)
}

func Status() C.int {
	C.db_run(nil)
	return C.db_status(nil) // want `C.db_status may read`
}

func Abort() {
	go func() { C.db_abort(0) }()
}
