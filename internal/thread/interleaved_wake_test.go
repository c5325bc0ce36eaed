//go:build interleave && unix

package thread

// These scenarios run the waker and its three listeners under a toolkit's loop that waits
// before it polls. Each must run every post without the help of a later one.

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/interleave"
)

// A toolkit is a native loop, in which wakes merge into one.
type toolkit struct {
	*Thread
	pending bool
	quit    bool
	atRest  func() // may let an actor go on
}

func newToolkit() *toolkit {
	k := &toolkit{Thread: newThread(1), atRest: func() {}}
	k.server.configure(Config{NoSpin: true})
	return k
}

func (k *toolkit) wake() {
	interleave.Await("wake", nil)
	k.pending = true
}

func (k *toolkit) handleEvents() {
	interleave.Await("handling events", nil)
	k.pending = false
}

// wait reports whether the loop is to go on.
func (k *toolkit) wait(woken func() bool) bool {
	interleave.Await("wait", func() bool { return woken() || k.quit })
	k.pending = false
	return !k.quit
}

func (k *toolkit) woken() bool { return k.pending }

// poll is Poll, less what needs an OS thread.
func (k *toolkit) poll() {
	end, hook := k.queue.end(), k.server.hook
	if hook != nil {
		hook.beforePoll()
	}
	for k.queue.head.Load() < end {
		e, ok := k.queue.pop()
		if !ok {
			break
		}
		if hook != nil {
			hook.beforeEntry()
		}
		e.post()
	}
	k.server.loop.rearm()
}

// run has each of two senders post a function, of which the first also does something.
func (k *toolkit) run(w *world, loop, something func()) {
	interleave.Go(loop)
	interleave.Rest()
	w.send("a", func(f func()) error { return k.Go(func() { f(); something() }) })
	w.send("x", k.Go)
	interleave.Rest()
	k.atRest()
	interleave.Rest()
	w.require(len(w.ran) == 2, "only %q ran", w.ran)
	w.send("m", k.Go) // The listener must have been left armed.
	w.finish(func() { k.quit = true })
}

func exploreWakes(t *testing.T, preemptions int, scenario func(*world)) {
	schedules, err := interleave.Explore(preemptions, func() error {
		w := new(world)
		scenario(w)
		return w.faults
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d schedules", schedules)
}

func TestInterleavedWakeByHook(t *testing.T) {
	for _, modal := range []bool{false, true} {
		exploreWakes(t, 1, func(w *world) {
			k := newToolkit()
			k.server.hook = newHook(&k.waker.hook, k.wake)
			k.server.hook.arm()
			r := &k.server.hook.reminder
			// A repeat is slow, so it comes only once nothing else can happen.
			stuck := false
			expires := func() bool { return k.quit || r.timer != timerOff && (r.timer != timerRepeat || stuck) }
			interleave.Go(func() {
				for interleave.Await("timer", expires); !k.quit; interleave.Await("timer", expires) {
					stuck = false
					r.expire()
				}
			})
			k.atRest = func() { stuck = modal }
			loop := func() {
				for k.wait(k.woken) {
					k.poll()
				}
			}
			k.run(w, loop, func() {
				if k.handleEvents(); modal {
					loop()
				}
			})
		})
	}
}

func TestInterleavedWakeOfLoop(t *testing.T) {
	exploreWakes(t, 2, func(w *world) {
		k := newToolkit()
		l, c := &k.server.loop, &loopCall{ctx: always, wake: k.wake}
		l.setInnermost(c)
		k.run(w, func() {
			for l.armLoop(c); k.wait(k.woken); l.armLoop(c) {
				k.waker.loop.disarm()
				k.poll()
			}
		}, k.handleEvents)
	})
}

func TestInterleavedWakeByDescriptor(t *testing.T) {
	flag, err := sys.NewFlag()
	if err != nil {
		t.Fatal(err)
	}
	defer flag.Close()
	readable := func() bool {
		for {
			if n, err := unix.Poll([]unix.PollFd{{Fd: int32(flag.Descriptor()), Events: unix.POLLIN}}, 0); err == nil {
				return n > 0
			}
		}
	}
	exploreWakes(t, 2, func(w *world) {
		k := newToolkit()
		flag.Reset()
		k.waker.descriptor.listener.set(func() { interleave.Await("set", nil); flag.Set() })
		k.waker.descriptor.flag.Store(flag)
		k.waker.descriptor.arm()
		k.run(w, func() {
			for k.wait(readable) {
				k.poll()
				// It stays readable while a sender has yet to fill its slot.
				interleave.Await("busy loop", func() bool { return k.queue.head.Load() == k.queue.position() || k.queue.ready() || !readable() })
			}
		}, func() {})
	})
}
