//go:build unix

package main

import (
	"syscall"
	"time"
)

func cpuTime() time.Duration {
	var use syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &use))
	return time.Duration(use.Utime.Nano() + use.Stime.Nano())
}
