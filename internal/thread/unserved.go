package thread

// This file deals with calls to the main thread while nobody serves it. Nothing can
// tell a late Init from one that will never come, so they wait, and not silently.

import (
	"sync"
	"time"
)

// WarnAfter is how long a call waits for the main thread to be served before a hint
// is printed. Shorter, and a slow start would set it off.
var WarnAfter = 3 * time.Second

var (
	warnUnserved = sync.OnceFunc(func() {
		Warn("mainthread: a call has waited %v for Init: call mainthread.Init from func main or TestMain, or keep serving the main thread yourself\n", WarnAfter)
	})
	warnLatePost = sync.OnceFunc(func() {
		Warn("mainthread: a function was posted after Init's function returned, and runs only if Init is called again\n")
	})
	warnLate = sync.OnceFunc(func() {
		Warn("mainthread: a call made after Init's function returned has waited %v, and runs only if Init is called again\n", WarnAfter)
	})
)

// warnIfUnserved watches the queue while the thread has no Config, and so no other
// use for the hook.
func (t *Thread) warnIfUnserved() {
	hook := &t.waker.hook
	hook.set(func() {
		head := t.queue.head.Load()
		time.AfterFunc(WarnAfter, func() {
			switch {
			case t.configured.Load():
			case t.queue.head.Load() == head && t.queue.ready():
				warnUnserved()
			default:
				hook.expect()
			}
		})
	})
	hook.expect()
}

// reopen opens the main thread's queue, and lets in what came while it was closed.
func (t *Thread) reopen() {
	t.endMu.Lock()
	defer t.endMu.Unlock()
	t.grace = grace{}
	// The posts go first, so that their senders' later calls cannot overtake them.
	for _, f := range t.latePosts {
		t.queue.pushSlow(entry{post: f}, 0)
	}
	t.queue.reopen()
	for _, c := range t.lateCallers {
		if c.claim() {
			c.finish()
		}
	}
	t.latePosts, t.lateCallers = nil, nil
	t.waker.fire()
}

// PostLate keeps f for when the main thread's queue opens again. It reports false
// if the queue is open, or QueueLimit posts are kept already. The program may be
// about to end, so the warning cannot wait.
func (t *Thread) PostLate(f func()) (kept bool) {
	t.endMu.Lock()
	if kept = t.Closed() && len(t.latePosts) < QueueLimit; kept {
		t.latePosts = append(t.latePosts, f)
	}
	t.endMu.Unlock()
	if kept {
		warnLatePost()
	}
	return kept
}

// AwaitReopen waits until the main thread's queue is open. It waits as a call
// does, so that it takes part in the search for deadlocks.
func (t *Thread) AwaitReopen() error {
	t.endMu.Lock()
	if !t.Closed() {
		t.endMu.Unlock()
		return nil
	}
	c := t.calls.get()
	t.lateCallers = append(t.lateCallers, c)
	t.endMu.Unlock()
	defer time.AfterFunc(WarnAfter, warnLate).Stop()
	c.wait()
	return t.calls.settle(c)
}
