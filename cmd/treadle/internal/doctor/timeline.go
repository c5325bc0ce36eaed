package doctor

import (
	"time"

	"golang.org/x/exp/trace"
)

// An activity is what a thread is doing.
type activity int

const (
	inGo activity = iota
	inC
	inKernel
	activities
)

const (
	slots     = 400
	firstSlot = 10  // a slot starts out 1<<10 ns wide
	mostLanes = 256 // threads beyond these show only in the sum
)

// A timeline sums activity in a fixed number of slots, which double in width
// whenever the trace outgrows them.
type timeline struct {
	doublings int
	lanes     []*lane
	sum       lane // of all threads
}

type lane struct {
	thread trace.ThreadID
	slots  [slots][activities]time.Duration
}

func (t *timeline) width() time.Duration { return 1 << (firstSlot + t.doublings) }

func (t *timeline) newLane(id trace.ThreadID) *lane {
	if len(t.lanes) == mostLanes {
		return nil
	}
	t.lanes = append(t.lanes, &lane{thread: id})
	return t.lanes[len(t.lanes)-1]
}

// add records a stretch of activity. The lane may be nil.
func (t *timeline) add(l *lane, a activity, from, to time.Duration) {
	for to>>(firstSlot+t.doublings) >= slots {
		t.doublings++
		for _, l := range append(t.lanes, &t.sum) {
			l.halve()
		}
	}
	for i := to >> (firstSlot + t.doublings); to > from; i-- {
		edge := max(i*t.width(), from)
		if t.sum.slots[i][a] += to - edge; l != nil {
			l.slots[i][a] += to - edge
		}
		to = edge
	}
}

// halve merges the slots in pairs.
func (l *lane) halve() {
	for i := range slots / 2 {
		for a := range activities {
			l.slots[i][a] = l.slots[2*i][a] + l.slots[2*i+1][a]
		}
	}
	clear(l.slots[slots/2:])
}
