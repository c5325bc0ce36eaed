package policy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// With -v, this prints the table of simulated results.
func TestSimulatedWorkloads(t *testing.T) {
	t.Log("SIMULATED share of the best placement's speed over 30 s: measure (worst seed) / vote / stock")
	for _, m := range machines(t) {
		row := fmt.Sprintf("%-32s", m.name)
		for _, w := range []struct {
			name  string
			work  model
			late  time.Duration
			least float64
		}{
			{"contended", contended, 0, 0.97},
			{"parallel", parallel, 20 * ms, 0.98},
			{"pipeline", pipeline, ms, 0.97},
			{"phases", alternate(2*time.Second, contended, parallel), 10 * ms, 0.90},
		} {
			s, worst := sim{machine: m, noise: 0.05, lateNarrow: 20 * ms, late: w.late}, 1.0
			for s.seed = range 8 {
				worst = min(worst, s.run(w.work, 30*time.Second).done)
			}
			if worst < w.least {
				t.Errorf("%s on %s: %.3f of the best, want %.2f", w.name, m.name, worst, w.least)
			}
			s.vote = true
			vote, stock := s.run(w.work, 30*time.Second).done, 0.0
			for _, now := range []time.Duration{0, 2 * time.Second} {
				best := 0.0
				for _, p := range m.places {
					best = max(best, w.work(p, now))
				}
				stock += w.work(m.places[s.widest()], now) / best / 2
			}
			row += fmt.Sprintf(" | %s %.3f / %.2f / %.2f", w.name, worst, vote, stock)
		}
		t.Log(row)
	}
}

func TestNoiseIsNoWin(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		for _, s.noise = range []float64{0.02, 0.1, 0.3} {
			if o := s.run(indifferent, time.Minute); o.stays[s.widest()] < 57*time.Second {
				t.Errorf("noise %v: stays %v, moves %v", s.noise, o.stays, o.moves())
			}
		}
	})
}

func TestFindsAWinThroughNoise(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		s.noise = 0.25
		if o := s.run(contended, 30*time.Second); o.done < 0.9 {
			t.Errorf("%.3f of the best; moves %v", o.done, o.moves())
		}
	})
}

func TestFindsAWinWithACoarseCounter(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		if o := s.run(scaled(4000/contended(s.places[0], 0), contended), time.Minute); o.done < 0.8 {
			t.Errorf("%.3f of the best; moves %v", o.done, o.moves())
		}
	})
}

func TestBacksOffAfterLosses(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		s.noise = 0.02
		var last, gap time.Duration
		for _, e := range s.run(parallel, 2*time.Minute).events {
			if e.Kind == Try && e.Step == 0 {
				last, gap = e.at, e.at-last
			}
		}
		if gap < maxBackoff || gap > 2*maxBackoff {
			t.Errorf("trials end up %v apart, want about %v", gap, maxBackoff)
		}
	})
}

func TestNoticesAPhaseWithin250ms(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		s.late = 20 * ms
		at := 20*time.Second + time.Duration(s.seed)*27*ms
		// The rate on one CPU stays as it was: only a trial can show this change.
		disguised := scaled(contended(s.places[0], 0)/parallel(s.places[0], 0), parallel)
		for name, after := range map[string]model{"parallel": parallel, "disguised": disguised, "idle": scaled(0, parallel)} {
			o := s.run(switchAt(at, contended, after), at+time.Second)
			if d := o.firstAfter(at, func(e event) bool { return e.Kind == Move && e.Step == s.widest() }); d > 250*ms {
				t.Errorf("contended, then %s: widened after %v", name, d)
			}
		}
		for name, before := range map[string]model{"parallel": parallel, "idle": scaled(0, parallel)} {
			s.late = 2 * ms
			o := s.run(switchAt(at, before, contended), at+time.Second)
			if d := o.firstAfter(at, func(e event) bool { return e.Kind == Try }); d > 250*ms {
				t.Errorf("%s, then contended: first trial after %v", name, d)
			}
			if d := o.firstAfter(at, func(e event) bool { return e.Kind == Move && e.Step == 0 }); d > 350*ms {
				t.Errorf("%s, then contended: narrowed after %v", name, d)
			}
		}
	})
}

