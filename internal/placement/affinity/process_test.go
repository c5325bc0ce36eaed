package affinity

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

var errRefused = errors.New("refused by the test")

// twoCPUs returns the allowed set and two of its CPUs.
func twoCPUs(t *testing.T) (all, a, b cpuset.Set) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows moves a process in one call")
	}
	m, all, a, b := open(t)
	must(t, m.Close())
	return all, a, b
}

// intercept has before see each change of a mask first, and refuse it by an error.
func intercept(t *testing.T, before func(task int) error) {
	set := func(f func(int, []byte) error) {
		state.Mu.Lock()
		defer state.Mu.Unlock()
		setTaskMask = f
	}
	set(func(task int, mask []byte) error {
		if err := before(task); err != nil {
			return err
		}
		return sys.SetTaskMask(task, mask)
	})
	t.Cleanup(func() { set(sys.SetTaskMask) })
}

func TestPinProcessIsWholeOrUndone(t *testing.T) {
	all, a, b := twoCPUs(t)
	pinned, ownCall := newWorker(t), newWorker(t)
	var unpin func() error
	pinned.do(func() { unpin, _ = PinThread(b) })
	must(t, sys.SetTaskMask(ownCall.task, []byte(b)))
	workers := []*worker{newWorker(t), newWorker(t), newWorker(t)}
	var refuser int
	intercept(t, func(task int) error {
		if task != refuser {
			return nil
		}
		// This one stands for a child of a thread that has moved already.
		born := newWorker(t)
		workers = append(workers, born)
		return errors.Join(errRefused, sys.SetTaskMask(born.task, []byte(a)))
	})
	for _, w := range slices.Clone(workers) {
		refuser = w.task
		if err := PinProcess(a); !errors.Is(err, errRefused) {
			t.Fatalf("PinProcess: %v", err)
		}
		for _, w := range workers {
			w.expect(t, all)
		}
		pinned.expect(t, b)
		ownCall.expect(t, b)
		if got, err := Allowed(); got != all || err != nil {
			t.Fatalf("Allowed() = %v, %v", got, err)
		}
	}
	pinned.do(func() { _ = unpin() })
	pinned.expect(t, all) // not the set that was asked for
}

// The new threads stand for children of threads that have yet to move.
func TestPinProcessReachesThreadsBornMeanwhile(t *testing.T) {
	all, a, _ := twoCPUs(t)
	workers := []*worker{newWorker(t)}
	intercept(t, func(task int) error {
		if len(workers) == 4 || task != workers[len(workers)-1].task {
			return nil
		}
		born := newWorker(t)
		workers = append(workers, born)
		return sys.SetTaskMask(born.task, []byte(all))
	})
	if must(t, PinProcess(a)); len(workers) != 4 {
		t.Errorf("only %d of 4 threads were reached", len(workers))
	}
	for _, w := range workers {
		w.expect(t, a)
	}
}

func TestMoveIsUndoneByClose(t *testing.T) {
	twoCPUs(t)
	m, all, a, _ := open(t)
	workers := []*worker{newWorker(t), newWorker(t), newWorker(t)}
	intercept(t, func(task int) error {
		if task == workers[1].task {
			return errRefused
		}
		return nil
	})
	if _, err := m.Move(a); !errors.Is(err, errRefused) {
		t.Fatalf("Move: %v", err)
	}
	must(t, m.Close())
	for _, w := range workers {
		w.expect(t, all)
	}
}
