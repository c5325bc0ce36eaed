package main

import (
	"fmt"
	"log"
	"syscall"
	"time"
)

// idle sleeps for n milliseconds after a busy moment, and prints the CPU time of each.
func init() {
	works["idle"] = func(n int) int {
		ring(500_000, 8)
		time.Sleep(500 * time.Millisecond) // for a controller to see that the work has ended
		before := cpuTime()
		time.Sleep(time.Duration(n) * time.Millisecond)
		fmt.Println("idle-cpu", float64(cpuTime()-before)/float64(n))
		return n
	}
}

func cpuTime() int64 {
	var use syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &use); err != nil {
		log.Fatal(err)
	}
	return use.Utime.Nano() + use.Stime.Nano()
}
