package affinity

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

// PinProcess implements cpu.PinProcess.
func PinProcess(s cpuset.Set) error {
	if s == cpuset.Empty {
		return errEmpty
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	state.Mu.Lock()
	defer state.Mu.Unlock()
	if err := pinProcess(s); err != nil {
		return fmt.Errorf("cpu: pin process to CPUs %v: %w", s, err)
	}
	return nil
}

// A snapshot holds the masks from before a change to the whole process.
type snapshot struct {
	process cpuset.Set // that of the threads that nothing has pinned
	threads map[int]cpuset.Set
}

func pinProcess(s cpuset.Set) (err error) {
	tasks, err := sys.Tasks()
	if err != nil {
		return err
	}
	before := snapshot{threads: map[int]cpuset.Set{}}
	if before.process, err = unlockedThread(); err != nil {
		return err
	}
	for _, task := range tasks {
		if mask, err := maskOf(task); err == nil {
			before.threads[task] = mask
		}
	}
	if err := sys.SetProcessMask([]byte(s)); err != nil {
		return err
	}
	// Try one thread first, as no other may need to move.
	_, err = setExactly(sys.TaskID(), s)
	before.restorePinned()
	if err == nil {
		err = settle(sweep{list: sys.Tasks, to: s, ask: s, exact: true}.run)
	}
	if err != nil {
		return errors.Join(err, before.restore(s))
	}
	state.Moves++
	state.Common = string(s)
	if state.Allowed != "" {
		state.Allowed = string(s)
	}
	return nil
}

// restorePinned is for the caller's thread, and for Windows, which resets every
// thread along with the process.
func (b snapshot) restorePinned() {
	for task := range state.Pins {
		if mask, ok := b.threads[task]; ok {
			// This fails only where a thread cannot be outside its process's set.
			_ = setTaskMask(task, []byte(mask))
		}
	}
}

// restore undoes a move to s that failed part of the way.
func (b snapshot) restore(s cpuset.Set) error {
	var failed error
	note := func(err error) {
		if failed == nil && err != nil && !errors.Is(err, sys.ErrTaskGone) {
			failed = fmt.Errorf("some threads could not be moved back: %w", err)
		}
	}
	note(sys.SetProcessMask([]byte(b.process)))
	for task, old := range b.threads {
		if mask, err := maskOf(task); err == nil && mask != old {
			note(setTaskMask(task, []byte(old)))
		}
	}
	bornSince := func(task int, mask cpuset.Set, _ bool) bool { return b.threads[task] == cpuset.Empty && mask == s }
	note(settle(sweep{list: sys.Tasks, to: b.process, ask: b.process, movable: bornSince}.run))
	return failed
}
