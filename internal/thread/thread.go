package thread

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

// The errors that package treadle exports, and one that marks a bug.
var (
	ErrClosed     = errors.New("treadle: the thread or pool is closed")
	ErrDeadlock   = errors.New("treadle: deadlock: the wait could never end")
	ErrGoexit     = errors.New("treadle: the call was cut short: a call that it served called runtime.Goexit")
	ErrNilFunc    = errors.New("treadle: the function is nil")
	errNilContext = errors.New("treadle: the context is nil")
)

// Config mirrors treadle.Config.
type Config struct {
	Name         string
	CPUs         cpu.Set
	Init         func() error
	Exit         func()
	Wake         func()
	OnPanic      func(value any, stack []byte)
	NoSpin       bool
	Backlog      int
	KeepOSThread bool
	Trace        bool
	StallAfter   time.Duration
	OnStall      func(waited time.Duration, thread, sender []byte)
}

// Stats mirrors treadle.Stats.
type Stats struct {
	Calls    uint64
	Queued   int
	SpinsWon uint64
	Parks    uint64
}

// ReadyCallers is the number of goroutines that can wait on a thread at once
// before it has to make a channel for one. See callCache.init.
const ReadyCallers = 128

// A Thread is a queue of calls, and the OS thread that serves it.
type Thread struct {
	// Read by every caller, and seldom written.
	id       atomic.Uint64 // the OS thread's self, or 0
	serving  atomic.Bool
	tracing  atomic.Bool    // senders wrap their calls; see trace.go
	ending   atomic.Bool    // the main thread's Loop is in its last round; see grace.go
	server   atomic.Uintptr // the goroutine that serves it, or 0 if that is not known
	watchdog atomic.Pointer[watchdog]
	itself   [1]*waiter // what servers returns, kept so that it need not allocate
	main     bool
	name     string // for messages
	host     host   // nil outside a Pool
	_        [rt.CacheLine]byte

	waker waker
	inbox

	// Written by the thread alone.
	config        Config
	locks         lockReserve
	unpin         func() error
	started       bool  // Init has succeeded, so Exit is due
	draining      bool  // the queue is being served for good
	unwinding     bool  // a Goexit has passed through a poll
	polls         int   // polls and loops in progress
	coroutines    int   // calls of inCoroutine in progress
	polledUntil   int64 // when the last poll with a budget ran its last entry
	innermostLoop *eventLoop
	reminder      *reminder   // nil unless Config.Wake is installed
	closedHint    *time.Timer // see hintIfClosed
	relayed       []byte      // the stack of the fault last raised on this thread

	waiter waiter

	endMu   sync.Mutex
	closers []*call
	gone    bool
	endErr  error

	mainState
}

func newThread(callers int) *Thread {
	t := new(Thread)
	t.itself[0] = &t.waiter
	t.waker.init(t)
	t.initInbox(callers)
	return t
}

// Made reports whether t is usable, rather than nil or a zero value.
func (t *Thread) Made() bool { return t != nil && t.itself[0] != nil }

func (t *Thread) servers(*call) []*waiter { return t.itself[:] }

// A host is told about its Thread: it is a Pool's worker.
type host interface {
	callEnded(c *call, ran bool) // on the thread, before the caller is told
	threadEnded()
}

func (t *Thread) callEnded(c *call, ran bool) {
	if t.host != nil {
		t.host.callEnded(c, ran)
	}
}

// checkStart reports why a thread of that name cannot be started.
func checkStart(name string) error {
	if runtime.GOARCH == "wasm" {
		return fmt.Errorf("treadle: WebAssembly has no threads: %w", errors.ErrUnsupported)
	}
	if strings.Contains(name, "\x00") {
		return fmt.Errorf("treadle: the name %q contains a NUL byte", name)
	}
	return checkLockedText()
}

// checkConfig reports why a thread cannot be served under c.
func checkConfig(c *Config) error {
	switch {
	case c.Backlog < 0:
		return fmt.Errorf("treadle: Backlog, %d, is negative", c.Backlog)
	case c.StallAfter < 0:
		return fmt.Errorf("treadle: StallAfter, %v, is negative", c.StallAfter)
	case c.StallAfter == 0 && c.OnStall != nil:
		return errors.New("treadle: OnStall is set, but would never be called without StallAfter")
	}
	return checkStart(c.Name)
}

