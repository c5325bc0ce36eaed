// Package seccomp keeps the other changes from making a system call that a filter may forbid.
// Its runtime files explain how, starting with treadle_seccomp.go.
package seccomp

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const beforeFilter = "if treadleInstallsFilter(trap, a1) { runtime.Treadle{}.BeforeFilter() }"

// Change is this part of the patch.
var Change = change.Change{
	Files: files,
	Edits: change.Edits{
		"runtime/runtime2.go": {change.Field("m", "treadleInExtraCall atomic.Bool")},
		"syscall/syscall_linux.go": {
			change.Before("RawSyscall6", "var errno uintptr", beforeFilter),
			change.Before("AllThreadsSyscall", "if cgo_libc_setegid != nil {", beforeFilter),
			change.Before("AllThreadsSyscall6", "if cgo_libc_setegid != nil {", beforeFilter),
		},
	},
}
