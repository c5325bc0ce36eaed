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
)

// The errors that package treadle exports, and one that marks a bug.
var (
	ErrClosed     = errors.New("treadle: the thread or pool is closed")
	ErrDeadlock   = errors.New("treadle: deadlock: the wait could never end")
	ErrFull       = errors.New("treadle: the thread's backlog of posts is full")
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

// A Thread is a queue of calls, and the OS thread that serves it. Any goroutine may
// call its methods. The package's comment lists the parts.
type Thread struct {
	// Read by every sender, and seldom written.
	id        identity
	tracer    tracer
	lastRound atomic.Bool  // written by the thread; see Main.endLoop
	self      [1]*waitNode // constant: what servers returns, so that it need not allocate
	main      *Main        // constant: nil unless this is the main thread
	worker    poolWorker   // constant: nil outside a Pool

	_     [rt.CacheLine]byte
	waker waker

	_      [rt.CacheLine]byte
	calls  callCache
	queue  queue
	parker parker

	// Only code that knows itself to be on the thread may use this; see inside.
	server server

	node waitNode
	exit exitState
}

// A poolWorker is the worker whose Thread this is, whatever the type of its state.
type poolWorker interface {
	callEnded(c *call, ran bool) // on the thread, before the caller is told
	threadEnded()
}

// An exitState is where callers of Close wait for the OS thread to be gone.
type exitState struct {
	mu      sync.Mutex // guards the rest
	gone    bool
	err     error
	closers []*call
}

// init connects the parts, and makes t ready for that many callers at once.
func (t *Thread) init(callers int) *Thread {
	t.self[0] = &t.node
	t.calls.init(t, callers)
	t.queue.slots = new([QueueLimit]slot)
	t.parker.init(&t.queue, t.worker == nil) // A Pool gathers for all its workers.
	t.waker.init(&t.id, &t.queue, t.reportLater)
	t.server.init(t)
	return t
}

// Valid reports whether t is usable, rather than nil or a zero value.
func (t *Thread) Valid() bool { return t != nil && t.self[0] != nil }

// inside returns the server if the caller is inside one of the thread's calls, or
// else nil. The main goroutine is on its thread before and after Init too.
func (t *Thread) inside() *server {
	if t.IsCurrent() && t.id.serving.Load() {
		return &t.server
	}
	return nil
}

func (t *Thread) servers(*call) []*waitNode { return t.self[:] }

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
	t := new(Thread).init(readyCallers)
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
	if t.id.name = fmt.Sprintf("the thread %q", config.Name); config.Name == "" {
		t.id.name = fmt.Sprintf("the unnamed thread %p", t)
	}
	c := t.calls.get()
	c.claim() // Nothing may refuse it.
	c.fn = func() { c.err = t.server.setUp(config) }
	go t.server.takeOSThread(c, nil)
	return c
}

// Close stops the thread and waits until it is gone.
func (t *Thread) Close() error {
	if t.main != nil {
		return fmt.Errorf("treadle: the main thread ends when mainthread.Init returns, not by Close: %w", errors.ErrUnsupported)
	}
	t.shut()
	return t.awaitEnd()
}

// shut closes the queue, and tells every part that may be waiting for it.
func (t *Thread) shut() {
	t.queue.close()
	t.tracer.watchdog.Load().wake()
	// The hook is called even if it has been since the last Poll, since a loop may
	// have looked at Closed after that wake.
	t.waker.hook.disarm()
	t.notify()
	t.waker.hook.call()
}

// awaitEnd waits as a call does, so that it takes part in the search for
// deadlocks.
func (t *Thread) awaitEnd() error {
	c := t.calls.get()
	t.exit.add(c)
	c.wait()
	return t.calls.settle(c)
}

// ended comes once the thread will run nothing more. err is what Close returns.
func (t *Thread) ended(err error) {
	if t.worker != nil {
		t.worker.threadEnded()
	}
	t.exit.set(err)
}

func (e *exitState) add(c *call) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closers = append(e.closers, c); e.gone {
		finishAll(&e.closers, e.err)
	}
}

func (e *exitState) set(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gone, e.err = true, err
	finishAll(&e.closers, err)
}

// Closed reports whether the thread refuses new calls.
func (t *Thread) Closed() bool { return t.queue.closed() }

// Stats returns the counters.
func (t *Thread) Stats() Stats {
	begun, queued := t.queue.counts()
	return Stats{Calls: begun, Queued: queued, SpinsWon: t.parker.spin.won.Load(), Parks: t.parker.parks.Load()}
}
