package affinity

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strings"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

// A Mover confines the process to a part of its allowed set, for a controller.
// Its methods must be called on one goroutine, which no pin holds. The record's
// lock guards its fields.
//
// The OS keeps one mask for a thread, whoever set it, so the mover must work
// out which masks are its own. It judges a thread by its mask, in this order:
//
//	held by PinThread                          the user's
//	the whole allowed set                      ours: that is no pin
//	as when we last found it to be the user's  the user's, though it may now equal ours
//	the one in force                           ours
//	the one before, on a thread not yet seen   ours: it was born during the move
//	any other                                  the user's
//
// Narrowing would also hide the allowed set, and changes to it from outside.
// So meanwhile the controller is locked to a thread, the observer, that keeps
// its mask. That also lets it wake without queueing on the crowded CPUs.
type Mover struct {
	allowed       cpuset.Set
	inside        cpuset.Set // the mask in force; the allowed set when wide
	before        cpuset.Set // the mask before the last move, until the next sweep
	followsCpuset bool       // only its cpuset limits the process

	// threads holds those of the last sweep: the mask, if it is the user's.
	threads map[int]cpuset.Set

	closed bool

	observer     int // 0 when wide
	observerMask cpuset.Set
}

// ErrInUse means that the process already has an open Mover.
var ErrInUse = errors.New("a controller is already running in this process")

// everything asks Linux for whatever the cpuset allows, now and later.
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
	m := &Mover{allowed: allowed, inside: allowed}
	state.Owns, state.Common = m.owns, string(allowed)
	return m, nil
}

// Allowed returns the allowed set, as of the last Check.
func (m *Mover) Allowed() cpuset.Set { return m.allowed }

// Check looks for a change to the allowed set. If it finds one, it follows it,
// and leaves the process wide. Call it a moment after each Move, too, to catch
// the threads that were born during that.
func (m *Mover) Check() (changed bool, err error) {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	return m.check()
}

func (m *Mover) check() (changed bool, err error) {
	mask, err := Thread()
	switch {
	case err != nil:
		return false, err
	case m.observer != 0 && mask != m.observerMask, m.observer == 0 && mask != m.allowed && m.mostThreadsHave(mask):
		// A cpuset that shrank has cut down the mask in force.
		m.allowed, m.followsCpuset = mask, false
		_, err = m.move(mask, m.inside.Intersect(mask))
		return true, err
	case m.before != cpuset.Empty:
		_, err = m.move(m.inside, cpuset.Empty)
	}
	return false, err
}

// mostThreadsHave reports whether more threads have the given mask than the allowed
// set. If not, someone has merely pinned the thread that we happen to be on.
func (m *Mover) mostThreadsHave(mask cpuset.Set) bool {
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
		_, err = m.move(s, cpuset.Empty)
	}
	// The allowed set may have changed under the move.
	if err != nil {
		if changed, again := m.check(); changed {
			return true, again
		}
	}
	return false, err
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

// ours judges a thread by its mask, as the table above says.
func (m *Mover) ours(task int, mask cpuset.Set) bool {
	theirs, seen := m.threads[task]
	return mask == m.allowed || mask != theirs && (mask == m.inside || !seen && mask == m.before)
}

// owns is the record's Owns. PinProcess may have moved the process since the
// last Check.
func (m *Mover) owns(task int, mask string) bool {
	return m.ours(task, cpuset.Set(mask)) || mask == state.Common && mask != string(m.inside)
}

// move sweeps our threads to s. It takes also as one more mask of ours.
func (m *Mover) move(s, also cpuset.Set) (moved bool, err error) {
	found := map[int]cpuset.Set{}
	w := sweep{list: m.list, to: s, ask: s}
	if s == m.allowed && m.followsCpuset {
		w.ask = everything
	}
	w.movable = func(task int, mask cpuset.Set, late bool) bool {
		theirs, seen := m.threads[task]
		ours := m.ours(task, mask) || mask != theirs && (mask == also || !seen && late && mask == s)
		if found[task] = mask; ours {
			found[task] = cpuset.Empty
		}
		return ours && task != m.observer
	}
	if moved, err = w.run(); err != nil {
		if moved { // Some threads have and some have not. Either mask is ours.
			m.before = s
			maps.DeleteFunc(m.threads, func(_ int, theirs cpuset.Set) bool { return theirs == cpuset.Empty })
		}
		return moved, err
	}
	for task := range state.Pins {
		if _, err := maskOf(task); errors.Is(err, sys.ErrTaskGone) {
			delete(state.Pins, task) // It exited pinned, and its id will be used again.
		} else {
			found[task] = m.threads[task]
		}
	}
	if m.threads, m.before = found, cpuset.Empty; s != m.inside {
		m.before, m.inside = m.inside, s
		state.Moves++
	}
	state.Common, state.Outside = string(s), string(m.allowed)
	if s == m.allowed {
		m.stopObserver()
	}
	return moved, nil
}

func (m *Mover) stopObserver() {
	if state.Outside = ""; m.observer != 0 {
		m.observer = 0
		runtime.UnlockOSThread()
	}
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

// Close gives our threads the allowed set again.
func (m *Mover) Close() error {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if m.closed {
		return nil
	}
	defer m.stopObserver()
	m.closed, state.Owns = true, nil
	if m.inside == m.allowed && m.before == cpuset.Empty {
		return nil
	}
	stale := m.before
	if m.inside != m.allowed {
		stale = m.inside
	}
	_, _ = m.check() // If it fails, so will what follows.
	return settle(func() (bool, error) {
		if m.before == cpuset.Empty {
			m.before = stale
		}
		return m.move(m.allowed, cpuset.Empty)
	})
}
