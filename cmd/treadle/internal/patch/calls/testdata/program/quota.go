package main

import (
	"math"
	_ "unsafe" // for go:linkname
)

// quota is the runtime's account. A test cannot count on being allowed to make a cgroup.
//
//go:linkname quota runtime.treadleQuota
var quota struct {
	_       bool
	cpus, _ float64
	readAt  int64
	_, _    int64
}

// overQuota has sleeping calls keep their Ps under a quota that they exceed, and give them up when it is lifted.
func overQuota() {
	releases(sleep)
	until("kept", func() bool {
		quota.readAt, quota.cpus = math.MaxInt64, 0.001
		return all(8, 20, sleep, released) == 0
	})
	quota.cpus = 0
	releases(sleep)
}
