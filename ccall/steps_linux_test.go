//go:build cgo

package ccall_test

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

// These tests take the real protocols through the interleavings that matter, one
// step at a time. .ci/mutations/ccall.txt shows that they notice a broken one.

// signalled reports whether a notifier has been signalled, and resets it.
func signalled(descriptor uintptr) bool {
	_, err := unix.Read(int(descriptor), make([]byte, 8))
	return err == nil
}

func TestStepsOfSleepingAndWaking(t *testing.T) {
	q := newQueue(t, 64)
	for i := range 10 { // around the buffer, and over old headers
		cfixture.Push(q, []byte("early"))
		if q.MaySleep() || signalled(q.Descriptor()) {
			t.Fatalf("round %d: the receiver sleeps with a message ready, or was signalled while awake", i)
		}
		if q.Drain() != 1 || !q.MaySleep() {
			t.Fatalf("round %d: the receiver finds a message that it has had", i)
		}
		if cfixture.Push(q, []byte("first")); !signalled(q.Descriptor()) {
			t.Fatalf("round %d: a push does not wake the receiver", i)
		}
		if cfixture.Push(q, []byte("second")); signalled(q.Descriptor()) {
			t.Fatalf("round %d: two pushes signal for one sleep", i)
		}
		if n := q.Drain(); n != 2 {
			t.Fatalf("round %d: %d of 2 messages arrive", i, n)
		}
	}
}

// stopPush starts a push, and returns once it has touched the guard page.
func stopPush(t *testing.T, g *cfixture.Gate, push, context unsafe.Pointer, msg []byte) (finish func() int) {
	if ccall.Sanitized {
		t.Skip("the sanitizers have fault handlers of their own")
	}
	a := &cfixture.PushArgs{Push: push, Context: context, Msg: &msg[0], N: len(msg)}
	w := newWorkers(t, ccall.WorkersConfig{})
	t.Cleanup(func() { g.Open.Store(1) })
	result := start(patient(t), w, cfixture.CallPush, a)
	testutil.Eventually(t, "the push to stop", func() bool { return g.Entered.Load() == 1 })
	return func() int {
		g.Open.Store(1)
		must(t, <-result)
		return a.Result
	}
}

func TestStepsOfAPushInProgress(t *testing.T) {
	inChild(t, func() {
		q := newQueue(t, 256)
		page, g := cfixture.GuardPage()
		push, context := q.Producer()
		finish := stopPush(t, g, push, context, page[:8])
		if cfixture.Push(q, nil) != ccall.PushOK || q.Drain() != 0 {
			t.Fatal("a message arrives before it has been copied, or holds up another push")
		}
		closed := make(chan error, 1)
		go func() { closed <- q.Close() }()
		testutil.Eventually(t, "pushes to be refused", func() bool {
			return cfixture.Push(q, make([]byte, 256)) == ccall.PushClosed
		})
		if time.Sleep(200 * time.Millisecond); q.Sealed() {
			t.Fatal("Close does not wait for the push")
		}
		if result, err := finish(), <-closed; result != ccall.PushOK || err != nil || q.Drain() != 2 {
			t.Errorf("the push gave %d and Close %v, or a message was lost", result, err)
		}
	})
}

// The push has seen the queue open, and stops at its first write: adding to users.
func TestStepsOfAPushOvertakenByClose(t *testing.T) {
	inChild(t, func() {
		control, g := cfixture.GuardPage()
		context := unsafe.Pointer(&control[0])
		must(t, unix.Mprotect(control, unix.PROT_READ|unix.PROT_WRITE))
		binary.NativeEndian.PutUint64(control, uint64(uintptr(context))) // open
		binary.NativeEndian.PutUint64(control[16:], 16)                  // size: too small for any message
		must(t, unix.Mprotect(control, unix.PROT_READ))
		push, _ := newQueue(t, 64).Producer()
		finish := stopPush(t, g, push, context, []byte("late"))
		must(t, unix.Mprotect(control, unix.PROT_READ|unix.PROT_WRITE))
		clear(control[:8])
		if result := finish(); result != ccall.PushClosed {
			t.Errorf("the push gave %d", result)
		}
	})
}

