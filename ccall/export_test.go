package ccall

import (
	"runtime"
	"unsafe"
)

const (
	Checked   = checked
	Sanitized = sanitized
	Direct    = direct
	WatchFor  = watchFor
)

var (
	ThreadCount = threadCount
	StuckAfter  = &stuckAfter
)

// CallByCgo calls f(arg) in a plain cgo call.
func CallByCgo[A any](f Func, arg *A) {
	var pin runtime.Pinner
	defer pin.Unpin()
	pin.Pin(arg)
	_ = cCall(f, unsafe.Pointer(arg))
}

// Nested keeps nested calls from beginning or ending while it is locked.
var Nested = &nested.Mutex

// SpareReplies returns how many replies the next calls can reuse.
func (w *Workers) SpareReplies() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.spare)
}

func PointerWords[A any]() int { return len(layoutOf((*A)(nil)).words) }

func (q *Queue) Asleep() bool { return q.ring.asleep.Load() != 0 }

func (q *Queue) MaySleep() bool { return q.ring.maySleep() }

func (q *Queue) Descriptor() uintptr { return q.notifier.Descriptor() }

// Drain delivers what is ready, without waiting.
func (q *Queue) Drain() (n int) {
	q.ring.drain(func([]byte) { n++ })
	return n
}

// Sealed reports whether Close has seen every push end.
func (q *Queue) Sealed() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.sealed
}

func (w *Workers) Descriptor() uintptr { return w.notifier.Descriptor() }

// Idle reports whether dispatch leaves the notifier alone.
func (w *Workers) Idle() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.idle
}

// A Job is a call that a test takes through its steps itself.
type Job struct{ call }

// Submit queues a call, and does not arrange for its outcome to be delivered.
func (w *Workers) Submit(f Func, arg unsafe.Pointer, watched bool) Job {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := call{job: w.pool.submit(f, arg, watched).job, reply: make(reply, 1)}
	w.waiting[c.job] = c.reply
	return Job{c}
}

// Collect stands in for dispatch, which must be idle and stays so.
func (w *Workers) Collect() {
	w.collect()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.idle = true
}

func (w *Workers) Watch(j Job) bool {
	_, done := w.watch(j.call)
	return done
}

func (w *Workers) Cancel(j Job) bool { return w.cancel(j.reply, j.job) }

func (j Job) Delivered() bool { return len(j.reply) > 0 }

// Earlier returns a job that had the same number as j.
func (j Job) Earlier() Job { return Job{call{job: j.job, reply: make(reply, 1)}} }
