package interleave

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
)

// maxSteps is the length beyond which a schedule is taken never to end.
const maxSteps = 10_000

// An actor is a goroutine of the code under test. It runs as a coroutine, so that
// only one runs at a time, and only the schedule decides which.
type actor struct {
	resume  func() (struct{}, bool)
	suspend func(struct{}) bool
	canMove func() bool // nil if it always can
	ended   bool
}

// A choice is a point at which several actors could have moved.
type choice struct{ taken, of int }

type step struct {
	actor int
	where string
}

// A schedule is one run of a scenario. It repeats the choices of the run before,
// up to the last at which there was another way.
type schedule struct {
	choices     []choice
	made        int
	preemptions int // that are left
	actors      []*actor
	running     int // an index in actors, or -1 while the scenario itself runs
	next        int // who is to run once that has suspended, or -1 to choose
	steps       []step
}

var current = &schedule{running: -1}

// Explore runs scenario once for each schedule with at most that many preemptions,
// and returns their number. A preemption is a switch away from an actor that could
// have gone on. The scenario starts actors with Go, runs them with Rest, and checks
// the outcome. It must end them all, and do the same when given the same schedule.
// The error for a failure lists the steps that led to it.
func Explore(preemptions int, scenario func() error) (schedules int, err error) {
	s := new(schedule)
	for {
		*s = schedule{choices: s.choices, preemptions: preemptions, running: -1, steps: s.steps[:0]}
		current = s
		schedules++
		if err := s.run(scenario); err != nil {
			return schedules, fmt.Errorf("%w, after:\n%s", err, s)
		}
		for len(s.choices) > 0 && s.choices[len(s.choices)-1].isLast() {
			s.choices = s.choices[:len(s.choices)-1]
		}
		if len(s.choices) == 0 {
			return schedules, nil
		}
		s.choices[len(s.choices)-1].taken++
	}
}

func (c choice) isLast() bool { return c.taken == c.of-1 }

func (s *schedule) run(scenario func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			s.running, err = -1, fmt.Errorf("panic: %v", v)
		}
	}()
	if err := scenario(); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.actors, func(a *actor) bool { return !a.ended }); i >= 0 {
		return fmt.Errorf("actor %d waits for ever", i)
	}
	return nil
}

func (s *schedule) String() string {
	var b strings.Builder
	for _, st := range s.steps {
		fmt.Fprintf(&b, "\tactor %d: %s\n", st.actor, st.where)
	}
	return b.String()
}

// choose returns a number below n.
func (s *schedule) choose(n int) int {
	if n == 1 {
		return 0
	}
	if s.made == len(s.choices) {
		s.choices = append(s.choices, choice{of: n})
	}
	c := s.choices[s.made]
	if s.made++; c.of != n {
		panic("the scenario does not repeat itself")
	}
	return c.taken
}

// pick returns the actor that is to move, or -1 if none can.
func (s *schedule) pick() int {
	able := func(i int) bool { a := s.actors[i]; return !a.ended && (a.canMove == nil || a.canMove()) }
	goesOn := s.running >= 0 && able(s.running)
	if goesOn && s.preemptions == 0 {
		return s.running
	}
	candidates := make([]int, 0, 16)
	for i := range s.actors {
		if able(i) {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 0 {
		return -1
	}
	next := candidates[s.choose(len(candidates))]
	if goesOn && next != s.running {
		s.preemptions--
	}
	return next
}

// Go starts an actor, which does not run before Rest.
func Go(f func()) {
	a := new(actor)
	a.resume, _ = iter.Pull(func(suspend func(struct{}) bool) {
		a.suspend = suspend
		f()
		a.ended = true
	})
	current.actors = append(current.actors, a)
}

// Rest runs the actors until none can move.
func Rest() {
	s := current
	for s.running = s.pick(); s.running >= 0; s.running = s.next {
		a := s.actors[s.running]
		if a.resume(); a.ended {
			s.next = s.pick()
		}
	}
}

// Await is a step that can be taken only while canMove holds, or always if that is
// nil. Other actors may run before it. The scenario itself must not have to wait.
func Await(where string, canMove func() bool) {
	s := current
	if s.running < 0 {
		if canMove != nil && !canMove() {
			panic("the scenario blocks at " + where)
		}
		return
	}
	if len(s.steps) > maxSteps {
		panic("the actors never come to rest")
	}
	a := s.actors[s.running]
	a.canMove = canMove
	if s.next = s.pick(); s.next != s.running {
		a.suspend(struct{}{})
	}
	a.canMove = nil
	s.steps = append(s.steps, step{s.running, where})
}

// At is a step before an atomic operation on *p.
func At[T any](where string, p *T) *T {
	Await(where, nil)
	return p
}

// A Mutex is a [sync.Mutex] or [sync.RWMutex].
type Mutex interface {
	sync.Locker
	TryLock() bool
}

// Lock locks mu, as a step.
func Lock(where string, mu Mutex) {
	Await(where, func() bool {
		free := mu.TryLock()
		if free {
			mu.Unlock()
		}
		return free
	})
	mu.Lock()
}

// Send sends v on a buffered channel, as a step. The code under test never waits
// to send, so a full channel is a fault.
func Send[T any](where string, ch chan T, v T) {
	if Await(where, nil); len(ch) == cap(ch) {
		panic("a send blocks at " + where)
	}
	ch <- v
}

// Receive receives from a buffered channel, as a step.
func Receive[T any](where string, ch chan T) T {
	Await(where, func() bool { return len(ch) > 0 })
	return <-ch
}

// Select receives from one of the channels, as a step, and returns its index. Each
// is either buffered, or only ever closed.
func Select(where string, channels ...<-chan struct{}) int {
	ready := func(ch <-chan struct{}) bool {
		if cap(ch) > 0 {
			return len(ch) > 0
		}
		select {
		case <-ch:
			return true
		default:
			return false
		}
	}
	Await(where, func() bool { return slices.ContainsFunc(channels, ready) })
	i := slices.IndexFunc(channels, ready)
	<-channels[i]
	return i
}
