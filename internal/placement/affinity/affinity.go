// Package affinity changes the CPU masks of this process's threads, and keeps
// the record of who chose each: the user, by a pin, or the controller, through
// a [Mover]. It is carried into other programs by "treadle build --adapt".
package affinity

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

// record is what a process must have only one of. A program that imports
// Treadle and is built with --adapt holds two copies of this package, so
// the type is unnamed, with exported fields of standard types: both copies
// then see the same type. Sets are held as strings for that reason.
type record = struct {
	Mu sync.Mutex // guards the fields, and is held while masks change

	Pins   map[int]int // by thread, how many pins hold it
	Moves  int         // how often the whole process has been moved
	Common string      // where the last move put the threads that are not pinned

	// Owns is set while a Mover is open. It reports whether a thread's mask is
	// the process's, rather than a pin by the user's own system call.
	Owns    func(task int, mask string) bool
	Allowed string // the allowed set while a Mover narrows the process, or empty
}

var state = &record{Pins: map[int]int{}}

// Join makes the copies of this package that call it with the same slot share
// one record. Call it during initialization, before anything else here. Either
// copy may come first, and the command has checked that they are the same code.
func Join(slot *any) {
	if *slot == nil {
		*slot = state
	}
	state = (*slot).(*record)
}

var setTaskMask = sys.SetTaskMask // Tests replace it.

func maskOf(task int) (cpuset.Set, error) {
	bits, err := sys.TaskMask(task)
	return cpuset.FromBits(bits), err
}

// Thread returns the calling thread's mask.
func Thread() (cpuset.Set, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return maskOf(sys.TaskID())
}

// unlockedThread returns the mask of a thread that is not pinned. The caller's
// may be, even by the user's own system call, and so may the main thread. A new
// goroutine gets one that is not locked.
func unlockedThread() (s cpuset.Set, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s, err = Thread()
	}()
	<-done
	return s, err
}

// Allowed returns the CPUs that the process may use, whatever pins and a Mover
// have done to its threads.
func Allowed() (cpuset.Set, error) {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if state.Allowed != "" {
		return cpuset.Set(state.Allowed), nil
	}
	s, err := unlockedThread()
	if errors.Is(err, errors.ErrUnsupported) {
		all := make([]int, runtime.NumCPU())
		for i := range all {
			all[i] = i
		}
		return cpuset.Of(all...), nil
	}
	return s, err
}

// setExactly gives a thread all of s, or puts its mask back. Linux reports
// success if it grants any part.
func setExactly(task int, s cpuset.Set) (old cpuset.Set, err error) {
	if old, err = maskOf(task); err != nil {
		return old, err
	}
	if err := setTaskMask(task, []byte(s)); err != nil {
		return old, fmt.Errorf("%w (the thread has CPUs %v)", err, old)
	}
	got, err := maskOf(task)
	if err == nil && got != s {
		err = fmt.Errorf("CPUs %v are absent, offline or not allowed", s.Difference(got))
	}
	if err != nil {
		return old, errors.Join(err, setTaskMask(task, []byte(old)))
	}
	return old, nil
}

var errEmpty = errors.New("cpu: cannot pin to an empty set")

// PinThread implements cpu.PinThread.
func PinThread(s cpuset.Set) (unpin func() error, err error) {
	if s == cpuset.Empty {
		return nil, errEmpty
	}
	runtime.LockOSThread()
	state.Mu.Lock()
	defer state.Mu.Unlock()
	task := sys.TaskID()
	old, err := setExactly(task, s)
	if err != nil {
		runtime.UnlockOSThread()
		return nil, fmt.Errorf("cpu: pin thread to CPUs %v: %w", s, err)
	}
	p := newPin(task, old)
	p.startWatching(s)
	return p.undo, nil
}

// Unconfined calls f with the calling thread on all allowed CPUs, so that a
// process that f starts inherits the allowed set. A pin stays in force. It
// calls f even if it cannot do that, and then returns why.
func Unconfined(f func()) (err error) {
	runtime.LockOSThread()
	state.Mu.Lock()
	task := sys.TaskID()
	old, err := maskOf(task)
	if err != nil {
		state.Mu.Unlock()
		runtime.UnlockOSThread()
		f()
		if errors.Is(err, errors.ErrUnsupported) {
			return nil // Where there are no masks, nothing is confined.
		}
		return err
	}
	// Pin even a thread that is wide, or a Mover could narrow it before f forks.
	p := newPin(task, old)
	if wide := cmp.Or(state.Allowed, state.Common); state.Owns != nil && p.depth == 1 && p.follows && string(old) != wide {
		err = setTaskMask(task, []byte(wide))
	}
	state.Mu.Unlock()
	defer func() { err = errors.Join(err, p.undo()) }()
	f()
	return err
}

// A pin is one call of PinThread. The record's lock guards it.
type pin struct {
	task, depth int
	moves       int // state.Moves when old was read
	old         cpuset.Set
	follows     bool // the thread rejoins the others if they move meanwhile
	undone      bool

	// These are for the checks, which leave out the pins of Unconfined.
	set, reported cpuset.Set // what was asked for, and the last other mask logged
	outer         *pin
}

func newPin(task int, old cpuset.Set) *pin {
	state.Pins[task]++
	follows := state.Owns == nil || state.Owns(task, string(old))
	if state.Owns != nil && follows && state.Pins[task] == 1 && string(old) != state.Allowed {
		old = cpuset.Set(state.Common) // The thread may have been born during the last move.
	}
	return &pin{task: task, depth: state.Pins[task], moves: state.Moves, old: old, follows: follows}
}

func (p *pin) undo() error {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	switch {
	case p.undone:
		return nil
	case sys.TaskID() != p.task:
		return errors.New("cpu: unpin called on another goroutine than PinThread")
	case state.Pins[p.task] != p.depth:
		return errors.New("cpu: unpin called before that of a later pin")
	}
	p.undone = true
	p.stopWatching()
	back := p.old
	if state.Pins[p.task]--; p.depth == 1 {
		delete(state.Pins, p.task)
		if p.follows && state.Moves != p.moves {
			back = cpuset.Set(state.Common)
		}
	}
	// Setting a mask has an effect even if it is the same: Linux then keeps
	// the thread to it when the cpuset grows.
	if now, _ := maskOf(p.task); now != back {
		if err := setTaskMask(p.task, []byte(back)); err != nil {
			// The thread stays locked, so that no other goroutine inherits the pin.
			return fmt.Errorf("cpu: unpin thread: %w", err)
		}
	}
	runtime.UnlockOSThread()
	return nil
}
