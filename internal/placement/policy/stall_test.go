package policy

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// stalling returns a ring of threads that spends a share of its time in stalls.
func stalling(share float64) Sample {
	s := lockedRing
	s.Usage.Stalled = time.Duration(share * 1e9)
	return s
}

// narrowTime returns how long the process was on any step but the widest.
func (o outcome) narrowTime() (d time.Duration) {
	for _, stay := range o.stays[:len(o.stays)-1] {
		d += stay
	}
	return d
}

// Narrow has more progress in each case, and the harm shows only there.
func TestOtherWorkIsNotHeldUp(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		s.lateNarrow = 0
		for _, c := range []struct {
			narrow Sample
			reason string
			most   time.Duration
		}{
			{stalling(0.25), "other work", time.Second},
			{stalling(0.04), "other work", 5 * time.Second},
			{mutexBesideTwin, "stopped handing", time.Second},
			{lockedServer64, "serving", time.Second},
		} {
			s.usage = func(_ time.Duration, narrow bool) Sample {
				if narrow {
					return c.narrow
				}
				return lockedRing
			}
			o := s.run(contended, 2*time.Minute)
			if o.narrowTime() > c.most || !slices.ContainsFunc(o.events, func(e event) bool { return strings.Contains(e.Reason, c.reason) }) {
				t.Errorf("%s: narrow for %v of two minutes; moves %v", c.reason, o.narrowTime(), o.moves())
			}
		}
	})
}

func TestLeavesWhenOtherWorkBeginsAndReturnsWhenItEnds(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		const begins, ends = 5 * time.Second, 7 * time.Second
		s.usage = func(now time.Duration, narrow bool) Sample {
			if narrow && now > begins && now < ends {
				return stalling(0.25)
			}
			return stalling(0.005)
		}
		o := s.run(contended, 20*time.Second)
		if d := o.firstAfter(0, func(e event) bool { return e.Kind == Move && e.Step == s.widest() }); d < begins || d > begins+300*ms {
			t.Errorf("widened at %v", d)
		}
		if o.narrowTime() < 15*time.Second {
			t.Errorf("narrow for %v; moves %v", o.narrowTime(), o.moves())
		}
	})
}

func TestABatchJobMayStall(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		hogs := mutexAlone
		hogs.Usage.Stalled = 6 * time.Second
		s.usage = func(time.Duration, bool) Sample { return hogs }
		if o := s.run(contended, 10*time.Second); o.narrowTime() != 0 {
			t.Errorf("by default, narrow for %v", o.narrowTime())
		}
		s.batch = true
		if o := s.run(contended, 10*time.Second); o.done < 0.9 {
			t.Errorf("as a batch job, %.3f of the best; moves %v", o.done, o.moves())
		}
	})
}

func TestStaysWideWithManyThreads(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		const at = 3 * time.Second
		s.usage = func(now time.Duration, _ bool) Sample {
			used := lockedRing
			if now > at {
				used.Usage.Threads = 9000
			}
			return used
		}
		for _, s.batch = range []bool{false, true} {
			o := s.run(contended, time.Minute)
			if d := o.narrowTime(); d < at/2 || d > at+100*ms {
				t.Errorf("batch %v: narrow for %v", s.batch, d)
			}
		}
	})
}
