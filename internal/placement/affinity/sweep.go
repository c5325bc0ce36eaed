package affinity

import (
	"errors"
	"fmt"
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

const (
	// maxPasses ends a sweep in a process whose threads never stop turning over. With
	// fewer, it could leave a new thread behind. With more, a move there takes longer.
	maxPasses = 64

	// gonePasses is in how many passes a thread that has gone calls for another. With none,
	// its child could be missed. With more, slow listings would run up to maxPasses.
	gonePasses = 2

	// settlePause is how long a thread that is being created gets to appear. With less, it
	// could keep the old mask. With more, each PinProcess would take longer.
	settlePause = time.Millisecond
)

// A sweep gives one mask to the threads that no pin holds. It goes by the OS's
// list of threads, since syscall.AllThreadsSyscall fails in cgo programs.
type sweep struct {
	list  func() ([]int, error)
	to    cpuset.Set // what each thread should end up with
	ask   cpuset.Set // what to ask the OS for, to get that
	exact bool       // a thread that is granted only a part is an error

	// movable, if not nil, picks the threads. A late one appeared after the
	// sweep began.
	movable func(task int, mask cpuset.Set, late bool) bool
}

// run reports whether any thread had to move. A new thread inherits the mask of
// its creator, so it makes passes until one finds nothing to do.
func (w sweep) run() (moved bool, err error) {
	done := map[int]bool{} // Set a thread only once: the OS may grant just a part.
	for pass, again := 0, true; again && pass < maxPasses; pass++ {
		tasks, err := w.list()
		if err != nil {
			return moved, err
		}
		again = false
		for _, task := range tasks {
			if done[task] || state.Pins[task] != 0 {
				continue
			}
			done[task] = true
			mask, err := maskOf(task)
			if err == nil && (w.movable == nil || w.movable(task, mask, pass > 0)) && mask != w.to {
				moved, again = true, true
				if w.exact {
					_, err = setExactly(task, w.to)
				} else {
					err = setTaskMask(task, []byte(w.ask))
				}
			}
			if errors.Is(err, sys.ErrTaskGone) {
				// It may have left a child, or cut the listing short. But where
				// listing is slow, some thread has always just gone.
				again = again || pass < gonePasses
			} else if err != nil {
				return moved, fmt.Errorf("thread %d: %w", task, err)
			}
		}
	}
	return moved, nil
}

// settle repeats a sweep until one that follows a pause moves nothing. A thread
// that is being created has copied its mask before any listing shows it.
func settle(run func() (moved bool, err error)) error {
	for pass := range maxPasses {
		if moved, err := run(); err != nil || !moved && pass > 0 {
			return err
		}
		time.Sleep(settlePause)
	}
	return nil
}
