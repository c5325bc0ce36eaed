package ccall

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/sys"
)

// WorkersConfig configures [NewWorkers]. The zero value works.
type WorkersConfig struct {
	// Min is the number of threads that are started at once and kept.
	Min int

	// Max is the most threads, and so the most calls that run at a time. The
	// default is 16, or Min if that is greater. The limit is 65,536.
	Max int

	// IdleTimeout is how long a thread beyond Min waits for a call before it
	// exits. The default is 10 seconds.
	IdleTimeout time.Duration

	// StackSize is each thread's stack in bytes, rounded up to a multiple of
	// 128 KiB. The default is what a plain cgo call has, and at least 8 MiB.
	// Only the part used takes memory.
	StackSize int
}

const (
	maxWorkers = 1 << 16   // threads; far beyond use, so more is taken for a mistake
	stackUnit  = 128 << 10 // bytes; the least that every system accepts, in whole pages

	// The default of Max. With more, a flood of calls that compute would crowd the
	// CPUs. With fewer, calls that wait for a disk or a network would queue.
	defaultMax = 16

	// The default of IdleTimeout. With less, bursts a few seconds apart would each
	// start threads. With more, their memory would stay longer.
	defaultIdleTimeout = 10 * time.Second

	// The least default of StackSize, in bytes: what C code expects on Linux. macOS and musl give less.
	defaultStack = 8 << 20

	// maxIdleTimeout keeps a deadline within a clock that has 32 bits of seconds.
	maxIdleTimeout = 10 * 365 * 24 * time.Hour

	// collectAtOnce is how many outcomes one crossing fetches. With more, workers
	// would wait longer for the pool's lock.
	collectAtOnce = 256
)

func (c WorkersConfig) withDefaults() (WorkersConfig, error) {
	if c.Min < 0 || c.Max < 0 || c.IdleTimeout < 0 || c.StackSize < 0 {
		return c, fmt.Errorf("ccall: WorkersConfig has a negative field: %+v", c)
	}
	c.Max = cmp.Or(c.Max, max(c.Min, defaultMax))
	c.IdleTimeout = min(cmp.Or(c.IdleTimeout, defaultIdleTimeout), maxIdleTimeout)
	c.StackSize = (cmp.Or(c.StackSize, max(defaultStack, cDefaultStack())) + stackUnit - 1) &^ (stackUnit - 1)
	switch {
	case c.Min > c.Max:
		return c, fmt.Errorf("ccall: WorkersConfig.Min is %d, above Max of %d", c.Min, c.Max)
	case c.Max > maxWorkers:
		return c, fmt.Errorf("ccall: WorkersConfig asks for %d threads, and the limit is %d", c.Max, maxWorkers)
	case c.StackSize < 0:
		return c, errors.New("ccall: WorkersConfig.StackSize is too large")
	}
	return c, nil
}

// Workers is a bounded set of threads for C calls that block; see [Offload].
// The threads belong to C, so they go from one call to the next without
// waiting for the Go scheduler. One further thread starts and joins them.
//
// Workers may be used by many goroutines at once, and must be closed.
type Workers struct {
	max      int
	notifier *sys.Notifier
	resume   chan struct{} // ends dispatch's wait while it is idle
	drained  chan struct{} // closed when the threads have ended
	closeErr error         // set before that

	// mu also covers every call into pool but watch. Were callers to meet at
	// C's lock instead, each would hold a thread while it waited there.
	mu       sync.Mutex
	pool     cPool
	waiting  map[uintptr]reply // by job; nil once pool has been freed
	spare    []reply
	last     uintptr // the goroutine that submitted last, or 0
	outcomes []outcome
	poller   *time.Timer   // runs poll
	pause    time.Duration // before the next poll, or 0 if none is due
	idle     bool          // dispatch waits for resume, and not for the notifier
	closed   bool
}

