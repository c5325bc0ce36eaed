package sys

import (
	"os"
	"syscall"
	"testing"
)

func TestReadUsage(t *testing.T) {
	const n = 50
	null, err := os.Create(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	before := ReadUsage()
	for range n {
		if _, err := null.WriteString("x"); err != nil {
			t.Fatal(err)
		}
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 1e6}, nil)
	}
	after := ReadUsage()
	if !after.HasSleeps || after.Sleeps-before.Sleeps < n/2 || after.CPU <= before.CPU || after.Threads < 2 {
		t.Errorf("%d sleeps took the usage from %+v to %+v", n, before, after)
	}
	if _, err := os.ReadFile("/proc/self/io"); err != nil {
		t.Skip("the kernel does not count I/O: ", err)
	}
	if after.IOCalls-before.IOCalls < n {
		t.Errorf("%d writes took the usage from %+v to %+v", n, before, after)
	}
}
