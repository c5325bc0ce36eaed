package thread

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/sys"
)

// A descriptor is readable while calls wait, and once the queue is closed. Only a poll
// that finds the queue empty resets it, so no call can use up its wake.
type descriptor struct {
	listener listener

	mu     sync.Mutex               // guards closed, and stores to flag
	flag   atomic.Pointer[sys.Flag] // nil until the program asks for it
	closed bool
}

// Descriptor returns the thread's descriptor or handle, which it makes on first use.
func (t *Thread) Descriptor() (uintptr, error) { return t.waker.descriptor.open() }

func (d *descriptor) open() (uintptr, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return 0, ErrClosed
	}
	flag := d.flag.Load()
	if flag == nil {
		var err error
		if flag, err = sys.NewFlag(); err != nil {
			return 0, fmt.Errorf("treadle: making the thread's descriptor: %w", err)
		}
		d.listener.set(flag.Set)
		d.flag.Store(flag)
		d.arm()
	}
	return flag.Descriptor(), nil
}

func (d *descriptor) arm() {
	if d.listener.armOrFire(); d.listener.waker.queue.closed() {
		d.listener.fire()
	}
}

// afterPoll is for the thread alone.
func (d *descriptor) afterPoll() {
	if flag := d.flag.Load(); flag != nil && !d.listener.waker.queue.ready() {
		flag.Reset()
		d.arm()
	}
}

// close comes when a dedicated thread has run its last call.
func (d *descriptor) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	if flag := d.flag.Swap(nil); flag != nil {
		d.listener.set(nil)
		flag.Close()
	}
}
