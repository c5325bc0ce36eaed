// Files for the report and the trace, added to the runtime by "treadle build".

package runtime

import "unsafe"

const treadleStderr = 2

// treadleCreateFor creates the file that a setting names. It takes the setting out of
// the environment, or a child would write over the file.
func treadleCreateFor(setting, name string) (fd uintptr, ok bool) {
	treadleUnsetenv(setting)
	if fd, ok = treadleCreate(name); !ok {
		print("treadle: ", setting, `: cannot create "`, name, "\": it must be a file, in a directory that exists and that the program may write to\n")
	}
	return fd, ok
}

// treadleWrite writes all of data, and reports whether it could. A broken pipe is only
// a failure here, since it is package os that makes one fatal.
func treadleWrite(fd uintptr, data []byte) bool {
	for len(data) > 0 {
		n := treadleWriteSome(fd, unsafe.Pointer(&data[0]), int32(min(len(data), 1<<20)))
		if n > 0 {
			data = data[n:]
		} else if !treadleMayRetry(n) {
			return false
		}
	}
	return true
}

// treadleWriteSome may block for ever, so it holds no P. Nor does it spin on a full
// pipe that does not block.
//
//go:nosplit
func treadleWriteSome(fd uintptr, p unsafe.Pointer, size int32) (n int32) {
	entersyscallblock()
	systemstack(func() {
		if n = write1(fd, p, size); treadleMayRetry(n) {
			usleep(1000)
		}
	})
	exitsyscall()
	return n
}
