package allocs

import (
	"testing"
	"time"
)

func TestAllocations(t *testing.T) {
	time.Sleep(100 * time.Millisecond)
	if n := testing.AllocsPerRun(1, func() { time.Sleep(200 * time.Millisecond) }); n != 0 {
		t.Error(n, "allocations")
	}
	time.Sleep(1500 * time.Millisecond)
}
