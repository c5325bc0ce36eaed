package adapt

import (
	"time"

	"github.com/treadle/treadle/internal/sys"
)

// Waking an idle process costs it up to 0.4 ms of CPU time on a virtual machine,
// which is too much to spend five times a second. So while there is no progress
// the controller waits for the process to use activeCPUTime of CPU time, and looks
// unprompted, for changes from outside, only after longestIdleSleep. With less of
// either it would wake for nothing more often, and with more notice work or a change later.
const (
	activeCPUTime    = 4 * time.Millisecond
	longestIdleSleep = 2 * time.Second
)

// A sleeper does the controller's waiting. Its methods return false once done is closed.
type sleeper struct {
	done  <-chan struct{}
	timer *time.Timer

	alarm <-chan struct{} // set from one idle sleep to the next, until it is closed
	stop  func()
}

func (s *sleeper) sleep(d time.Duration) bool {
	s.timer.Reset(d)
	select {
	case <-s.timer.C:
		return true
	case <-s.done:
		return false
	}
}

func (s *sleeper) sleepIdle(d time.Duration) bool {
	began := time.Now()
	// Time has no monotonic reading in a testing/synctest bubble, where a
	// goroutine that waits in the kernel would stop the clock for good.
	if began == began.Round(0) { //nolint:staticcheck // Equal ignores that reading.
		return s.sleep(d)
	}
	if s.alarm == nil {
		s.alarm, s.stop = sys.AfterCPUTime(activeCPUTime)
	}
	s.timer.Reset(longestIdleSleep)
	select {
	case <-s.alarm:
		s.alarm = nil
		return s.sleep(d - time.Since(began))
	case <-s.timer.C:
		return true
	case <-s.done:
		return false
	}
}

func (s *sleeper) close() {
	s.timer.Stop()
	if s.alarm != nil {
		s.stop()
	}
}