// NewWorkers starts c.Min threads, and more as calls need them.
func NewWorkers(c WorkersConfig) (*Workers, error) {
	if !haveCgo {
		return nil, errNoCgo
	}
	c, err := c.withDefaults()
	if err != nil {
		return nil, err
	}
	watchInit()
	forwardSignals()
	notifier, err := sys.NewNotifier()
	if err != nil {
		return nil, fmt.Errorf("ccall: starting workers: %w", err)
	}
	w := &Workers{
		max:      c.Max,
		notifier: notifier,
		resume:   chanstat.Mute(make(chan struct{}, 1)),
		drained:  make(chan struct{}),
		waiting:  map[uintptr]reply{},
		outcomes: make([]outcome, collectAtOnce),
	}
	w.poller = time.AfterFunc(time.Hour, w.poll)
	w.poller.Stop()
	opened := make(chan error)
	go func() {
		// Threads inherit from their creator. The caller may have locked its
		// thread and changed it, but a new goroutine runs on an ordinary one.
		var err error
		w.pool, err = cOpenPool(c, notifier.Descriptor())
		if opened <- err; err == nil {
			w.dispatch()
		}
	}()
	if err := <-opened; err != nil {
		return nil, errors.Join(fmt.Errorf("ccall: starting a worker thread: %w", err), notifier.Close())
	}
	return w, nil
}

// dispatch delivers outcomes when the notifier is signalled, until the pool has drained.
// While no caller waits it waits on a channel, because a goroutine in the
// network poller would stop the clock of a testing/synctest bubble.
func (w *Workers) dispatch() {
	for drained, idle := w.collect(); !drained; drained, idle = w.collect() {
		if idle {
			<-w.resume
		} else if err := w.notifier.Wait(); err != nil {
			// Somebody closed our descriptor. Every caller would hang.
			panic(fmt.Errorf("ccall: waiting for workers: %w", err))
		}
	}
	w.closeErr = w.notifier.Close()
	close(w.drained)
}

func (w *Workers) collect() (drained, idle bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	n := w.deliver()
	for n == len(w.outcomes) {
		n = w.deliver()
	}
	if n < 0 {
		w.poller.Stop()
		w.pool.free()
		w.waiting, w.spare = nil, nil
	}
	w.idle = len(w.waiting) == 0 && !w.closed
	return n < 0, w.idle
}

// listen makes sure that dispatch will wait for the notifier. The caller holds w.mu.
func (w *Workers) listen() {
	if w.idle {
		w.idle = false
		w.resume <- struct{}{}
	}
}

// forget drops a job for which the notifier will not be signalled. The caller holds w.mu.
func (w *Workers) forget(job uintptr) {
	if delete(w.waiting, job); len(w.waiting) == 0 && !w.idle {
		w.notifier.Interrupt()
	}
}

// pollEvery is the pause between polls while calls come and go. With more, a poll
// would gain little on a 10 ms time slice. With less, most would find nothing.
const pollEvery = 4 * time.Millisecond

// poll delivers outcomes without the notifier, only for speed. When every P is
// busy, a goroutine that the network poller wakes goes to the back of the
// global run queue, whereas one that a timer starts runs next. While nothing
// happens the pause doubles, so a call that blocks for hours costs little.
func (w *Workers) poll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pause *= 2
	// With a caller waiting, the pool is not yet freed.
	for n := len(w.outcomes); n == len(w.outcomes) && len(w.waiting) > 0; {
		if n = w.deliver(); n > 0 {
			w.pause = pollEvery
		}
	}
	if len(w.waiting) > 0 {
		w.poller.Reset(w.pause)
	} else {
		w.pause = 0
	}
}

// deliver hands outcomes to their callers and returns how many, or -1 if the
// pool has drained. If it fills w.outcomes, the notifier is not signalled for the rest.
func (w *Workers) deliver() int {
	n := w.pool.collect(w.outcomes)
	for _, o := range w.outcomes[:max(n, 0)] {
		w.waiting[o.job] <- o
		delete(w.waiting, o.job)
	}
	return n
}

// Close refuses new calls, waits for those that are queued or running, and
// ends the threads. It may be called more than once. From a callback on one of
// w's threads, which would wait for itself, it returns [ErrOnWorker].
func (w *Workers) Close() error {
	w.mu.Lock()
	if w.waiting != nil {
		if cOwnJob().pool == w.pool {
			w.mu.Unlock()
			return ErrOnWorker
		}
		w.pool.close()
	}
	w.closed = true
	w.listen()
	w.mu.Unlock()
	<-w.drained
	return w.closeErr
}

// WorkersStats is a snapshot of [Workers].
type WorkersStats struct {
	Threads int // busy or idle
	Running int // calls in progress
	Queued  int // calls that wait for a thread
}

// Stats returns what w is doing now.
func (w *Workers) Stats() WorkersStats {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == nil {
		return WorkersStats{}
	}
	return w.pool.stats()
}
