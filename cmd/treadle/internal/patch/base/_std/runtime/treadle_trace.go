// The setting TREADLE_TRACE, added to the runtime by "treadle build".
//
// A trace shows a callback from C only as a gap in a system call. For doctor, each
// one also logs the name of its function. It does what trace_userLog does, from
// the same state, but takes no stack: with C on it, that costs microseconds.

package runtime

import (
	"internal/trace/tracev2"
	"unsafe"
)

var treadleTrace struct {
	on   bool // Only then do callbacks log, so that a program's own traces stay as they are.
	fd   uintptr
	done uint32 // a semaphore, released when all is written
}

// treadleStartTrace traces the whole run, if that was asked for.
func treadleStartTrace() {
	t, name := &treadleTrace, Treadle{}.Setting("TREADLE_TRACE")
	if name == "" {
		return
	}
	if t.fd, t.on = treadleCreateFor("TREADLE_TRACE", name); !t.on {
		return
	}
	if err := StartTrace(); err != nil {
		print("treadle: TREADLE_TRACE: ", err.Error(), "\n")
		return
	}
	go treadleWriteTrace()
	Treadle{}.AtEnd(treadleEndTrace)
}

func treadleWriteTrace() {
	ok := true
	// The runtime waits for its reader, so that goes on after an error.
	for data := ReadTrace(); data != nil; data = ReadTrace() {
		ok = ok && treadleWrite(treadleTrace.fd, data)
	}
	if !ok {
		print("treadle: TREADLE_TRACE: writing failed, so the trace is cut short\n")
	}
	semrelease(&treadleTrace.done)
}

func treadleEndTrace() {
	StopTrace()
	semacquire(&treadleTrace.done)
}

func treadleTraceCallback(fn unsafe.Pointer) {
	name := funcname(findfunc(uintptr(fn)))
	if tl := traceAcquire(); tl.ok() {
		tl.eventWriter(tracev2.GoRunning, tracev2.ProcRunning).event(tracev2.EvUserLog, 0, tl.string("cgo callback"), tl.string(name), 0)
		traceRelease(tl)
	}
}
