package adapt

import (
	"runtime"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/test/testutil"
)

// Where others take the CPU, a sleep may end by its time limit first. That leaves the alarm set.
func TestWorkEndsAnIdleSleep(t *testing.T) {
	stop, stopped := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(stopped)
		for len(stop) == 0 {
			runtime.Gosched()
		}
	}()
	defer func() { stop <- struct{}{}; <-stopped }()
	s := &sleeper{timer: time.NewTimer(time.Hour)}
	defer s.close()
	testutil.Eventually(t, "the use of CPU time to end a sleep", func() bool { return s.sleepIdle(0) && s.alarm == nil })
}
