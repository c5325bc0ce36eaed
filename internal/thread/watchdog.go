package thread

import (
	"bytes"
	"cmp"
	"container/list"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// looksPerLimit is how often the watchdog looks during Config.StallAfter, while
	// calls wait. Fewer make a report later, and more cost timer wake-ups.
	looksPerLimit = 4

	// shortestLook is the least time between two looks. With less, a tiny StallAfter
	// would make the watchdog spin. With more, its reports would be late.
	shortestLook = 100 * time.Microsecond
)

// A watchdog reports a thread that keeps others waiting. It reads the clock itself,
// since a sender may be in a synctest bubble, and it sleeps while nobody waits.
type watchdog struct {
	// Constant.
	limit       time.Duration
	report      func(waited time.Duration, thread, sender []byte)
	added, stop chan struct{} // to watch

	// Written by the thread.
	server  atomic.Pointer[[]byte]     // how the serving goroutine's stack trace begins
	running atomic.Pointer[tracedCall] // the innermost call

	// The last call whose caller gave up. That caller sets it, and look clears it.
	gaveUp atomic.Pointer[tracedCall]

	mu      sync.Mutex // guards waiting
	waiting list.List  // of *tracedCall, the oldest first
}

// startWatchdog is called on the thread that is to be watched.
func startWatchdog(c *Config, name string, q *queue) *watchdog {
	w := &watchdog{limit: c.StallAfter, report: c.OnStall, added: make(chan struct{}, 1), stop: make(chan struct{})}
	if w.report == nil {
		w.report = func(waited time.Duration, thread, sender []byte) {
			Warn("treadle: a call has waited %v for %s, which is in:\n%s\nThe call was sent by:\n%s", waited.Round(time.Millisecond), name, thread, sender)
		}
	}
	w.noteServer()
	go w.watch(q)
	return w
}

// noteServer records that the calling goroutine now serves the thread. Like add,
// wake and remove, it does nothing if w is nil.
func (w *watchdog) noteServer() {
	if w != nil {
		header := make([]byte, headerSize)
		header = header[:bytes.IndexByte(header[:runtime.Stack(header, false)], '[')+1]
		w.server.Store(&header)
	}
}

func (w *watchdog) add(s *tracedCall) {
	if w == nil {
		return
	}
	w.mu.Lock()
	s.place = w.waiting.PushBack(s)
	w.mu.Unlock()
	w.wake()
}

// wake ends the watchdog's sleep.
func (w *watchdog) wake() {
	if w == nil {
		return
	}
	select {
	case w.added <- struct{}{}:
	default:
	}
}

func (w *watchdog) remove(s *tracedCall) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.waiting.Remove(s.place) // A second time does nothing.
	}
}

// oldest returns the call that has waited longest, or nil, and for how long it is
// known to have waited.
func (w *watchdog) oldest(now time.Time) (*tracedCall, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for e := w.waiting.Back(); e != nil && e.Value.(*tracedCall).seen.IsZero(); e = e.Prev() {
		e.Value.(*tracedCall).seen = now
	}
	if w.waiting.Len() == 0 {
		return nil, 0
	}
	s := w.waiting.Front().Value.(*tracedCall)
	return s, now.Sub(s.seen)
}

// A stall is what the watchdog remembers from one look to the next. Its goroutine owns it.
type stall struct {
	head       uint64
	stuckSince time.Time // from when somebody has waited with the queue at head, or zero
	reported   bool      // with the queue at head
	stackDue   bool      // that report lacked the thread's stack
	quietFrom  time.Time // when the thread was last seen as it was reported
}

// watch looks at the thread from time to time, for as long as anybody waits for it.
func (w *watchdog) watch(q *queue) {
	var st stall
	for {
		waits := w.look(q, &st)
		// A pause comes first even if nobody waits, so that a stream of calls does
		// not wake this goroutine for each.
		select {
		case <-time.After(max(w.limit/looksPerLimit, shortestLook)):
		case <-w.stop:
			return
		}
		if !waits {
			select {
			case <-w.added:
			case <-w.stop:
				return
			}
		}
	}
}

// look makes one report for each call in which the thread is stuck. If the thread only
// lags, it makes one for each limit at most. After either it is quiet for a limit, so
// the calls that a stall held up are not reported as the thread catches up.
//
// The queue says whether the thread is stuck, and not the list, since a call that was
// cancelled stays in it until the thread comes, and Close is on no list.
func (w *watchdog) look(q *queue, st *stall) (anybodyWaits bool) {
	now := time.Now()
	s, waited := w.oldest(now)
	head := q.head.Load()
	if head != st.head {
		*st = stall{head: head, quietFrom: st.quietFrom}
	}
	if s == nil && q.position() == head && !q.closed() {
		st.stuckSince = time.Time{}
		w.gaveUp.Store(nil)
		return false
	}
	if st.stuckSince.IsZero() {
		st.stuckSince = now
	}
	stuck := now.Sub(st.stuckSince)
	waited = max(waited, stuck)
	if st.reported {
		st.quietFrom = now
	}
	fresh := !st.reported && waited >= w.limit && (st.quietFrom.IsZero() || now.Sub(st.quietFrom) >= w.limit)
	if !fresh && !st.stackDue {
		return true
	}
	stack, ok := stackOf(*w.server.Load(), stuck)
	if !ok && !fresh {
		return true
	}
	if !ok {
		stack = w.withoutStack()
	}
	w.report(waited, stack, whoSent(cmp.Or(s, w.gaveUp.Load())))
	st.reported, st.stackDue, st.quietFrom = true, !ok, time.Now()
	return true
}

// withoutStack stands in for the thread's stack.
func (w *watchdog) withoutStack() []byte {
	text := fmt.Appendf(nil, "(taking its stack would stop %d goroutines for too long; it follows if the thread stays stuck)\n", runtime.NumGoroutine())
	if s := w.running.Load(); s != nil {
		text = fmt.Appendf(text, "a call that was sent by:\n%s", s.senderStack())
	}
	return text
}

func whoSent(s *tracedCall) []byte {
	if s == nil {
		return []byte("(Close, the end of Init, or a call from before the thread had this Config)\n")
	}
	return s.senderStack()
}
