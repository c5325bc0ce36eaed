package bubble

import (
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/treadle/treadle/cpu"
)

// PinProcess sleeps with a lock that the controller needs. In a bubble, it wakes
// only once AllocsPerRun has returned.
func TestCountWhilePinning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allowed, err := cpu.Allowed()
		if err != nil {
			t.Fatal(err)
		}
		go cpu.PinProcess(allowed)
		synctest.Wait()
		for left := syscall.NsecToTimespec(300e6); syscall.Nanosleep(&left, &left) != nil; {
		}
		if n := testing.AllocsPerRun(1, func() {}); n != 0 {
			t.Error(n, "allocations")
		}
		time.Sleep(time.Second)
	})
}
