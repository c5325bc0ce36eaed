package affinity

import (
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/sys"
)

// "taskset -a", a change of cpuset and a CPU that goes offline all replace a
// thread's mask without telling it. So pins are checked on a timer.
//
// While a timer is pending the runtime reports no deadlock, and an idle process
// is woken for nothing. So the checks pause when the process does nothing:
//
//	state     pins    timer    becomes
//	off       none    no       paused, by a pin, which then calls Watch
//	paused    some    no       on, by Watch or the next garbage collection
//	on        any     yes      off or paused, by a check
//
// Only the step from paused to on is made without the record's lock. Whoever wins
// it starts the timer, and no other step leaves paused, so there is never a second timer.
const (
	watchOff = iota
	watchPaused
	watchOn
)

const (
	// checkPeriod is the time between checks. With more, a pin would stay lost for
	// longer. With less, a thread would be woken more often for nothing.
	checkPeriod = time.Second

	// idleChecks is after how many idle periods in a row the checks pause. More would
	// delay the runtime's report of a deadlock, and fewer pause them in a short lull.
	idleChecks = 3

	// idleCPU is the CPU time under which a period is idle. Less would be used up by
	// waking for the check, and with more a process that does a little would go unchecked.
	idleCPU = 2 * time.Millisecond
)

var watch struct {
	state atomic.Int32

	// The record's lock guards these.
	pins map[int]*pin  // by thread, the innermost of PinThread's
	cpu  time.Duration // the process's, after the last check
	idle int           // periods in a row
}

// Watch resumes the checks of pins if they are paused. A thread calls it when it
// wakes, and it then costs one load.
func Watch() {
	if watch.state.Load() == watchPaused {
		resumeChecks()
	}
}

// resumeChecks reports whether it has started the timer.
func resumeChecks() bool {
	// Time has no monotonic reading in a testing/synctest bubble, whose timers
	// end with it.
	now := time.Now()
	if now == now.Round(0) || !watch.state.CompareAndSwap(watchPaused, watchOn) { //nolint:staticcheck // Equal ignores that reading.
		return false
	}
	time.AfterFunc(checkPeriod, onCheckTimer)
	return true
}

// startWatching has the checks keep p's thread on s.
func (p *pin) startWatching(s cpuset.Set) {
	if watch.pins == nil {
		watch.pins = map[int]*pin{}
	}
	p.set, p.outer = s, watch.pins[p.task]
	watch.pins[p.task] = p
	watch.state.CompareAndSwap(watchOff, watchPaused)
	Watch()
}

func (p *pin) stopWatching() {
	if watch.pins[p.task] != p {
		return
	}
	if watch.pins[p.task] = p.outer; p.outer == nil {
		delete(watch.pins, p.task)
	}
}

func onCheckTimer() {
	for _, err := range checkPins() {
		log.Print(err)
	}
}

// checkPins checks each pin, and arranges the next check.
func checkPins() (lost []error) {
	state.Mu.Lock()
	defer state.Mu.Unlock()
	used, _ := sys.CPUTime() // It works wherever there can be a pin.
	if watch.idle++; used-watch.cpu >= idleCPU {
		watch.idle = 0
	}
	lost = restorePins()
	watch.cpu, _ = sys.CPUTime()
	switch {
	case len(watch.pins) == 0:
		watch.state.Store(watchOff)
	case watch.idle < idleChecks:
		time.AfterFunc(checkPeriod, onCheckTimer)
	default:
		watch.state.Store(watchPaused)
		runtime.AddCleanup(new(*byte), func(struct{}) { Watch() }, struct{}{})
	}
	return lost
}

// restorePins gives its pin back to each thread whose mask has been widened. If
// the new mask leaves CPUs of the pin out, somebody has taken them away on
// purpose, and it reports that, once. A mask within the pin needs neither.
func restorePins() (lost []error) {
	var tasks []int
	for task, p := range watch.pins {
		mask, err := maskOf(task)
		if err == nil && mask.Within(p.set) {
			p.reported = cpuset.Empty
			continue
		}
		if tasks == nil {
			tasks, _ = sys.Tasks()
		}
		// The id of a thread that exited pinned may now be another process's.
		foreign := tasks != nil && !slices.Contains(tasks, task)
		if foreign {
			tasks, _ = sys.Tasks() // A listing can miss a thread while others exit.
		}
		if errors.Is(err, sys.ErrTaskGone) || foreign && tasks != nil && !slices.Contains(tasks, task) {
			delete(watch.pins, task)
		}
		if err != nil || foreign {
			continue
		}
		if process, _ := Thread(); mask == process {
			p.outermost().old = mask // The thread is to rejoin the others there.
		}
		if p.set.Within(mask) && tasks != nil {
			if _, err := setExactly(task, p.set); err == nil {
				p.reported = cpuset.Empty
				continue
			}
		}
		if p.reported != mask {
			p.reported = mask
			lost = append(lost, fmt.Errorf("cpu: thread %d was pinned to CPUs %v, but has been moved to CPUs %v", task, p.set, mask))
		}
	}
	return lost
}

func (p *pin) outermost() *pin {
	for p.outer != nil {
		p = p.outer
	}
	return p
}
