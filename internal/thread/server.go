package thread

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

var (
	errMoved = fmt.Errorf("treadle: the call has left its OS thread, because calls have undone its %d locks with runtime.UnlockOSThread", LockReserve)
	errLost  = fmt.Errorf("%w: calls have undone its %d locks with runtime.UnlockOSThread", ErrClosed, LockReserve)
)

// A server runs a Thread's entries. Its methods are called on that thread alone,
// which owns all its fields, so it needs no lock.
type server struct {
	// Constant.
	thread *Thread
	queue  *queue
	parker *parker

	hook       *hook // nil unless Config.Wake is installed
	locks      lockReserve
	started    bool // Init has succeeded, so Exit is due
	draining   bool // drain is running
	unwinding  bool // a Goexit has passed through a poll
	coroutines int  // calls of inCoroutine in progress
	loop       eventLoop
	config     Config
	unpin      func() error // undoes Config.CPUs
	relayed    []byte       // the stack of the fault last raised on this thread
}

func (s *server) init(t *Thread) {
	s.thread, s.queue, s.parker = t, &t.queue, &t.parker
	s.loop = eventLoop{server: s, queue: &t.queue, spin: &t.parker.spin, waker: &t.waker}
}

// takeOSThread takes the caller's OS thread for good, and serves on it.
func (s *server) takeOSThread(setup *call, locked chan<- struct{}) {
	runtime.LockOSThread()
	if locked != nil {
		close(locked)
	}
	if sys.IsMainThread() {
		// The main thread cannot exit, and others may need it. Keep it
		// occupied, so that the next attempt lands elsewhere.
		locked := make(chan struct{})
		go s.takeOSThread(setup, locked)
		<-locked
		runtime.UnlockOSThread()
		return
	}
	t := s.thread
	register(t)
	if t.worker != nil {
		rt.SetLabels(nil) // They are those of whichever caller made the pool grow.
	}
	defer func() {
		if unregister(t); s.started && s.config.KeepOSThread {
			// Unlocking would not do: any goroutine could then lock and end it.
			t.ended(nil)
			select {}
		}
		wait := sys.WatchThread()
		go func() {
			wait()
			t.ended(nil)
		}()
	}()
	s.serve(setup)
	// Ending while locked makes the runtime end the thread.
}

// configure applies the part of a Config that needs no undoing.
func (s *server) configure(config Config) {
	s.config = config
	s.parker.spin.reset(config.NoSpin)
	s.queue.setQuota(config.Backlog)
}

// setUp is the first thing to run on the thread.
func (s *server) setUp(config Config) (err error) {
	s.started = false
	s.configure(config)
	if config.Name != "" {
		// A name is only a label, so the thread works without it.
		_ = sys.SetThreadName(config.Name)
	}
	if config.CPUs.Len() > 0 {
		if s.unpin, err = cpu.PinThread(config.CPUs); err != nil {
			return fmt.Errorf("treadle: pinning the thread: %w", err)
		}
	}
	s.thread.tracer.start(&config, s.thread.id.name, s.queue)
	if config.Init != nil {
		if err := config.Init(); err != nil {
			return err
		}
	}
	s.started = true
	if config.Wake != nil {
		s.hook = startHook(&s.thread.waker.hook, config.Wake)
	}
	return nil
}

// tearDown is the last thing to run on the thread.
func (s *server) tearDown() {
	s.stopHook()
	defer s.stopParts() // Exit may still have to unregister the descriptor.
	if unpin := s.unpin; unpin != nil {
		s.unpin = nil
		defer unpin() //nolint:errcheck // The old mask may have gone offline, and nobody is left to tell.
	}
	if s.started && s.config.Exit != nil {
		s.config.Exit()
	}
}

func (s *server) stopHook() {
	if s.hook != nil {
		s.hook.stop()
		s.hook = nil
	}
}

// stopParts ends the parts that hold a goroutine or a descriptor.
func (s *server) stopParts() {
	s.stopHook()
	s.thread.tracer.stop()
	if s.thread.main == nil {
		s.thread.waker.descriptor.close()
	}
}

// serve runs the call setup, if not nil, and if the thread has then started, the
// queue until it is closed and empty. The caller is locked to the thread. Except
// on the main thread, serve may end by Goexit instead of returning.
func (s *server) serve(setup *call) {
	s.thread.id.serving.Store(true)
	defer s.thread.id.serving.Store(false)
	tornDown := false
	// A Goexit ends this function, and the next run of it takes up the work.
	work := func() {
		s.unwinding = false
		defer s.checkThread()
		if c := setup; c != nil {
			setup = nil
			s.runCall(c)
			s.locks.topUp()
		}
		if s.started {
			s.drain()
		}
		tornDown = true
		s.checkThread()
		s.run(entry{post: s.tearDown})
	}
	if !rt.CanPin && s.thread.main == nil {
		relock(0, LockReserve)
		rerunOnGoexit(func() { relock(LockReserve, LockReserve); work() }, &tornDown)
	}
	for !tornDown {
		s.inCoroutine(work)
	}
}