// Start starts a thread and waits for its Init. If that fails, it waits for the
// thread to be gone.
func Start(config Config) (*Thread, error) {
	if err := checkConfig(&config); err != nil {
		return nil, err
	}
	t := newThread(ReadyCallers)
	c := t.launch(config)
	if c.wait(); c.err != nil || c.fault != nil {
		_ = t.Close() // Init's failure is the one to report.
	}
	if err := t.calls.settle(c); err != nil {
		return nil, err
	}
	return t, nil
}

// launch starts the OS thread, and returns the call that sets it up.
func (t *Thread) launch(config Config) *call {
	t.name = config.Name
	c := t.calls.get()
	c.claim() // Nothing may refuse it.
	c.fn = func() { c.err = t.setUp(config) }
	go t.own(c, nil)
	return c
}

// own takes an OS thread for good, and serves on it.
func (t *Thread) own(setup *call, locked chan<- struct{}) {
	runtime.LockOSThread()
	if locked != nil {
		close(locked)
	}
	if sys.IsMainThread() {
		// The main thread cannot exit, and others may need it. Keep it
		// occupied, so that the next attempt lands elsewhere.
		locked := make(chan struct{})
		go t.own(setup, locked)
		<-locked
		runtime.UnlockOSThread()
		return
	}
	t.register()
	if t.host != nil {
		rt.SetLabels(nil) // They are those of whichever caller made the pool grow.
	}
	defer func() {
		if t.unregister(); t.started && t.config.KeepOSThread {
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
	t.serve(setup)
	// Ending while locked makes the runtime end the thread.
}

// setUp is the first thing to run on the thread.
func (t *Thread) setUp(config Config) (err error) {
	t.config, t.started = config, false
	t.configureInbox(&config)
	if config.Name != "" {
		// A name is only a label, so the thread works without it.
		_ = sys.SetThreadName(config.Name)
	}
	if config.CPUs.Len() > 0 {
		if t.unpin, err = cpu.PinThread(config.CPUs); err != nil {
			return fmt.Errorf("treadle: pinning the thread: %w", err)
		}
	}
	t.startTracing()
	if config.Init != nil {
		if err := config.Init(); err != nil {
			return err
		}
	}
	t.started = true
	t.setHook(config.Wake)
	return nil
}

// tearDown is the last thing to run on the thread.
func (t *Thread) tearDown() {
	t.setHook(nil)
	defer t.stopListening() // Exit may still have to unregister the descriptor.
	if unpin := t.unpin; unpin != nil {
		t.unpin = nil
		defer unpin() //nolint:errcheck // The old mask may have gone offline, and nobody is left to tell.
	}
	if t.started && t.config.Exit != nil {
		t.config.Exit()
	}
}

// stopListening releases what outside loops and the watchdog have needed.
func (t *Thread) stopListening() {
	t.setHook(nil)
	t.stopTracing()
	if !t.main {
		t.waker.closeFlag()
	}
}

// Close stops the thread and waits until it is gone.
func (t *Thread) Close() error {
	if t.main {
		return fmt.Errorf("treadle: the main thread ends when mainthread.Init returns, not by Close: %w", errors.ErrUnsupported)
	}
	t.shut()
	return t.awaitEnd()
}

// awaitEnd waits as a call does, so that it takes part in the search for
// deadlocks.
func (t *Thread) awaitEnd() error {
	c := t.calls.get()
	t.endMu.Lock()
	t.closers = append(t.closers, c)
	if t.gone {
		t.releaseClosers()
	}
	t.endMu.Unlock()
	c.wait()
	return t.calls.settle(c)
}

func (t *Thread) shut() {
	t.queue.close()
	t.watchdog.Load().rouse()
	// The hook fires even if it has since the last Poll, since a loop may have
	// looked at Closed after that wake.
	t.waker.hook.disarm()
	t.notify()
	t.waker.hook.call()
}

func (t *Thread) ended(err error) {
	if t.host != nil {
		t.host.threadEnded()
	}
	t.endMu.Lock()
	defer t.endMu.Unlock()
	t.gone, t.endErr = true, err
	t.releaseClosers()
}

func (t *Thread) releaseClosers() {
	for _, c := range t.closers {
		if c.claim() {
			c.err = t.endErr
			c.finish()
		}
	}
	t.closers = nil
}

// Closed reports whether the thread refuses new calls.
func (t *Thread) Closed() bool { return t.queue.closed() }

// Stats returns the counters.
func (t *Thread) Stats() Stats { return t.stats() }
