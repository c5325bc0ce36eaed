package ccall

import (
	"context"
	"fmt"
	"syscall"
	"time"
	"unsafe"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/rt"
)

// Invariant: from submit until its outcome arrives or cancel succeeds, a job's
// argument is pinned and its caller is inside offload.

// Offload calls f(arg) on one of w's threads and waits for it. Calls start in
// the order they arrive. Waiting callers hold no thread, except that a goroutine
// which has w to itself keeps its own for a moment, as in a plain cgo call.
//
// A nil result means that f has returned, and an error that it never started:
// ctx ended while the call was queued, w is closed, arg breaks the package's
// rule on Go pointers, or w has no thread and could not start one. Once f has
// started, Offload waits for it whatever happens to ctx, so C never uses memory
// that the caller has taken back.
//
// f may call back into Go. If such a callback offloads to w, that call runs at
// once on the same thread, since it might otherwise wait for itself. If it
// offloads to other Workers whose threads all wait for it, it gets [ErrDeadlock]. Go
// holds a callback from a C thread until every package has been initialized, so
// an init function must not wait for such a call. If one does, a message on
// standard error says so.
func Offload[A any](ctx context.Context, w *Workers, f Func, arg *A) error {
	_, err := w.offload(ctx, f, unsafe.Pointer(arg), (*A)(nil))
	return err
}

// OffloadErrno is like [Offload], but clears errno before the call and returns
// it afterwards. The value means something only if f's own result says so.
func OffloadErrno[A any](ctx context.Context, w *Workers, f Func, arg *A) (syscall.Errno, error) {
	return w.offload(ctx, f, unsafe.Pointer(arg), (*A)(nil))
}

// outcome has the layout of C's treadle_outcome.
type outcome struct {
	job     uintptr
	errno   int32
	refused int32 // 0 or the system's error
}

// A reply carries the outcome of one call to its caller, and is then reused.
type reply chan outcome

// maxSpare is the most replies kept. With more, a burst of callers would leave more
// memory behind. With fewer, a crowd would allocate one for each call.
const maxSpare = 1024

func (w *Workers) offload(ctx context.Context, f Func, arg unsafe.Pointer, key typeKey) (syscall.Errno, error) {
	if f == nil {
		return 0, errNilFunc
	}
	l := layoutOf(key)
	if l.err != nil {
		return 0, l.err
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if arg != nil {
		p := getPins()
		defer putPins(p)
		p.hold(arg)
		p.add(l, arg)
		if err := p.check(); err != nil {
			return 0, err
		}
	}

	var (
		c   call
		o   outcome
		err error
	)
	from := cOwnJob()
	switch {
	case from.job == 0:
		c, o, err = w.submit(f, arg)
	case w.isClosed(): // Its pool may have been freed, and another be at that address.
		return 0, ErrClosed
	case from.pool == w.pool:
		return cCall(f, arg), nil
	default:
		end, refused := w.beginNested(from, func() call { c, o, err = w.submit(f, arg); return c })
		if refused != nil {
			return 0, refused
		}
		defer end()
	}
	if c.reply != nil {
		// A nested call is known by its reply until it ends, so no other may have that.
		if o, err = w.await(ctx, c); from.job == 0 {
			w.recycle(c.reply)
		}
	}
	switch {
	case err != nil:
		return 0, err
	case o.refused != 0:
		return 0, fmt.Errorf("ccall: no worker thread could take the call: %w", syscall.Errno(o.refused))
	}
	return syscall.Errno(o.errno), nil
}

// isClosed is for a caller that submits nothing.
func (w *Workers) isClosed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.closed
}

// A call is a job that has been accepted.
type call struct {
	job     uintptr
	reply   reply
	watched bool
}

// submit queues a job. If it was not accepted, the call has no reply.
func (w *Workers) submit(f Func, arg unsafe.Pointer) (c call, o outcome, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return c, o, ErrClosed
	}
	// That nobody waits does not prove a caller alone: others may need its P
	// to get here. So after a change of goroutine, one call gives the P up.
	g := rt.G()
	c.watched = len(w.waiting) == 0 && g != 0 && (g == w.last || w.last == 0)
	if o = w.pool.submit(f, arg, c.watched); o.refused != 0 {
		return c, o, nil
	}
	c.job, w.last = o.job, g
	if n := len(w.spare); n > 0 {
		c.reply, w.spare = w.spare[n-1], w.spare[:n-1]
	} else {
		c.reply = chanstat.Mute(make(reply, 1))
	}
	w.waiting[c.job] = c.reply
	if !c.watched {
		w.expect()
	}
	return c, o, nil
}

// expect arranges for outcomes to be delivered. The caller holds w.mu.
func (w *Workers) expect() {
	w.listen()
	if w.pause != pollEvery {
		w.pause = pollEvery
		w.poller.Reset(pollEvery)
	}
}

// watchFor is longer than the runtime lets a cgo call keep a P that is wanted,
// which is two ticks of its monitor. Were it shorter, a callback that needed
// the watcher's P would wait that long on every call.
const watchFor = 30 * time.Millisecond

// watch waits for a lone caller's job in C. A goroutine that parks loses its P,
// and in a busy program waits a time slice or two for the next, whereas one in
// a short cgo call often keeps it. There is nothing to cancel meanwhile: with
// no job ahead of it, this one starts at once.
func (w *Workers) watch(c call) (o outcome, done bool) {
	o = w.pool.watch(watchFor)
	done = o.job != 0
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.waiting[c.job] != c.reply: // delivered, or another job has its number
	case done:
		w.forget(c.job)
	default:
		w.expect()
	}
	return o, done
}

func (w *Workers) await(ctx context.Context, c call) (outcome, error) {
	if c.watched {
		if o, done := w.watch(c); done {
			return o, nil
		}
	}
	select {
	case o := <-c.reply:
		return o, nil
	case <-ctx.Done():
		if w.cancel(c.reply, c.job) {
			return outcome{}, ctx.Err()
		}
		return <-c.reply, nil
	}
}

func (w *Workers) cancel(r reply, job uintptr) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Once collected, the job is gone and another may have its number.
	if w.waiting[job] != r || !w.pool.cancel(job) {
		return false
	}
	w.forget(job)
	return true
}

// recycle keeps r for another call, unless that would mean waiting.
func (w *Workers) recycle(r reply) {
	if w.mu.TryLock() {
		if !w.closed && len(w.spare) < maxSpare {
			w.spare = append(w.spare, r)
		}
		w.mu.Unlock()
	}
}
