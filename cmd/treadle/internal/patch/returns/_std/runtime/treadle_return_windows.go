package runtime

// Windows makes its ordinary system calls through cgocall.
func init() { treadleReturn.systemCall = uintptr(asmstdcallAddr) }
