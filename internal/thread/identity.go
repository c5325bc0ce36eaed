package thread

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

// self identifies the calling OS thread among those alive. The thread and not the
// goroutine is what counts, since a call may start a coroutine.
//
// The answer can be stale at once: an unlocked caller may be preempted, and a new
// Thread may take the OS thread that it was on. Only isAt draws a conclusion from it.
func self() uint64 {
	if m := rt.M(); m != 0 {
		return uint64(m)
	}
	return sys.ThreadID() // This may be a system call.
}

// An identity says where a Thread is served. The thread writes it, and anybody reads it.
type identity struct {
	osThread  atomic.Uint64  // the OS thread's self, or 0
	goroutine atomic.Uintptr // the one that serves it, or 0 if that is not known
	serving   atomic.Bool    // it is between its Init and Exit hooks
	name      string         // constant: what messages call it
}

// threads maps each served thread's self to its *Thread.
var threads sync.Map

// register records that t is the calling thread, to which the caller is locked.
func register(t *Thread) {
	t.id.osThread.Store(self())
	threads.Store(t.id.osThread.Load(), t)
}

// unregister comes before the thread exits, after which its id may be reused.
// If t has lost its thread, the id may be another Thread's already.
func unregister(t *Thread) { threads.CompareAndDelete(t.id.osThread.Swap(0), t) }

// current returns the Thread that the caller is on, or nil.
func current() *Thread { return threadAt(self) }

// IsCurrent reports whether the caller is on the thread.
func (t *Thread) IsCurrent() bool { return t.id.isAt(self) }

// threadAt is current. Like isAt, it takes self as an argument for the sake of tests.
func threadAt(self func() uint64) *Thread {
	v, _ := threads.Load(self())
	if t, ok := v.(*Thread); ok && t.id.isAt(self) {
		return t
	}
	return nil
}

// isAt is IsCurrent. An id is a Thread's for one stretch of time, in which no other
// goroutine runs on that OS thread. The two loads show that self was called within it, and
// not before the Thread began, or after it ended and the id was reused.
func (id *identity) isAt(self func() uint64) bool {
	at := id.osThread.Load()
	return at == self() && at == id.osThread.Load()
}

// hasMoved reports whether the caller is the serving goroutine, and has left its thread.
func (id *identity) hasMoved() bool {
	g := id.goroutine.Load()
	return g != 0 && g == rt.G() && !id.isAt(self)
}

// AssertCurrent panics unless the caller is on the thread.
func (t *Thread) AssertCurrent() {
	if !t.IsCurrent() {
		t.wrongThread()
	}
}

func (t *Thread) wrongThread() {
	if t.main != nil && t.main.onMain() {
		return
	}
	actual := "another thread"
	if u := current(); u != nil {
		actual = u.id.name
	}
	// The stack is in the value, so that it outlasts a recover.
	panic(fmt.Errorf("treadle: this code must run on %s, but is on %s:\n\n%s", t.id.name, actual, debug.Stack()))
}
