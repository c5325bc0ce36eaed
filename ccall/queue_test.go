//go:build cgo

package ccall_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/treadle/treadle/ccall"
	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/test/cfixture"
	"github.com/treadle/treadle/internal/test/testutil"
)

// receiveAll returns copies of the messages that one Receive delivers.
func receiveAll(ctx context.Context, q *ccall.Queue) (msgs [][]byte, err error) {
	err = q.Receive(ctx, func(msg []byte) { msgs = append(msgs, bytes.Clone(msg)) })
	return msgs, err
}

func TestQueueAgainstModel(t *testing.T) {
	rng, ctx := rand.New(rand.NewPCG(3, 4)), patient(t)
	for round := range 60 {
		size := 64 << (round % 4)
		q := newQueue(t, size-round%7)
		var (
			model [][]byte
			used  int
			stats ccall.QueueStats
		)
		receive := func() {
			err := q.Receive(ctx, func(msg []byte) {
				if !bytes.Equal(msg, model[0]) || cap(msg) != len(msg) || uintptr(unsafe.Pointer(unsafe.SliceData(msg)))%8 != 0 {
					t.Fatalf("got %x at %p, want %x", msg, msg, model[0])
				}
				model, used = model[1:], 0
			})
			if err != nil || len(model) > 0 {
				t.Fatalf("Receive gave %v and left %d", err, len(model))
			}
		}
		for range 150 {
			if len(model) > 0 && rng.IntN(6) == 0 {
				receive()
			}
			msg := bytes.Repeat([]byte{byte(rng.Int())}, rng.IntN(1+size/2)>>rng.IntN(3))
			need := 8 + (len(msg)+7)&^7
			switch got := cfixture.Push(q, msg); {
			case got == ccall.PushTooBig && len(msg) > q.MaxMessage():
				stats.TooBig++
			case got == ccall.PushOK && len(msg) <= q.MaxMessage() && used+need <= size:
				model, used = append(model, msg), used+need
			case got == ccall.PushFull && len(model) > 0 && used+need > size/2: // padding takes under half
				stats.Full++
			default:
				t.Fatalf("pushing %d bytes with %d of %d used gave %d", len(msg), used, size, got)
			}
		}
		must(t, q.Close())
		if got := cfixture.Push(q, nil); got != ccall.PushClosed || q.Stats() != stats {
			t.Fatalf("after Close: push gave %d; stats are %+v, want %+v", got, q.Stats(), stats)
		}
		if len(model) > 0 {
			receive()
		}
		if _, err := receiveAll(ctx, q); !errors.Is(err, ccall.ErrClosed) {
			t.Fatalf("a drained queue gave %v", err)
		}
	}
}

// Close comes in the midst of pushing, from the callback or from outside.
func TestQueueStress(t *testing.T) {
	for round := range effort(24) {
		q := newQueue(t, 512<<(round%3*3))
		var (
			waits    [4]func() cfixture.Sent
			next     [4]int
			total    int
			wg       sync.WaitGroup
			accepted int
			full     uint64
		)
		for id := range waits {
			waits[id] = cfixture.Producer{Queue: q, ID: id, Count: math.MaxInt32, MaxExtra: 100, Retry: true}.Start()
		}
		check := func(msg []byte) {
			e, extra := cfixture.Parse(msg)
			if int(e.Seq) != next[e.Producer] || !bytes.Equal(extra, bytes.Repeat([]byte{byte(e.Seq)}, int(e.Seq%101))) {
				t.Errorf("got %+v %x, want number %d", e, extra, next[e.Producer])
			}
			next[e.Producer] = int(e.Seq) + 1
			if total++; total == 100<<(round%3*3) && round%2 == 0 {
				must(t, q.Close())
			} else if total == 100<<(round%3*3) {
				wg.Go(func() { must(t, q.Close()) })
			}
		}
		for range 2 {
			wg.Go(func() {
				var err error
				for ctx := patient(t); err == nil; {
					err = q.Receive(ctx, check)
				}
				if !errors.Is(err, ccall.ErrClosed) {
					t.Error(err, q.Close())
				}
			})
		}
		wg.Wait()
		for _, wait := range waits {
			sent := wait()
			accepted, full = accepted+sent.Accepted, full+uint64(sent.Full)
		}
		if accepted != total || full != q.Stats().Full {
			t.Fatalf("accepted %d, delivered %d; refused %d, counted %+v", accepted, total, full, q.Stats())
		}
	}
}

