package thread

// This file deals with calls to the main thread while nobody serves it. Nothing can
// tell a late Init from one that will never come, so they wait, and not silently.

import (
	"sync"
	"time"
)

// WarnAfter is how long a call waits for the main thread to be served before a hint
// is printed. Shorter, and a slow start would set it off; longer, and a hang would go
// unexplained for longer. Tests shorten it.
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

// lateSenders holds what was sent to the main thread while its queue was closed.
type lateSenders struct {
	mu      sync.Mutex // guards the rest, and is held while the queue reopens
	posts   []func()
	callers []*call
}

// warnIfUnserved watches the queue while the thread has no Config, and so no other
// use for that listener.
func (m *Main) warnIfUnserved() {
	hook := &m.waker.hook
	hook.set(func() {
		head := m.queue.head.Load()
		time.AfterFunc(WarnAfter, func() {
			switch {
			case m.configured.Load():
			case m.queue.head.Load() == head && m.queue.ready():
				warnUnserved()
			default:
				hook.armOrFire()
			}
		})
	})
	hook.armOrFire()
}

// reopen opens the main thread's queue, and lets in what came while it was closed.
func (m *Main) reopen() {
	m.late.mu.Lock()
	defer m.late.mu.Unlock()
	m.shutdown = shutdown{}
	// The posts go first, so that their senders' later calls cannot overtake them.
	for _, f := range m.late.posts {
		m.queue.pushSlow(entry{post: f}, 0)
	}
	m.queue.reopen()
	m.late.posts = nil
	finishAll(&m.late.callers, nil)
	m.waker.fire()
}

// PostLate keeps f for when the main thread's queue opens again. It reports false
// if the queue is open, or QueueLimit posts are kept already. The program may be
// about to end, so the warning cannot wait.
func (m *Main) PostLate(f func()) (kept bool) {
	m.late.mu.Lock()
	if kept = m.Closed() && len(m.late.posts) < QueueLimit; kept {
		m.late.posts = append(m.late.posts, f)
	}
	m.late.mu.Unlock()
	if kept {
		warnLatePost()
	}
	return kept
}

// AwaitReopen waits until the main thread's queue is open. It waits as a call
// does, so that it takes part in the search for deadlocks.
func (m *Main) AwaitReopen() error {
	m.late.mu.Lock()
	if !m.Closed() {
		m.late.mu.Unlock()
		return nil
	}
	c := m.calls.get()
	m.late.callers = append(m.late.callers, c)
	m.late.mu.Unlock()
	defer time.AfterFunc(WarnAfter, warnLate).Stop()
	c.wait()
	return m.calls.settle(c)
}