func TestAFallInDemandIsNoLoss(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		// Narrow stays better, so the process should stay there.
		o := s.run(switchAt(3*time.Second+time.Duration(s.seed)*23*ms, contended, scaled(0.2, contended)), 6*time.Second)
		if o.done < 0.95 {
			t.Errorf("fall while narrow: %.3f of the best; moves %v", o.done, o.moves())
		}
		// The fall comes in the midst of the first trial.
		s.lateNarrow = 0
		at := 16*ms + time.Duration(s.seed)*2*ms
		o = s.run(switchAt(at, contended, scaled(0.2, contended)), time.Second)
		if d := o.firstAfter(at, func(e event) bool { return e.Kind == Move && e.Step == 0 }); d > minBackoff {
			t.Errorf("fall during a trial: narrowed after %v: %v", d, o.events)
		}
	})
}

func TestServerUnderRisingDemand(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		// From a tenth of what one CPU can serve to one and a half times it.
		s.demand = func(now time.Duration) float64 { return 1e4 * (0.1 + 1.4*now.Seconds()/20) }
		o := s.run(scaled(0.05, parallel), 20*time.Second)
		if o.delayed > 0.01 {
			t.Errorf("%.1f%% of requests were delayed; stays %v, moves %v", 100*o.delayed, o.stays, o.moves())
		}
	})
}

func TestIdleStaysWide(t *testing.T) {
	m, o := NewMeasure(make([]Step, 5), false)
	for now := time.Duration(0); now < time.Minute; {
		s := Sample{Start: now, End: now + o.Wait, Events: uint64(o.Wait.Seconds() * MinRate / 2)}
		if now, o = s.End, m.Next(s); o != (Order{Step: 4, Wait: 200 * ms, Idle: true}) {
			t.Fatalf("at %v: %+v", now, o)
		}
	}
}

// Gain is that of the step that the order names, whichever it is.
func TestReasonsGiveTheNarrowerStepsSpeed(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		s.noise = 0
		for reason, speed := range map[string]float64{"narrower was no faster (0.20x)": 0.2, "narrower is clearly faster (5.00x)": 5} {
			o := s.run(func(p place, _ time.Duration) float64 {
				if p.cpus == 1 {
					return 1e6 * speed
				}
				return 1e6
			}, time.Second)
			if e := o.events[1]; e.Reason != reason || math.Abs(e.Gain-5) > 0.01 {
				t.Errorf("got %q with a gain of %v, want %q and 5", e.Reason, e.Gain, reason)
			}
		}
	})
}

// Whatever the samples, orders are valid, and no one step but the widest is held long.
func TestOrdersForAnySamples(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		n := 1 + random.IntN(5)
		m, o := NewMeasure(make([]Step, n), seed%8 < 4)
		var now, wideAt time.Duration
		for range 500 {
			s := Sample{Start: now, End: now + o.Wait*time.Duration(min(random.IntN(20), 1))}
			s.Events = []uint64{0, 1, 1000, 1000 << (n - o.Step), random.Uint64N(1e4), math.MaxUint64}[random.IntN(3)+int(seed%4)]
			s.Usage = lasting([]Sample{{}, server64, stalling(1), lockedRing, lockedRing, lockedRing}[random.IntN(6)], o.Wait)
			if now = s.End; o.Step == n-1 {
				wideAt = now
			}
			o = m.Next(s)
			if o.Step < 0 || o.Step >= n || o.Wait < minWindow || o.Wait > idleTick || math.IsNaN(o.Gain) || math.IsInf(o.Gain, 0) ||
				(o.Kind == None) != (o.Reason == "") || now-wideAt > 3*time.Second {
				t.Fatalf("seed %d, at %v, last wide at %v: %+v", seed, now, wideAt, o)
			}
		}
	}
}
