//go:build cgo && (race || asan || msan || treadle_checked)

package ccall

/*
#cgo linux LDFLAGS: -ldl
#cgo asan msan CFLAGS: -DTREADLE_SANITIZED=1
#include "checked.h"
#include "private.h"
*/
import "C"

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"github.com/treadle/treadle/internal/cstack"
	"github.com/treadle/treadle/internal/rt"
)

const checked, sanitized = true, C.TREADLE_SANITIZED != 0

// leafLimit is how long a leaf function may take before it is reported. With less,
// the page faults of a first call would often be enough.
const leafLimit = time.Millisecond

var reported sync.Map // the set of Funcs that took too long

var callTimed = C.treadle_call_timed

// watchedCall reports and does not panic, since page faults or a stalled
// virtual machine can make an innocent function look slow.
func watchedCall(f Func, arg unsafe.Pointer) syscall.Errno {
	r := C.treadle_timed{fn: unsafe.Pointer(f), arg: arg, limit: C.int64_t(leafLimit)}
	cNothing() // To the race detector, C may synchronize as in any cgo call.
	if s := pinToStack(); s != nil {
		cstack.Call(callTimed, unsafe.Pointer(&r), unsafe.Pointer(f), s)
		if s.Failure != 0 {
			leafFailed(f, s)
		}
		rt.Unpin()
		cNothing()
	} else {
		_ = cCallLeaf(Func(callTimed), unsafe.Pointer(&r))
	}
	if r.overrun != 0 {
		if _, again := reported.LoadOrStore(f, true); !again {
			fmt.Fprintf(os.Stderr, "ccall: Leaf function %s ran too long: %v, and the limit is %v; use Offload or plain cgo\n",
				describe(f), time.Duration(r.overrun), leafLimit)
		}
	}
	return syscall.Errno(r.err)
}

// symbol returns f's name, or "".
func symbol(f Func) string {
	if name := C.treadle_dynamic_name(C.uintptr_t(uintptr(f))); name != nil {
		return C.GoString(name)
	}
	var name [256]C.char
	C.treadle_symbol(C.uintptr_t(uintptr(f)), &name[0], C.size_t(len(name)))
	return C.GoString(&name[0])
}
