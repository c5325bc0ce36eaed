//go:build unix

// Added to package syscall by "treadle build": a new program inherits the mask
// of the thread that starts it, and must not be left with a narrow one.

package syscall

// TreadleUnconfined runs f with the original mask. It is set during init.
var TreadleUnconfined = func(f func()) { f() }

func treadleForkExec(argv0 string, argv []string, attr *ProcAttr) (pid int, err error) {
	TreadleUnconfined(func() { pid, err = treadleStockForkExec(argv0, argv, attr) })
	return pid, err
}

func treadleExec(argv0 string, argv []string, envv []string) (err error) {
	TreadleUnconfined(func() { err = treadleStockExec(argv0, argv, envv) })
	return err
}
