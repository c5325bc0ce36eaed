// Package policy decides where a process should run. It is pure logic: it reads
// no clock and makes no system call, so it runs the same in a simulation.
//
// The placements to choose from are a list of steps, each wider than the one
// before. Step 0 is the narrowest, and the last is every allowed CPU. A process
// starts on the widest.
package policy

import (
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/topology"
)

// A Sample is the progress made in one stay on one step. The time between two
// samples was spent moving.
type Sample struct {
	Start, End time.Duration // on any steady clock
	Events     uint64
	Usage      Usage // in that time; not needed after an idle wait
}

func (s Sample) seconds() float64 { return max(s.End-s.Start, time.Microsecond).Seconds() }

func (s Sample) perSecond(n uint64) float64 { return float64(n) / s.seconds() }

// Rate returns the events per second.
func (s Sample) Rate() float64 { return s.perSecond(s.Events) }

// An Order says where to take the next sample, and for how long.
type Order struct {
	Step int
	Wait time.Duration
	Idle bool // the wait may go on for as long as the process does nothing

	Kind   Kind
	Reason string
	Gain   float64 // after a comparison: progress on Step over that on the other
}

// A Kind is the news that an Order carries.
type Kind string

// The kinds.
const (
	None Kind = ""
	Try  Kind = "try"  // a comparison begins; until it ends, orders go to and fro
	Keep Kind = "keep" // the placement stays
	Move Kind = "move" // the placement changes
)

// A Step is one placement.
type Step struct {
	Name string
	CPUs cpuset.Set
}

// Steps returns the placements around one allowed CPU: itself, its core, its
// outermost cache, its node, and all. Each holds the one before and is larger.
// Of steps that would be the same, the last or else the first gives the name.
func Steps(m *topology.Machine, allowed cpuset.Set, cpu int) []Step {
	var core, cache, node cpuset.Set
	for _, s := range m.Cores {
		if s.Contains(cpu) {
			core = s
		}
	}
	for _, c := range m.Caches { // by rising level
		if c.Level <= 3 && c.CPUs.Contains(cpu) {
			cache = c.CPUs
		}
	}
	for _, n := range m.Nodes {
		if n.CPUs.Contains(cpu) {
			node = n.CPUs
		}
	}
	levels := []Step{{"cpu", cpuset.Of(cpu)}, {"core", core}, {"cache", cache}, {"node", node}}
	if node.Within(cache) { // Sub-NUMA clustering splits one cache among nodes.
		levels[2], levels[3] = levels[3], levels[2]
	}
	var (
		steps []Step
		below cpuset.Set
	)
	for _, s := range levels {
		if s.CPUs = s.CPUs.Intersect(allowed); s.CPUs != below && s.CPUs != allowed && below.Within(s.CPUs) {
			steps, below = append(steps, s), s.CPUs
		}
	}
	return append(steps, Step{"all", allowed})
}

// BaseCPUs returns the CPUs to give to Steps: of the allowed ones of the fastest
// kind, those with the most steps. Their lists of steps are interchangeable.
func BaseCPUs(m *topology.Machine, allowed cpuset.Set) []int {
	fastest := allowed
	for _, kind := range m.Kinds {
		if s := kind.Intersect(allowed); s != cpuset.Empty {
			fastest = s
			break
		}
	}
	var bases []int
	most := 0
	for cpu := range fastest.All() {
		switch n := len(Steps(m, allowed, cpu)); {
		case n > most:
			bases, most = []int{cpu}, n
		case n == most:
			bases = append(bases, cpu)
		}
	}
	return bases
}
