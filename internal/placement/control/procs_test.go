package control

import (
	"runtime"
	"testing"
	"time"
)

// The test's own calls of GOMAXPROCS stand for the runtime's and the program's.
func TestWhoChangedGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []struct {
		name      string
		allowed   []int // CPUs, as the set changes from 4
		found     int
		automatic bool
		held      int // the value once we stand in for the runtime
	}{
		{"the runtime followed a fall", []int{2}, 2, true, 2},
		{"the runtime has yet to follow a recovery", []int{2, 4}, 2, true, 4},
		{"the runtime has yet to follow a fall", []int{2}, 4, true, 2},
		{"the runtime has yet to follow a rise", []int{8}, 4, true, 8},
		{"the program chose", []int{4}, 2, false, 2},
		{"the program chose after a fall", []int{2}, 3, false, 3},
	} {
		runtime.GOMAXPROCS(4)
		p := withNoQuota(4)
		last := len(c.allowed) - 1
		for _, cpus := range c.allowed[:last] {
			p.follow(cpus)
		}
		runtime.GOMAXPROCS(c.found)
		p.follow(c.allowed[last])
		p.hold()
		if p.follow(c.allowed[last]); p.automatic != c.automatic || runtime.GOMAXPROCS(0) != c.held {
			t.Errorf("%s: automatic is %v, and GOMAXPROCS is %d", c.name, p.automatic, runtime.GOMAXPROCS(0))
		}
	}
}

func withNoQuota(cpus int) *procs {
	return &procs{last: cpus, automatic: true, usual: cpus, quotaAt: time.Now().Add(time.Hour)}
}

func TestGivesWayToAProgramThatSetsGOMAXPROCSJustBefore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	p := withNoQuota(4)
	p.held = true
	p.set(2)
	if p.restore(); runtime.GOMAXPROCS(0) != 3 {
		t.Errorf("GOMAXPROCS is %d, want the program's 3", runtime.GOMAXPROCS(0))
	}
}
