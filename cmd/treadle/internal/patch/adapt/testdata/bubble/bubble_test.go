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
	// This traffic makes the vote want one CPU, half a second from the start.
	busy := make(chan int)
	go func() {
		for {
			busy <- 0
		}
	}()
	go func() {
		for range busy {
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		allowed, err := cpu.Allowed()
		if err != nil {
			t.Fatal(err)
		}
		go cpu.PinProcess(allowed)
		synctest.Wait()
		for left := syscall.NsecToTimespec(1200e6); syscall.Nanosleep(&left, &left) != nil; {
		}
		if n := testing.AllocsPerRun(1, func() {}); n != 0 {
			t.Error(n, "allocations")
		}
		time.Sleep(time.Second)
	})
}
