package thread

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/placement/chanstat"
)

// A call is the meeting place of one waiting caller and whoever serves it.
// Its state only gains bits:
//
//	state           meaning                    who moves it on
//	0               queued                     claim or refuse, whichever is first
//	claimed         the function is running    the claimer, by finish
//	refused         it will never run          the refuser, by finish
//	any + finished  the outcome is written     nobody; the caller owns the call again
//	any + parked    the caller needs a token   set by the caller alone
//
// No wake-up is lost or left over, because parked and finished are added to the
// same word: finish sends a token if and only if parked came first, and the
// caller takes one in just that case.
const (
	claimed = 1 << iota
	refused
	finished
	parked
)

type call struct {
	state atomic.Uint32
	fn    func() // written by the caller, before it queues the call

	// The outcome. The claimer or refuser writes it, before it sets finished.
	err   error  // fn did not run, or not to its end
	fault *fault // fn panicked or called Goexit

	thread *Thread // in a Pool, the worker's once that is known; guarded by its mutex
	turn   turn    // the caller's; the thread reads only over, which is set before the call is queued

	// For a Pool's calls, guarded by its mutex.
	ticket  uint32 // its place among all that have waited, which wraps
	pending bool   // the call waits for its worker to be free

	// These stay the same from one use to the next.
	spare  bool // see callCache
	token  chan struct{}
	owner  owner
	frames []frame // one for each signature that has used this call

	// At 128 bytes the allocator aligns a call, which puts all that the two
	// sides exchange on one cache line.
}

// An owner is what a call is addressed to: a Thread or a Pool.
type owner interface {
	// servers returns those of whom any one could let the call proceed.
	servers(*call) []*waitNode
}

// claim takes the right to run the call, unless it has been refused.
func (c *call) claim() bool { return c.state.Add(claimed)&refused == 0 }

// refuse ends the call with err, unless it has been claimed or refused.
func (c *call) refuse(err error) bool { return c.refuseWith(err, nil) }

func (c *call) refuseWith(err error, f *fault) bool {
	for {
		s := c.state.Load()
		if s&^parked != 0 {
			return false
		}
		if c.state.CompareAndSwap(s, s|refused) {
			c.err, c.fault = err, f
			c.finish()
			return true
		}
	}
}

// finish gives the call back to its caller, and reports whether the caller had
// to be woken.
func (c *call) finish() (woke bool) {
	if c.state.Add(finished)&parked == 0 {
		return false
	}
	c.token <- struct{}{}
	return true
}

func (c *call) wait() { c.park(context.Background()) }

// park blocks until c has finished. If ctx ends first, or the wait could never
// end, it tries to finish c by refusing it.
func (c *call) park(ctx context.Context) {
	if c.state.Add(parked)&finished != 0 {
		return
	}
	if n := currentNode(); n != nil {
		n.beginWait(c)
		defer n.endWait()
	}
	if done := ctx.Done(); done != nil {
		select {
		case <-c.token:
			return
		case <-done:
			c.refuse(ctx.Err())
		}
	}
	<-c.token
}

// finishAll empties a list of calls that have no function, and ends with err
// those that have not been refused.
func finishAll(calls *[]*call, err error) {
	for _, c := range *calls {
		if c.claim() {
			c.err = err
			c.finish()
		}
	}
	*calls = nil
}

// before reports whether c began to wait for a Pool before d did.
func (c *call) before(d *call) bool { return int32(c.ticket-d.ticket) < 0 }

func (c *call) is(bits uint32) bool { return c.state.Load()&bits != 0 }

// readyCallers is the number of goroutines that can wait on a Thread or Pool at once
// before it has to make a channel for one. More take longer to start and keep more
// memory. With fewer, smaller tests would make channels in their synctest bubbles.
const readyCallers = 128

// A callCache keeps an owner's idle calls. The first few stay for good, and not in
// a sync.Pool, which forgets under the race detector and would then have channels
// made in the callers' synctest bubbles. Those that more callers need
// are spare, and go with their frames once two collections have found them unused.
type callCache struct {
	hot atomic.Pointer[call] // all that a lone caller needs

	mu     sync.Mutex // guards idle and tokens
	idle   []*call
	tokens []chan struct{} // made ahead, by init, for the calls that stay
	spares sync.Pool
	owner  owner // constant
}

// init makes n channels now, so that they belong to the owner's synctest
// bubble, or to none, and not to that of whichever caller comes first.
func (s *callCache) init(o owner, n int) {
	s.owner = o
	s.tokens = make([]chan struct{}, n)
	for i := range s.tokens {
		s.tokens[i] = chanstat.Mute(make(chan struct{}, 1))
	}
}

func (s *callCache) get() *call {
	if c := s.hot.Swap(nil); c != nil {
		return c
	}
	return s.getSlow()
}

func (s *callCache) getSlow() *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) > 0 {
		return popLast(&s.idle)
	}
	if len(s.tokens) > 0 {
		return &call{owner: s.owner, token: popLast(&s.tokens)}
	}
	if c, ok := s.spares.Get().(*call); ok {
		return c
	}
	return &call{owner: s.owner, token: chanstat.Mute(make(chan struct{}, 1)), spare: true}
}

// settle takes back a call that has finished or was never queued, and delivers
// its outcome on the calling goroutine.
func (s *callCache) settle(c *call) error {
	err, fault := c.err, c.fault
	c.fn, c.err, c.fault = nil, nil, nil
	if c.is(refused) {
		// A queue may still point to c, so it must stay refused.
		fresh := &call{owner: s.owner, token: c.token, frames: c.frames, spare: c.spare}
		c.frames = nil
		c = fresh
	} else {
		c.state.Store(0)
	}
	if c.spare {
		s.spares.Put(c)
	} else if !s.hot.CompareAndSwap(nil, c) {
		s.mu.Lock()
		s.idle = append(s.idle, c)
		s.mu.Unlock()
	}
	if fault != nil {
		fault.raise()
	}
	return err
}

func popLast[T any](s *[]T) T {
	var zero T
	last := len(*s) - 1
	v := (*s)[last]
	(*s)[last] = zero
	*s = (*s)[:last]
	return v
}
