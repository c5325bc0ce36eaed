//go:build unix

package runtime

import "internal/stringslite"

func treadleCreate(name string) (fd uintptr, ok bool) {
	n := create((*byte)(cstring(name)), 0o666)
	if n >= 0 {
		closeonexec(n)
	}
	return uintptr(n), n >= 0
}

// treadleMayRetry looks at a result of write1.
func treadleMayRetry(n int32) bool { return n == -_EINTR || n == -_EAGAIN }

// treadleUnsetenv must be called before package syscall copies the environment.
func treadleUnsetenv(name string) {
	var kept []string
	for _, entry := range envs {
		if !stringslite.HasPrefix(entry, name+"=") {
			kept = append(kept, entry)
		}
	}
	envs = kept
	unsetenv_c(name)
}
