package thread

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
)

// A fault is how a function ended, if it did not return.
type fault struct {
	value any    // what it panicked with
	stack []byte // where; nil for runtime.Goexit
}

var goexit = new(fault)

// try runs f and stores how it ended in *out: nil if it returned. If f calls
// Goexit, try does not return either.
func (s *server) try(f func(), out **fault) {
	if s.catch(f, out); *out == goexit {
		// It was panic(nil) after all, under GODEBUG=panicnil=1.
		*out = &fault{nil, debug.Stack()}
	}
}

func (s *server) catch(f func(), out **fault) {
	*out = goexit
	defer func() {
		if *out != nil {
			if v := recover(); v != nil {
				*out = &fault{v, s.faultStack()}
			}
		}
	}()
	f()
	*out = nil
}

// faultStack returns the panicking stack, after that of the fault on another
// thread which it passes on, if it does.
func (s *server) faultStack() []byte {
	stack, cause := debug.Stack(), s.relayed
	s.relayed = nil
	if bytes.Contains(stack, []byte("(*fault).raise")) {
		return append(append(cause[:len(cause):len(cause)], '\n'), stack...)
	}
	return stack
}

// raise repeats the fault on the calling goroutine. The second panic is the one
// that recover sees, and a crash prints both.
func (f *fault) raise() {
	if f == goexit {
		runtime.Goexit()
	}
	if t := current(); t != nil {
		t.server.relayed = f.stack
	}
	defer panic(f.value)
	panic(fmt.Sprintf("treadle: the panic below began here, on the thread:\n\n%s", f.stack))
}

// report deals with a fault that no caller waits for.
func (s *server) report(f *fault) {
	if f == nil || f == goexit {
		return
	}
	if handle := s.config.OnPanic; handle != nil {
		original := f
		if s.try(func() { handle(original.value, original.stack) }, &f); f == nil {
			return
		}
	}
	crash(f)
}

// crash ends the program from a new goroutine, where nothing that encloses the
// caller, such as an event loop's recover, can stop it.
func crash(f *fault) {
	go f.raise()
	select {}
}

// Warn prints a message to standard error, and to the log if that goes elsewhere.
// The log alone would not do, since slog's handler may drop what it is given.
func Warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	fmt.Fprint(os.Stderr, text)
	if log.Writer() != os.Stderr {
		log.Print(text)
	}
}