func TestEveryPushWakesTheReceiver(t *testing.T) {
	there, back, ctx := newQueue(t, 64), newQueue(t, 64), patient(t)
	var wg sync.WaitGroup
	cfixture.Push(there, nil)
	for _, pair := range [][2]*ccall.Queue{{there, back}, {back, there}} {
		wg.Go(func() {
			for i := 0; i < effort(600) && !t.Failed(); i++ {
				must(t, pair[0].Receive(ctx, func([]byte) {}))
				cfixture.Push(pair[1], nil)
			}
		})
	}
	wg.Wait()
}

func TestReceiveEnds(t *testing.T) {
	q := newQueue(t, 64)
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
		if _, err := receiveAll(ctx, q); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v at the deadline", err)
		}
		cancel()
	}
	time.AfterFunc(2*time.Millisecond, func() { cfixture.Push(q, []byte("late")) })
	if msgs, err := receiveAll(patient(t), q); len(msgs) != 1 {
		t.Errorf("got %q and %v after a cancelled Receive", msgs, err)
	}
	time.AfterFunc(2*time.Millisecond, func() { _ = q.Close() })
	if _, err := receiveAll(patient(t), q); !errors.Is(err, ccall.ErrClosed) {
		t.Errorf("got %v at Close", err)
	}
}

func TestReceiveIsNotKeptGoingByPushes(t *testing.T) {
	q, n := newQueue(t, 256), 0
	cfixture.Push(q, nil)
	must(t, q.Receive(patient(t), func([]byte) {
		if n++; n < 1000 {
			cfixture.Push(q, nil)
		}
	}))
	if n != 1 {
		t.Errorf("%d messages were delivered, and one was ready", n)
	}
}

func TestReceiveSurvivesAPanic(t *testing.T) {
	q := newQueue(t, 64)
	cfixture.Push(q, []byte("first"))
	cfixture.Push(q, []byte("second"))
	got := testutil.Recovered(func() { must(t, q.Receive(patient(t), func([]byte) { panic("boom") })) })
	if msgs, err := receiveAll(patient(t), q); got != "boom" || len(msgs) != 1 || string(msgs[0]) != "second" {
		t.Errorf("recovered %v, then got %q and %v", got, msgs, err)
	}
}

// It takes over 512 queues to use up a control block's tickets.
func TestOldContextNeverReachesANewQueue(t *testing.T) {
	seen := map[unsafe.Pointer]bool{}
	first := newQueue(t, 64)
	must(t, first.Close())
	for range 600 {
		q := newQueue(t, 64)
		_, context := q.Producer()
		if seen[context] || cfixture.Push(first, nil) != ccall.PushClosed || cfixture.Push(q, nil) != ccall.PushOK {
			t.Fatalf("context %p is confused with another", context)
		}
		seen[context] = true
		must(t, q.Close())
	}
}

func TestBadQueueSize(t *testing.T) {
	for _, size := range []int{-1, 0, 1<<30 + 1, math.MaxInt} {
		if _, err := ccall.NewQueue(size); err == nil {
			t.Errorf("size %d was accepted", size)
		}
	}
}

// A thread that ended in mid-push would leave Close waiting for ever.
func TestPushIsNotACancellationPoint(t *testing.T) {
	if ccall.Checked || runtime.GOOS != "linux" && runtime.GOOS != "freebsd" {
		t.Skip("holds only on Linux and FreeBSD, and sanitizers intercept pthread_cancel")
	}
	inChild(t, func() {
		q, err := ccall.NewQueue(64)
		must(t, err)
		received := make(chan error, 1)
		go func() { received <- q.Receive(patient(t), func([]byte) {}) }()
		testutil.Eventually(t, "the receiver to sleep", q.Asleep)
		if sent := (cfixture.Producer{Queue: q, Count: 1, Cancelled: true}).Start()(); sent.Accepted != 1 {
			t.Fatal("the push did not return")
		}
		must(t, errors.Join(<-received, q.Close()))
	})
}

func TestReceiveInsideReceivePanics(t *testing.T) {
	if rt.G() == 0 {
		t.Skip("goroutines cannot be told apart cheaply in this build")
	}
	q := newQueue(t, 64)
	cfixture.Push(q, nil)
	got := testutil.Recovered(func() {
		_ = q.Receive(patient(t), func([]byte) { _ = q.Receive(patient(t), func([]byte) {}) })
	})
	wantText(t, fmt.Sprint(got), "on the same Queue")
	cfixture.Push(q, nil)
	must(t, q.Receive(patient(t), func([]byte) {}))
}