func TestStepsOfGivingSpaceBack(t *testing.T) {
	q := newQueue(t, 64)
	msg := make([]byte, q.MaxMessage())
	cfixture.Push(q, msg)
	cfixture.Push(q, msg)
	var results []int
	must(t, q.Receive(patient(t), func([]byte) { results = append(results, cfixture.Push(q, msg)) }))
	if !slices.Equal(results, []int{ccall.PushFull, ccall.PushOK}) || q.Drain() != 1 {
		t.Errorf("pushes beside the first and the second message gave %v", results)
	}
}

func TestStepsOfCloseDuringReceive(t *testing.T) {
	q, n := newQueue(t, 64), 0
	cfixture.Push(q, nil)
	must(t, q.Receive(patient(t), func([]byte) { must(t, q.Close()) }))
	if err := q.Receive(patient(t), func([]byte) { n++ }); n != 0 || !errors.Is(err, ccall.ErrClosed) {
		t.Errorf("got %d more messages and %v", n, err)
	}
}

// steppedWorkers has one thread, and delivers only when the test collects.
// occupy gives the thread a call that blocks, so all before it have finished.
func steppedWorkers(t *testing.T) (w *ccall.Workers, occupy func() (ccall.Job, *cfixture.Gate)) {
	var pins runtime.Pinner
	t.Cleanup(pins.Unpin)
	w = newWorkers(t, ccall.WorkersConfig{Max: 1})
	testutil.Eventually(t, "dispatch to be idle", w.Idle)
	return w, func() (ccall.Job, *cfixture.Gate) {
		g := newGate(t)
		pins.Pin(g)
		j := w.Submit(cfixture.Wait, unsafe.Pointer(g), false)
		testutil.Eventually(t, "the call to start", func() bool { return g.Entered.Load() == 1 })
		return j, g
	}
}

func TestStepsOfCollecting(t *testing.T) {
	w, occupy := steppedWorkers(t)
	for _, n := range []int{1, 256, 600, 1} { // around the number collected at a time
		var last ccall.Job
		for range n {
			last = w.Submit(cfixture.Nothing, nil, false)
		}
		_, g := occupy()
		if !signalled(w.Descriptor()) {
			t.Fatalf("%d calls are done, and nothing says so", n)
		}
		if w.Collect(); !last.Delivered() {
			t.Fatalf("the last of %d outcomes is left behind", n)
		}
		g.Open.Store(1)
	}
}

func TestStepsOfWatching(t *testing.T) {
	w, occupy := steppedWorkers(t)
	j := w.Submit(cfixture.Nothing, nil, true)
	occupy()
	if w.Collect(); j.Delivered() || signalled(w.Descriptor()) {
		t.Fatal("a watched call is also delivered")
	}
	if !w.Watch(j) {
		t.Error("the watcher misses a call that is done")
	}
	if j = w.Submit(cfixture.Nothing, nil, true); w.Watch(j) || w.Idle() {
		t.Error("nobody waits for a call that has outlasted its watcher")
	}
}

func TestStepsOfCancelling(t *testing.T) {
	w, occupy := steppedWorkers(t)
	running, _ := occupy()
	queued := w.Submit(cfixture.Nothing, nil, false)
	if w.Cancel(running) || w.Cancel(queued.Earlier()) {
		t.Fatal("a call is cancelled while it runs, or by another's caller")
	}
	if !w.Cancel(queued) || w.Stats().Queued != 0 {
		t.Error("a queued call is not cancelled")
	}
}

func TestACallWakesAnIdleWorker(t *testing.T) {
	w := newWorkers(t, ccall.WorkersConfig{Max: 1, IdleTimeout: time.Hour})
	for range 2 {
		must(t, ccall.Offload(patient(t), w, cfixture.Nothing, new(int)))
		time.Sleep(20 * time.Millisecond) // lets the worker fall asleep
	}
}
