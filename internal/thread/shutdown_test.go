package thread

import (
	"testing"
	"time"
)

func TestChainIsCutOnlyWhenBothLongAndSlow(t *testing.T) {
	for _, c := range []struct {
		step    time.Duration
		allowed int
	}{
		{time.Millisecond, 1000},
		{time.Hour, maxChainSteps},
	} {
		var s shutdown
		q, steps := &newThread(0).queue, 0
		for ; steps < 2*c.allowed; steps++ {
			q.push(entry{post: func() {}})
			q.pop()
			if !s.allowsPost(q, int64(steps)*int64(c.step)) {
				break
			}
		}
		if steps != c.allowed {
			t.Errorf("a chain was cut after %d steps of %v, want %d", steps, c.step, c.allowed)
		}
	}
}
