package affinity

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a mover, the allowed set, and two of its CPUs.
func open(t *testing.T) (m *Mover, all, a, b cpuset.Set) {
	testutil.SpareThreads(16)
	m, err := NewMover()
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	must(t, err)
	all = m.Allowed()
	t.Cleanup(func() { must(t, errors.Join(m.Close(), PinProcess(all))) })
	cpus := slices.Collect(all.All())
	if len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	return m, all, cpuset.Of(cpus[0]), cpuset.Of(cpus[1])
}

// move moves the mover as the controller does, with a check after.
func move(t *testing.T, m *Mover, s cpuset.Set) {
	t.Helper()
	if changed, err := m.Move(s); changed || err != nil {
		t.Fatalf("Move(%v) = %v, %v", s, changed, err)
	}
	if changed, err := m.Check(); changed || err != nil {
		t.Fatalf("Check() = %v, %v", changed, err)
	}
}

// A worker is a thread that runs what it is given.
type worker struct {
	task  int
	calls chan func()
}

func newWorker(t *testing.T) *worker {
	w := &worker{calls: make(chan func())}
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends too
		for f := range w.calls {
			f()
		}
	}()
	w.do(func() { w.task = sys.TaskID() })
	t.Cleanup(func() { close(w.calls) })
	return w
}

func (w *worker) do(f func()) {
	w.calls <- f
	w.calls <- func() {}
}

func (w *worker) expect(t *testing.T, want cpuset.Set) {
	t.Helper()
	if got, err := maskOf(w.task); got != want || err != nil {
		t.Fatalf("thread has CPUs %v, %v; want %v", got, err, want)
	}
}

// Random moves and pins, against a model: a thread has its pin, or else the mover's mask.
func TestMoverAgainstModel(t *testing.T) {
	m, all, a, b := open(t)
	type thread struct {
		*worker
		pin   cpuset.Set
		unpin func() error // nil if pinned by the bare system call
	}
	threads := []*thread{{worker: newWorker(t)}, {worker: newWorker(t)}, {worker: newWorker(t)}}
	random, inside := rand.New(rand.NewPCG(1, 2)), all
	for range 200 {
		th, s := threads[random.IntN(len(threads))], [...]cpuset.Set{all, a, b}[random.IntN(3)]
		var err error
		switch op := random.IntN(4); {
		case op < 2:
			move(t, m, s)
			inside = s
		case th.unpin != nil:
			th.do(func() { err = th.unpin() })
			th.pin, th.unpin = cpuset.Empty, nil
		case th.pin != cpuset.Empty:
			// The user lets go by asking for all, and the next sweep takes over.
			err, th.pin = sys.SetTaskMask(th.task, []byte(all)), cpuset.Empty
			move(t, m, inside)
		case op == 2:
			th.do(func() { th.unpin, err = PinThread(s) })
			th.pin = s
		case s != inside && s != all: // Otherwise the call changes nothing that can be seen.
			err, th.pin = sys.SetTaskMask(th.task, []byte(s)), s
		}
		must(t, err)
		for _, th := range threads {
			if th.pin == cpuset.Empty {
				th.expect(t, inside)
			} else {
				th.expect(t, th.pin)
			}
		}
		if got, err := Allowed(); got != all || err != nil {
			t.Fatalf("Allowed() = %v, %v", got, err)
		}
	}
	must(t, m.Close())
	for _, th := range threads {
		if th.unpin != nil {
			th.expect(t, th.pin)
			th.do(func() { _ = th.unpin() })
		} else if th.pin != cpuset.Empty {
			th.expect(t, th.pin)
			continue
		}
		th.expect(t, all)
	}
}

func TestThreadsBornInsideComeOut(t *testing.T) {
	m, all, a, _ := open(t)
	move(t, m, a)
	var born []*worker
	for range 40 { // more than the runtime has idle
		born = append(born, newWorker(t))
	}
	// This one stands for a thread that was half made during the move.
	_, err := m.Move(all)
	must(t, err)
	delete(m.seen, born[0].task)
	must(t, sys.SetTaskMask(born[0].task, []byte(a)))
	must(t, m.Close())
	for _, w := range born {
		w.expect(t, all)
	}
}

func TestMoverFollowsTheAllowedSet(t *testing.T) {
	m, all, a, b := open(t)
	w := newWorker(t)
	for _, c := range []struct{ inside, outside cpuset.Set }{{a, b}, {b, all}, {a, a}, {a, all}, {all, b}} {
		move(t, m, c.inside)
		// This is what "taskset -a" does.
		_, err := sweep{list: sys.Tasks, to: c.outside, ask: c.outside}.run()
		must(t, err)
		if changed, err := m.Check(); !changed || err != nil || m.Allowed() != c.outside {
			t.Fatalf("%+v: Check() = %v, %v, with CPUs %v allowed", c, changed, err, m.Allowed())
		}
		w.expect(t, c.outside)
	}
	must(t, m.Close())
	w.expect(t, b)
}

func TestMoveDoesNotUndoAChangeFromOutside(t *testing.T) {
	m, all, a, _ := open(t)
	w := newWorker(t)
	move(t, m, a)
	must(t, PinProcess(a))
	if changed, err := m.Move(all); !changed || err != nil {
		t.Errorf("Move() = %v, %v", changed, err)
	}
	w.expect(t, a)
}

func TestUnconfined(t *testing.T) {
	m, all, a, b := open(t)
	w := newWorker(t)
	inside := func(during func()) (mask cpuset.Set) {
		var err error
		w.do(func() { err = Unconfined(func() { _ = Unconfined(func() {}); during(); mask, _ = Thread() }) })
		must(t, err)
		return mask
	}
	move(t, m, a)
	if got := inside(func() {}); got != all {
		t.Errorf("unconfined, the thread has CPUs %v", got)
	}
	w.expect(t, a)

	// The mover may narrow in the midst of the call.
	move(t, m, all)
	entered, moved, result := make(chan bool), make(chan bool), make(chan cpuset.Set)
	go func() { result <- inside(func() { entered <- true; <-moved }) }()
	<-entered
	move(t, m, b)
	moved <- true
	if got := <-result; got != all {
		t.Errorf("unconfined during a move, the thread has CPUs %v", got)
	}
	w.expect(t, b)
	must(t, m.Close())
}

// A pin and Unconfined must judge a thread as the mover does.
func TestUnconfinedKnowsWhoseMaskItIs(t *testing.T) {
	m, all, a, _ := open(t)
	pinned := newWorker(t)
	must(t, sys.SetTaskMask(pinned.task, []byte(a)))
	move(t, m, a)
	var (
		got cpuset.Set
		err error
	)
	pinned.do(func() { err = Unconfined(func() { got, _ = Thread() }) })
	if got != a || err != nil {
		t.Errorf("a thread that its own call pinned to %v had CPUs %v, %v", a, got, err)
	}

	// This one stands for a thread that was half made during the move.
	late := newWorker(t)
	_, err = m.Move(all)
	must(t, err)
	delete(m.seen, late.task)
	must(t, sys.SetTaskMask(late.task, []byte(a)))
	late.do(func() { err = Unconfined(func() { got, _ = Thread() }) })
	if got != all || err != nil {
		t.Errorf("a thread born during the move had CPUs %v, %v", got, err)
	}
	late.expect(t, all)
	must(t, m.Close())
	pinned.expect(t, a)
}

func TestOneMoverAtATime(t *testing.T) {
	open(t)
	if _, err := NewMover(); !errors.Is(err, ErrInUse) {
		t.Errorf("second NewMover: %v", err)
	}
}
