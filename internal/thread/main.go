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

// A mainState is what only the main Thread has. It is in one of three stages:
//
//	stage       serving  configured  reached by
//	unserved    no       no          the start; the end of Init; detaching
//	adopted     yes      no          Poll, Loop or Serve while it is unserved
//	configured  yes      yes         Init or Attach, from either of the others
//
// The queue is closed from the end of Init's function, or from detaching, until
// the thread is next served.
type mainState struct {
	configured atomic.Bool
	foreign    atomic.Bool // Go did not start on the process's first thread

	// Written by the thread alone; see grace.go.
	grace grace
	last  lastRound

	// wrapOnPanic gives package mainthread's handler for a Config's, which may be nil.
	wrapOnPanic func(panicHandler) panicHandler

	// Guarded by Thread.endMu; see unserved.go.
	latePosts   []func()
	lateCallers []*call
}

// NewMain returns a Thread for the calling OS thread, and locks the caller to
// it for good. Calls wait in its queue until it is served.
func NewMain(wrapOnPanic func(panicHandler) panicHandler) *Thread {
	relock(0, LockReserve) // Other packages' init functions may unlock too.
	t := newThread(ReadyCallers)
	t.main, t.wrapOnPanic = true, wrapOnPanic
	t.foreign.Store(!sys.IsFirstThread())
	t.register()
	t.warnIfUnserved()
	return t
}

// Serving reports whether the thread is between its Init and Exit hooks.
func (t *Thread) Serving() bool { return t.serving.Load() }

// onMain reports whether the caller is on the main thread. If Go is a library in
// another language's program, that is not where NewMain ran, and the Thread moves
// to it when it is first seen.
func (t *Thread) onMain() bool {
	if t.IsCurrent() {
		return sys.IsMainThread()
	}
	if !t.foreign.Load() || t.Serving() {
		return false
	}
	runtime.LockOSThread()
	if !sys.IsFirstThread() || !t.foreign.Swap(false) {
		runtime.UnlockOSThread()
		return false
	}
	relock(1, LockReserve)
	t.unregister()
	t.register()
	return true
}

// mustBeMain panics, in the name of that function of package mainthread, unless
// the caller is on the main thread.
func (t *Thread) mustBeMain(function string) {
	if !t.onMain() {
		panic("mainthread: " + function + " is not on the main thread: call it directly from func main or TestMain, not from a goroutine or a test; " +
			"if you do, some package has undone the main goroutine's locks with runtime.UnlockOSThread")
	}
}

// adopt lets a program that has called neither Init nor Attach serve the main
// thread, and reports whether the caller is on it.
func (t *Thread) adopt() bool {
	if !t.onMain() {
		return false
	}
	t.config = Config{OnPanic: t.wrapOnPanic(nil)}
	t.configureInbox(&t.config)
	t.serving.Store(true)
	t.reopen()
	return true
}

// configure begins the configured stage.
func (t *Thread) configure(config *Config) error {
	if err := checkConfig(config); err != nil {
		return err
	}
	config.OnPanic = t.wrapOnPanic(config.OnPanic)
	t.started = false
	t.configured.Store(true)
	t.setHook(nil)
	t.reopen()
	return nil
}

func (t *Thread) unconfigure() {
	t.serving.Store(false)
	t.configured.Store(false)
	t.warnIfUnserved()
}

// Init runs main on a new goroutine and serves t until main has ended. If the Init
// hook fails, main does not run and the calls that were waiting still wait.
func (t *Thread) Init(config Config, main func()) error {
	if t.configured.Load() || t.Serving() && (!t.IsCurrent() || t.polls > 0) {
		return t.initNested(config, main)
	}
	t.mustBeMain("Init")
	if err := t.configure(&config); err != nil {
		return err
	}
	defer t.unconfigure()
	c := t.calls.get()
	c.fn = func() {
		if c.err = t.setUp(config); c.err == nil {
			goThen(main, t.shut)
		}
	}
	t.serve(c)
	return t.calls.settle(c)
}

// initNested is Init while somebody else serves the thread.
func (t *Thread) initNested(config Config, main func()) (err error) {
	init, exit := config.Init, config.Exit
	if config.Init, config.Exit = nil, nil; !reflect.ValueOf(config).IsZero() {
		return errConfigured
	}
	if init != nil {
		if refused := t.Do(context.Background(), func() { err = init() }); refused != nil || err != nil {
			return errors.Join(refused, err)
		}
	}
	running, ended := context.WithCancel(context.Background())
	goThen(main, ended)
	if t.IsCurrent() {
		_ = t.Serve(running) // It can only report that main has ended.
		t.Poll()
	}
	<-running.Done()
	if exit != nil {
		return t.Do(context.Background(), exit)
	}
	_ = t.Do(context.Background(), func() {}) // This waits for main's posts. If the queue is closed, they run as it drains.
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
func (t *Thread) Attach(config Config) (detach func(), err error) {
	t.mustBeMain("Attach")
	if t.configured.Load() || t.polls > 0 {
		return nil, errConfigured
	}
	if err := t.configure(&config); err != nil {
		return nil, err
	}
	t.serving.Store(true)
	defer func() {
		if !t.started {
			t.tearDown()
			t.unconfigure()
		}
	}()
	if err := t.setUp(config); err != nil {
		return nil, err
	}
	t.endPoll() // Calls may be waiting, and the caller may wait before it polls.
	attached := true
	return func() {
		if t.mustBeMain("detach"); !attached {
			return
		}
		if t.polls > 0 {
			panic("mainthread: detach called inside Poll, Loop or Serve: let that return first")
		}
		attached = false
		defer t.unconfigure()
		t.shut()
		t.serve(nil)
	}, nil
}

// Serve serves the main thread until ctx ends or the queue is closed and empty.
func (t *Thread) Serve(ctx context.Context) (err error) {
	t.mustBeMain("Serve")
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
	unwinding := t.unwinding
	for returned := false; !returned; t.unwinding = unwinding {
		t.inCoroutine(func() {
			err = t.Loop(ctx, func() { <-woken }, wake)
			returned = true
		})
	}
	return err
}
