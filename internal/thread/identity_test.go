package thread

import (
	"context"
	"testing"
)

func newThread(callers int) *Thread { return new(Thread).init(callers) }

func started(t *testing.T) *Thread {
	th, err := Start(Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = th.Close() })
	return th
}

// The caller reads its id and is preempted, and a new Thread takes its OS thread.
func TestCallerIsNotTheThreadThatTookItsPlace(t *testing.T) {
	var th *Thread
	got := threadAt(func() uint64 {
		if th != nil {
			return self()
		}
		th = started(t)
		return th.id.osThread.Load()
	})
	if got != nil {
		t.Error("the caller was taken for the new Thread")
	}
	if err := th.Do(context.Background(), func() { got = current() }); err != nil || got != th {
		t.Errorf("on the thread, current is %p, want %p; error %v", got, th, err)
	}
}

// The caller is preempted, the Thread ends, and the caller resumes under its id.
func TestCallerIsNotTheThreadWhoseIDItReuses(t *testing.T) {
	th := started(t)
	id := th.id.osThread.Load()
	if th.id.isAt(func() uint64 { _ = th.Close(); return id }) {
		t.Error("the caller was taken for the Thread that ended")
	}
}

// A Thread's goroutine has left its OS thread, and a new Thread has taken that.
func TestLostThreadLeavesItsSuccessorRegistered(t *testing.T) {
	th := started(t)
	lost := new(Thread)
	lost.id.osThread.Store(th.id.osThread.Load())
	unregister(lost)
	var got *Thread
	if err := th.Do(context.Background(), func() { got = current() }); err != nil || got != th {
		t.Errorf("on the thread, current is %p, want %p; error %v", got, th, err)
	}
}