// inCoroutine runs f, which serves calls, and returns even if one calls Goexit.
func (s *server) inCoroutine(f func()) {
	t := s.thread
	if t.main != nil { // It holds the reserve at all times, and that is too many to count.
		relock(LockReserve, 1)
		defer relock(1, LockReserve)
	}
	s.coroutines++
	defer func() { s.coroutines--; t.tracer.watchdog.Load().noteServer() }()
	survivingGoexit(func() {
		defer t.id.goroutine.Store(t.id.goroutine.Swap(rt.G()))
		t.tracer.watchdog.Load().noteServer()
		f()
	})
}

// drain runs entries as they come, until the queue is closed and empty.
func (s *server) drain() {
	s.draining = true
	for {
		s.checkThread()
		if e, ok := s.queue.pop(); ok {
			s.run(e)
			continue
		}
		if s.queue.drained() {
			break
		}
		if s.hook != nil {
			s.hook.beforeIdle()
		}
		s.parker.idle()
	}
	s.draining = false
	s.loop.cancelWarning()
}

// runNext runs the next entry, and reports whether there was one. An entry not yet
// published holds up those behind it, but its sender has still to notify the thread.
func (s *server) runNext() bool {
	s.checkThread()
	e, ok := s.queue.pop()
	if ok {
		s.run(e)
	}
	return ok
}

// run runs one entry and delivers its outcome.
func (s *server) run(e entry) {
	c := e.call
	if c != nil && !c.claim() {
		s.queue.skipped.Add(1)
		s.callEnded(c, false)
		return
	}
	if s.hook != nil {
		s.hook.beforeEntry()
	}
	if c != nil {
		s.runCall(c)
	} else if !s.runPost(e.post) { // It was panic(nil), under GODEBUG=panicnil=1.
		s.report(&fault{nil, debug.Stack()})
	}
	s.parker.spin.ran(c == nil)
	s.locks.topUp()
}

// runPost runs f, and reports whether it returned or its panic has been dealt with.
// It takes one deferred call where runCall takes two, which a stream of posts notices.
func (s *server) runPost(f func()) (settled bool) {
	defer func() {
		if settled {
			return
		}
		if v := recover(); v != nil {
			s.report(&fault{v, s.faultStack()})
			settled = true
		}
	}()
	f()
	return true
}

// runCall runs a call that has been claimed, and finishes it however it ends.
func (s *server) runCall(c *call) {
	var outcome *fault
	defer func() { s.complete(c, outcome) }()
	if s.try(c.fn, &outcome); outcome == nil && !s.thread.IsCurrent() {
		outcome = &fault{errMoved, debug.Stack()}
	}
}

func (s *server) complete(c *call, outcome *fault) {
	if outcome == goexit && s.unwinding {
		c.err = ErrGoexit
	} else if outcome != nil {
		c.fault = outcome
	}
	s.callEnded(c, true)
	s.parker.spin.deliver(c)
}

func (s *server) callEnded(c *call, ran bool) {
	if w := s.thread.worker; w != nil {
		w.callEnded(c, ran)
	}
}

// post queues one of the thread's own posts. It exceeds any limit, since the thread
// cannot wait for room that only it can make.
func (s *server) post(f func()) error {
	blockers := uint32(shut)
	if m := s.thread.main; m != nil && s.draining && m.acceptsOwnPost() {
		blockers = 0 // The queue may be closed at any moment, and must accept f even so.
	}
	if !s.queue.pushSlow(entry{post: f, counted: s.queue.quota.isSet()}, blockers) {
		return ErrClosed
	}
	s.thread.notify()
	return nil
}

// beginInline and endInline surround a call that runs inline. A frame loop may make
// any number of those within one entry, and each may undo a lock as an entry may.
func (s *server) beginInline() { s.locks.topUp() }

func (s *server) endInline() {
	if !s.thread.IsCurrent() {
		panic(errMoved)
	}
}

// checkThread comes before each entry, so that none begins on the wrong thread.
func (s *server) checkThread() {
	if !s.thread.IsCurrent() {
		s.abandon()
	}
}

// abandon stops serving for good, because the goroutine has left its thread.
func (s *server) abandon() {
	if s.thread.main != nil || s.loop.depth > 0 {
		// Init, or the call around Poll, can never return, and cannot be refused.
		crash(&fault{errLost, debug.Stack()})
	}
	unregister(s.thread)
	s.stopParts()
	s.queue.close()
	for !s.queue.drained() {
		if e, ok := s.queue.pop(); !ok {
			s.parker.park()
		} else if e.call != nil {
			e.call.refuse(errLost)
		} else {
			s.report(&fault{errLost, debug.Stack()})
		}
	}
	s.thread.ended(errLost)
	select {} // A coroutine can end only on the thread where it began.
}
