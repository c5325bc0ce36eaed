package thread

import (
	"container/list"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

// senderFrames is how much of a sender's stack is kept. Each frame adds to the
// cost of a traced call, and with fewer a report may not reach the program's own code.
const senderFrames = 32

// A tracer is Config.Trace and Config.StallAfter. The thread writes it, and senders read it.
type tracer struct {
	on       atomic.Bool              // senders wrap their functions in a tracedCall
	watchdog atomic.Pointer[watchdog] // nil without StallAfter
}

// start applies the config of the thread of that name.
func (tr *tracer) start(c *Config, name string, q *queue) {
	if c.StallAfter > 0 {
		tr.watchdog.Store(startWatchdog(c, name, q))
	}
	tr.on.Store(c.Trace || c.StallAfter > 0)
}

func (tr *tracer) stop() {
	tr.on.Store(false)
	if w := tr.watchdog.Swap(nil); w != nil {
		close(w.stop)
	}
}

// A tracedCall is a function on its way to the thread, with who sent it.
type tracedCall struct {
	// Written by the sender, before it queues the function.
	server   *server // of a post, for use on the thread
	f        func()
	labels   rt.Labels
	pcs      [senderFrames]uintptr
	frames   int
	watchdog *watchdog // or nil

	// Guarded by the watchdog's mutex.
	place *list.Element
	seen  time.Time
}

func (tr *tracer) trace(f func()) *tracedCall {
	s := &tracedCall{f: f, labels: rt.GetLabels(), watchdog: tr.watchdog.Load()}
	s.frames = runtime.Callers(3, s.pcs[:])
	s.watchdog.add(s)
	return s
}

// traceCall wraps c's function. The caller calls ended when c has finished.
func (tr *tracer) traceCall(c *call) *tracedCall {
	s := tr.trace(c.fn)
	c.fn = s.run
	return s
}

// tracePost wraps f, and queues it with post.
func (tr *tracer) tracePost(f func(), server *server, post func(func()) error) error {
	s := tr.trace(f)
	s.server = server
	err := post(s.runPost)
	if err != nil {
		s.forget()
	}
	return err
}

// forget records that the call no longer waits.
func (s *tracedCall) forget() { s.watchdog.remove(s) }

// ended is forget for a call that is waited for, whose caller may have given up.
func (s *tracedCall) ended(c *call) {
	if s.forget(); s.watchdog != nil && c.is(refused) {
		s.watchdog.gaveUp.Store(s)
	}
}

func (s *tracedCall) run() {
	if s.forget(); s.watchdog != nil {
		defer s.watchdog.running.Store(s.watchdog.running.Swap(s))
	}
	runWithLabels(s.labels, s.f)
}

// runPost adds the sender's stack to that of a panic. A call that is waited for
// needs none, since its panic is repeated on the sender's own stack.
func (s *tracedCall) runPost() {
	var f *fault
	if s.server.try(s.run, &f); f != nil {
		f.stack = fmt.Appendf(f.stack, "\nposted by:\n%s", s.senderStack())
		s.server.report(f)
	}
}

// senderStack formats the sender's stack, from where it entered this package.
func (s *tracedCall) senderStack() (stack []byte) {
	frames := runtime.CallersFrames(s.pcs[:s.frames])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); stack != nil || !strings.Contains(frame.Function, "/internal/thread.") {
			stack = fmt.Appendf(stack, "%s(...)\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
		}
	}
	return stack
}

// withCallerLabels returns f, made to run under the caller's pprof labels.
func withCallerLabels(f func()) func() {
	labels := rt.GetLabels()
	return func() { runWithLabels(labels, f) }
}

func runWithLabels(labels rt.Labels, f func()) {
	defer rt.SetLabels(rt.GetLabels())
	rt.SetLabels(labels)
	f()
}
