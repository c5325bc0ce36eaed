package thread

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"sync/atomic"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/sys"
)

var (
	errConfigured = errors.New("treadle: the main thread already has a Config, from mainthread.InitConfig or Attach")
	errMainExited = errors.New("treadle: a call on the main thread called runtime.Goexit, which ends the program's own loop; " +
		"only mainthread.Init and Serve outlive that")
)

type panicHandler = func(value any, stack []byte)

// A Main is the Thread on the process's main thread, which the program has to lend
// to it. It is in one of three stages:
//
//	stage         serving  configured  reached by
//	unserved      no       no          the start; the end of Init; detaching
//	unconfigured  yes      no          Poll, Loop or Serve while it is unserved
//	configured    yes      yes         Init or Attach, from either of the others
//
// The queue is closed from the end of Init's function, or from detaching, until
// the thread is next served.
type Main struct {
	Thread

	// Constant: gives package mainthread's handler for a Config's, which may be nil.
	wrapOnPanic func(panicHandler) panicHandler

	// Written by the thread.
	configured atomic.Bool
	foreign    atomic.Bool // Go did not start on the process's first thread

	shutdown shutdown
	late     lateSenders
}

// NewMain returns a Main for the calling OS thread, and locks the caller to
// it for good. Calls wait in its queue until it is served.
func NewMain(wrapOnPanic func(panicHandler) panicHandler) *Main {
	relock(0, LockReserve) // Other packages' init functions may unlock too.
	m := &Main{wrapOnPanic: wrapOnPanic}
	m.main, m.id.name = m, "the main thread"
	m.foreign.Store(!sys.IsFirstThread())
	register(m.init(readyCallers))
	m.warnIfUnserved()
	return m
}

// Serving reports whether the thread is between its Init and Exit hooks.
func (m *Main) Serving() bool { return m.id.serving.Load() }

// onMain reports whether the caller is on the main thread. If Go is a library in
// another language's program, that is not where NewMain ran, and the Thread moves
// to it when it is first seen.
func (m *Main) onMain() bool {
	if m.IsCurrent() {
		return sys.IsMainThread()
	}
	if !m.foreign.Load() || m.Serving() {
		return false
	}
	runtime.LockOSThread()
	if !sys.IsFirstThread() || !m.foreign.Swap(false) {
		runtime.UnlockOSThread()
		return false
	}
	relock(1, LockReserve)
	unregister(&m.Thread)
	register(&m.Thread)
	return true
}

// mustBeMain returns the server. It panics, in the name of that function of package
// mainthread, unless the caller is on the main thread.
func (m *Main) mustBeMain(function string) *server {
	if !m.onMain() {
		panic("mainthread: " + function + " is not on the main thread: call it directly from func main or TestMain, not from a goroutine or a test; " +
			"if you do, some package has undone the main goroutine's locks with runtime.UnlockOSThread")
	}
	return &m.server
}

// serveUnconfigured lets a program that has called neither Init nor Attach serve the
// main thread, and reports whether the caller is on it.
func (m *Main) serveUnconfigured() bool {
	if !m.onMain() {
		return false
	}
	m.server.configure(Config{OnPanic: m.wrapOnPanic(nil)})
	m.id.serving.Store(true)
	m.reopen()
	return true
}

// configure begins the configured stage, on the thread.
func (m *Main) configure(config *Config) error {
	if err := checkConfig(config); err != nil {
		return err
	}
	config.OnPanic = m.wrapOnPanic(config.OnPanic)
	m.server.started = false
	m.configured.Store(true)
	m.waker.hook.set(nil) // This ends warnIfUnserved.
	m.reopen()
	return nil
}

func (m *Main) unconfigure() {
	m.id.serving.Store(false)
	m.configured.Store(false)
	m.warnIfUnserved()
}

// Init runs main on a new goroutine and serves m until main has ended. If the Init
// hook fails, main does not run and the calls that were waiting still wait.
func (m *Main) Init(config Config, main func()) error {
	if m.configured.Load() || m.Serving() && (!m.IsCurrent() || m.server.loop.depth > 0) {
		return m.initNested(config, main)
	}
	s := m.mustBeMain("Init")
	if err := m.configure(&config); err != nil {
		return err
	}
	defer m.unconfigure()
	c := m.calls.get()
	c.fn = func() {
		if c.err = s.setUp(config); c.err == nil {
			goThen(main, m.shut)
		}
	}
	s.serve(c)
	return m.calls.settle(c)
}

// initNested is Init while somebody else serves the thread.
func (m *Main) initNested(config Config, main func()) (err error) {
	init, exit := config.Init, config.Exit
	if config.Init, config.Exit = nil, nil; !reflect.ValueOf(config).IsZero() {
		return errConfigured
	}
	if init != nil {
		if refused := m.Do(context.Background(), func() { err = init() }); refused != nil || err != nil {
			return errors.Join(refused, err)
		}
	}
	running, ended := context.WithCancel(context.Background())
	goThen(main, ended)
	if m.IsCurrent() {
		_ = m.Serve(running) // It can only report that main has ended.
		m.Poll()
	}
	<-running.Done()
	if exit != nil {
		return m.Do(context.Background(), exit)
	}
	_ = m.Do(context.Background(), func() {}) // This waits for main's posts. If the queue is closed, they run as it drains.
	return nil
}

// goThen runs main on a new goroutine, and then ended, after a Goexit too. After a
// panic it must not: the program could exit with success before the crash was printed.
func goThen(main, ended func()) {
	go func() {
		defer func() {
			if v := recover(); v != nil {
				panic(v)
			}
			ended()
		}()
		main()
	}()
}

// Attach applies config to the main thread, which the caller goes on to serve.
func (m *Main) Attach(config Config) (detach func(), err error) {
	s := m.mustBeMain("Attach")
	if m.configured.Load() || s.loop.depth > 0 {
		return nil, errConfigured
	}
	if err := m.configure(&config); err != nil {
		return nil, err
	}
	m.id.serving.Store(true)
	defer func() {
		if !s.started {
			s.tearDown()
			m.unconfigure()
		}
	}()
	if err := s.setUp(config); err != nil {
		return nil, err
	}
	s.loop.rearm() // Calls may be waiting, and the caller may wait before it polls.
	attached := true
	return func() {
		if m.mustBeMain("detach"); !attached {
			return
		}
		if s.loop.depth > 0 {
			panic("mainthread: detach called inside Poll, Loop or Serve: let that return first")
		}
		attached = false
		defer m.unconfigure()
		m.shut()
		s.serve(nil)
	}, nil
}

// Serve serves the main thread until ctx ends or the queue is closed and empty.
func (m *Main) Serve(ctx context.Context) (err error) {
	s := m.mustBeMain("Serve")
	if err := checkLockedText(); err != nil {
		return err
	}
	woken := chanstat.Mute(make(chan struct{}, 1))
	wake := func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
	unwinding := s.unwinding
	for returned := false; !returned; s.unwinding = unwinding {
		s.inCoroutine(func() {
			err = m.Loop(ctx, func() { <-woken }, wake)
			returned = true
		})
	}
	return err
}
