package affinity

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

// A Mover confines the process to a part of its allowed set, for a controller. The
// process is then narrow, and otherwise wide. A move is a sweep over the threads. Three
// things complicate it:
//
//   - The user's own pins must stay. ownership.go tells them from our masks.
//   - A thread that is born during a sweep may keep the previous mask. So the Check
//     that follows a move sweeps once more.
//   - Narrow masks hide the allowed set, and changes to it from outside. So while the
//     process is narrow, the controller is locked to a thread, the observer, that keeps
//     its mask. That also lets it wake without queueing on the crowded CPUs.
//
// Its methods must be called on one goroutine, which no pin holds. The record's
// lock guards its fields.
type Mover struct {
	ownership

	observer     int        // its thread id; 0 when wide
	observerMask cpuset.Set // as it was when the process narrowed

	followsCpuset bool // only its cpuset limits the process, so it widens to everything
	closed        bool
}

// ErrInUse means that the process already has an open Mover.
var ErrInUse = errors.New("a controller is already running in this process")

// everything asks Linux for whatever the cpuset allows, now and later. It names 8,192
// CPUs, the most that a kernel for x86-64 can be built for.
var everything = cpuset.Set(strings.Repeat("\xff", 1024))

// NewMover returns the process's Mover, wide.
func NewMover() (*Mover, error) {
	if sys.ManyGroups() {
		return nil, fmt.Errorf("moving a process among processor groups: %w", errors.ErrUnsupported)
	}
	if _, err := sys.Tasks(); err != nil {
		return nil, err
	}
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if state.Owns != nil {
		return nil, ErrInUse
	}
	allowed, err := Thread()
	if err != nil {
		return nil, err
	}
	m := &Mover{ownership: ownership{allowed: allowed, current: allowed}}
	state.Owns, state.Common = m.owns, string(allowed)
	return m, nil
}

// Allowed returns the allowed set, as of the last Check.
func (m *Mover) Allowed() cpuset.Set { return m.allowed }

// Move confines the process to s, a part of the allowed set or all of it. But if
// the allowed set has changed, it does what Check does instead.
func (m *Mover) Move(s cpuset.Set) (changed bool, err error) {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if changed, err = m.check(); changed || err != nil {
		return changed, err
	}
	if s != m.allowed && m.observer == 0 {
		err = m.startObserver()
	}
	if err == nil {
		_, err = m.sweepTo(s, cpuset.Empty)
	}
	// The allowed set may have changed under the move.
	if err != nil {
		if changed, again := m.check(); changed {
			return true, again
		}
	}
	return false, err
}

// Check looks for a change to the allowed set. If it finds one, it follows it,
// and leaves the process wide. Call it a moment after each Move, too, to catch
// the threads that were born during that.
func (m *Mover) Check() (changed bool, err error) {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	return m.check()
}

// Close gives our threads the allowed set again.
func (m *Mover) Close() error {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if m.closed {
		return nil
	}
	defer m.stopObserver()
	m.closed, state.Owns = true, nil
	narrow := m.current // the mask that threads may be left with
	if narrow == m.allowed {
		if narrow = m.previous; narrow == cpuset.Empty {
			return nil
		}
	}
	_, _ = m.check() // If it fails, so will what follows.
	return settle(func() (bool, error) {
		if m.previous == cpuset.Empty {
			m.previous = narrow // No Check follows, so each sweep looks for it.
		}
		return m.sweepTo(m.allowed, cpuset.Empty)
	})
}

// The remaining methods are called with the record's lock held.

func (m *Mover) check() (changed bool, err error) {
	mask, err := Thread()
	switch {
	case err != nil:
		return false, err
	case m.showsNewAllowedSet(mask):
		m.allowed, m.followsCpuset = mask, false
		_, err = m.sweepTo(mask, m.current.Intersect(mask)) // A cpuset that shrinks cuts down each mask.
		return true, err
	case m.previous != cpuset.Empty:
		_, err = m.sweepTo(m.current, cpuset.Empty)
	}
	return false, err
}

// showsNewAllowedSet reports whether mask, the calling thread's, is a new allowed set.
func (m *Mover) showsNewAllowedSet(mask cpuset.Set) bool {
	if m.observer != 0 {
		return mask != m.observerMask
	}
	if mask == m.allowed {
		return false
	}
	// Someone may merely have pinned the thread that we happen to be on, so most decide.
	tasks, _ := m.list()
	lead := 0
	for _, task := range tasks {
		switch its, _ := maskOf(task); {
		case state.Pins[task] != 0:
		case its == mask:
			lead++
		case its == m.allowed:
			lead--
		}
	}
	return lead > 0
}

// sweepTo gives target to our threads, but for the observer. For cut, see oursDuring.
func (m *Mover) sweepTo(target, cut cpuset.Set) (moved bool, err error) {
	w := sweep{list: m.list, to: target, ask: target}
	if target == m.allowed && m.followsCpuset {
		w.ask = everything
	}
	seen := map[int]cpuset.Set{}
	w.movable = func(task int, mask cpuset.Set, late bool) bool {
		if !m.oursDuring(task, mask, target, cut, late) {
			seen[task] = mask
			return false
		}
		seen[task] = cpuset.Empty
		return task != m.observer
	}
	if moved, err = w.run(); err != nil {
		if moved {
			m.partlyMoved(target)
		}
		return moved, err
	}
	for task := range state.Pins { // The sweep has passed them over.
		if _, err := maskOf(task); errors.Is(err, sys.ErrTaskGone) {
			delete(state.Pins, task) // It exited pinned, and its id will be used again.
		} else {
			seen[task] = m.seen[task]
		}
	}
	if m.moved(target, seen) {
		state.Moves++
	}
	state.Common, state.Allowed = string(target), string(m.allowed)
	if target == m.allowed {
		m.stopObserver()
	}
	return moved, nil
}

// list lists the threads. For Close it must find them all, even in a process that
// has run out of descriptors or changed its root, and however long that takes.
func (m *Mover) list() ([]int, error) {
	tasks, err := sys.Tasks()
	if err != nil && m.closed {
		return sys.ProbeTasks()
	}
	return tasks, err
}

// owns is the record's Owns. PinProcess may have moved the process since the
// last Check.
func (m *Mover) owns(task int, mask string) bool {
	return m.ours(task, cpuset.Set(mask)) || mask == state.Common && mask != string(m.current)
}

func (m *Mover) startObserver() (err error) {
	runtime.LockOSThread()
	m.observer = sys.TaskID()
	if m.observerMask, err = maskOf(m.observer); err != nil || m.observerMask != m.allowed {
		return err
	}
	// Linux holds a thread to the mask that it was last given, even if its
	// cpuset grows. If asking for everything gives just the allowed set, then
	// that is how to widen, and the process will grow as it would have.
	if m.followsCpuset = setTaskMask(m.observer, []byte(everything)) == nil; m.followsCpuset {
		if got, _ := maskOf(m.observer); got != m.allowed {
			m.followsCpuset = false
			return setTaskMask(m.observer, []byte(m.allowed))
		}
	}
	return nil
}

func (m *Mover) stopObserver() {
	if state.Allowed = ""; m.observer != 0 {
		m.observer = 0
		runtime.UnlockOSThread()
	}
}
