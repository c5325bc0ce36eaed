package workers

import (
	"net/http"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/cases/toolkit"
)

type Loose struct{ calls chan func() }

func NewLoose(stop chan bool) *Loose {
	l := &Loose{make(chan func())}
	go func() {
		for {
			select {
			case <-stop:
				return
			case f := <-l.calls:
				f() // want `PtraceCont relies on the thread's debugging session, but a new goroutine runs on any thread`
			}
		}
	}()
	return l
}

func (l *Loose) Resume(pid int) { l.calls <- func() { syscall.PtraceCont(pid, 0) } }

type Tracer struct{ calls chan func() }

func NewTracer() *Tracer {
	t := &Tracer{make(chan func())}
	go t.serve()
	return t
}

func (t *Tracer) serve() {
	runtime.LockOSThread()
	for f := range t.calls {
		f()
	}
}

func (t *Tracer) do(f func())    { t.calls <- func() { f() } }
func (t *Tracer) Attach(pid int) { t.calls <- func() { syscall.PtraceAttach(pid) } }
func (t *Tracer) Resume(pid int) { t.do(func() { syscall.PtraceCont(pid, 0) }) }

func (t *Tracer) Detach(pid int) {
	syscall.PtraceDetach(pid) // want `which serve sets up on its own thread, but this runs on the caller's thread`
}

func (t *Tracer) Show() {
	t.do(func() {
		toolkit.Init() // want `must run on the main thread, but a goroutine with a thread of its own does not`
	})
}

func Isolate(back int) {
	runtime.LockOSThread()
	unix.Unshare(unix.CLONE_NEWNS) // want `with a working directory of its own`
	if unix.Setns(back, unix.CLONE_NEWNS) == nil {
		runtime.UnlockOSThread()
	}
}

func Host() {
	os.Open("/proc/self/ns/mnt") // want `may be the one that this package changes`
	os.Open("/proc/self/ns/net")
}

func Handle(w http.ResponseWriter, r *http.Request) {
	unix.Setns(3, 0) // want `an HTTP handler -> Handle`
}

// Visit does its work on the same thread.
func Visit(target, host int) {
	unix.Setns(target, unix.CLONE_NEWUTS) // want `no lock held until`
	defer unix.Setns(host, unix.CLONE_NEWUTS)
}

func Early(pid int) error {
	runtime.LockOSThread()
	if pid == 0 {
		return os.ErrInvalid // want `this return skips the`
	}
	defer func() { runtime.UnlockOSThread() }()
	return nil
}

func Probe(target int) {
	runtime.LockOSThread()
	unix.Setns(target, unix.CLONE_NEWUTS) // want `so its caller stays there`
	unix.Sethostname(nil)
}

func Rename(target int, work func() error) error {
	runtime.LockOSThread()
	host, _ := unix.Open("/proc/thread-self/ns/uts", 0, 0)
	if err := unix.Setns(target, unix.CLONE_NEWUTS); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err // want `this return skips the`
	}
	if err := unix.Setns(host, unix.CLONE_NEWUTS); err != nil {
		return err
	}
	runtime.UnlockOSThread()
	return nil
}
