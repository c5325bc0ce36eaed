package policy

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Measure is the policy that tries placements and keeps those that win.
//
// Between trials it watches the rate on the chosen step. Each other step is due
// for a trial at some time, which recedes with every loss and returns to now when
// the phase changes. A narrower step that is due also needs evidence, in two
// samples running. Unless the program is a batch job, every sample on a narrow
// step must also show that other work is not held up there.
type Measure struct {
	batch      bool
	stalls     stalls
	steps      []stepState
	chosen, at int
	trial      *trial
	last       Sample        // the latest sample, on any step
	rate       float64       // the latest on the chosen step
	budget     time.Duration // for failed trials; negative when overspent
	doublings  int           // how often windows have doubled, to outlast noise
	noise      float64       // of one sample, in the trial that made the choice

	watched [2]Sample // the last two on the chosen step outside trials, the latest first
	said    bool      // the lack of evidence has been reported, and no trial has followed

	idle      bool
	fresh     bool    // the phase is new, so trials may use the last of the budget
	level     float64 // the rate that this phase began with, on the chosen step
	jitter    float64 // the usual change in the rate's logarithm between ticks
	departure float64 // the sign of the last sample's departure from level, or 0
}

type stepState struct {
	Step
	due, backoff time.Duration
}

const noEvidence = "nothing suggests that fewer CPUs would be faster and delay no other work"

// NewMeasure returns the policy for the steps, and its first order.
func NewMeasure(steps []Step, batch bool) (*Measure, Order) {
	n := len(steps)
	m := &Measure{batch: batch, steps: make([]stepState, n), chosen: n - 1, at: n - 1, idle: true}
	for i, s := range steps {
		m.steps[i].Step = s
	}
	m.budget = m.maxBudget()
	return m, Order{Step: m.chosen, Wait: confirmTick}
}

func (m *Measure) widest() int              { return len(m.steps) - 1 }
func (m *Measure) maxBudget() time.Duration { return time.Duration(m.widest()) * budgetPerStep }

// Next takes the sample that the last order asked for, and gives the next order.
func (m *Measure) Next(s Sample) Order {
	span := s.End - m.last.End
	m.last = s
	m.budget = min(m.budget+time.Duration(trialShare*float64(span)), m.maxBudget())
	var o Order
	if reason := m.objection(s); reason != "" {
		o = m.retreat(reason, span)
	} else if m.trial == nil {
		o = m.watch(s)
	} else {
		o = m.compare(s, span)
	}
	m.at = o.Step
	return o
}

// objection returns why the process may not stay where s was taken, or "".
func (m *Measure) objection(s Sample) string {
	switch {
	case m.at == m.widest():
	case s.Usage.Threads > maxThreads:
		return "there are too many threads to move quickly"
	case m.batch:
	case m.stalls.tooMany(s):
		return "other work needs a CPU of its own"
	case s.serves():
		return "the process is serving requests"
	case !s.takesTurns():
		return "threads have stopped handing work to each other"
	}
	return ""
}

// retreat goes to the widest step at once, and ends any trial as lost.
func (m *Measure) retreat(reason string, span time.Duration) Order {
	o := Order{Step: m.widest(), Wait: tick, Kind: Keep, Reason: reason}
	if m.at != m.chosen {
		m.budget -= span
		m.backOff(m.at)
	}
	if m.trial = nil; m.chosen != m.widest() {
		o.Kind = Move
		m.choose(m.widest(), m.rate)
	}
	m.said = true
	return o
}

func (m *Measure) watch(s Sample) Order {
	previous := m.rate
	m.rate, m.watched = s.Rate(), [2]Sample{s, m.watched[0]}
	switch {
	case m.widest() == 0, m.rate < MinRate/2, m.idle && m.rate < MinRate:
		return m.goIdle()
	case m.idle:
		m.idle = false
		m.newPhase()
	default:
		band := max(phaseBand, jitterBand*m.jitter)
		m.jitter += (min(math.Abs(math.Log(m.rate/max(previous, 1))), band) - m.jitter) / jitterWeight
		// One odd sample may be a collection, or another process.
		switch drift := math.Log(m.rate / m.level); {
		case math.Abs(drift) <= band:
			m.departure = 0
		case drift*m.departure > 0:
			m.newPhase()
		default:
			m.departure = math.Copysign(1, drift)
		}
	}
	candidate, ok := m.nextCandidate()
	if !ok {
		o := Order{Step: m.chosen, Wait: m.pause()}
		if !m.said && m.chosen == m.widest() && m.watched[1].Usage != (Usage{}) && !m.promising(s) {
			m.said, o.Kind, o.Reason = true, Keep, noEvidence
		}
		return o
	}
	m.trial = &trial{candidate: candidate}
	if candidate < m.chosen {
		m.said, m.trial.reason = false, m.evidence(s, m.steps[candidate].Step)
		return Order{Step: m.chosen, Wait: m.window()}
	}
	m.trial.narrow = series{s}
	return Order{Step: candidate, Wait: m.window(), Kind: Try, Reason: "checking that narrow still wins"}
}

func (m *Measure) goIdle() Order {
	o := Order{Step: m.widest(), Wait: idleTick, Idle: true}
	if m.chosen != m.widest() {
		o.Kind, o.Reason = Move, "progress has all but stopped"
	} else if !m.idle {
		o.Kind, o.Reason = Keep, "too little progress to compare placements"
	}
	m.chosen, m.idle, m.watched = m.widest(), true, [2]Sample{}
	return o
}

func (m *Measure) newPhase() {
	for i := range m.steps {
		m.steps[i].due, m.steps[i].backoff = 0, 0
	}
	m.fresh, m.level, m.departure, m.doublings = true, m.rate, 0, 0
}

// nextCandidate returns a step that is due: the widest first, as it is the safe
// one, and then the narrowest, where the largest gains are.
func (m *Measure) nextCandidate() (int, bool) {
	due := func(r int) bool { return r != m.chosen && m.steps[r].due <= m.last.End }
	if due(m.widest()) {
		return m.widest(), true
	}
	// Routine trials leave half of the budget for the next new phase.
	affordable := m.last.End >= m.stalls.until && (m.budget > m.maxBudget()/2 || m.fresh && m.budget > 0)
	for r, s := range m.steps {
		if due(r) && (r > m.chosen || affordable && m.departure == 0 && m.confirmed(s.Step)) {
			return r, true
		}
	}
	if affordable && m.promising(m.watched[0]) && m.promising(m.watched[1]) {
		m.fresh = false
	}
	return 0, false
}

// evidence takes none from a sample with stalls: fewer CPUs would only add to them.
func (m *Measure) evidence(s Sample, narrower Step) string {
	if !m.batch && s.Usage.Stalled > stallBurst/2 {
		return ""
	}
	return evidence(s, narrower, m.batch)
}

// confirmed reports whether the last two samples both have evidence for a step.
func (m *Measure) confirmed(narrower Step) bool {
	return m.evidence(m.watched[0], narrower) != "" && m.evidence(m.watched[1], narrower) != ""
}

// promising reports whether s has evidence for any narrower step.
func (m *Measure) promising(s Sample) bool {
	return slices.ContainsFunc(m.steps[:m.chosen], func(narrower stepState) bool { return m.evidence(s, narrower.Step) != "" })
}

// pause returns how long to watch before looking again.
func (m *Measure) pause() time.Duration {
	wait := tick
	unconfirmed := m.chosen > 0 && (m.watched[0].Usage == Usage{} || m.promising(m.watched[0]) && !m.promising(m.watched[1]))
	if _, due := m.nextCandidate(); due || m.departure != 0 || unconfirmed {
		wait = confirmTick
	}
	if left := m.steps[m.widest()].due - m.last.End; m.chosen != m.widest() && left < wait+confirmTick {
		wait = max(left, confirmTick)
	}
	return max(wait, m.window())
}

// window returns the length of a sample in a trial.
func (m *Measure) window() time.Duration {
	w := time.Duration(windowEvents / max(m.rate, MinRate) * float64(time.Second))
	if t := m.trial; t != nil && t.candidate < m.chosen {
		// Most trials fail at their first sample, while requests queue up
		// behind it. So that one is short, and they grow while narrow leads.
		w = max(w/firstWindowShare<<min(len(t.narrow), windowGrowth), minWindow) << m.doublings
	}
	return min(max(w, minWindow), maxWindow)
}

// compare adds a sample to the trial. With its move, the sample took span.
func (m *Measure) compare(s Sample, span time.Duration) Order {
	t := m.trial
	if m.at == m.chosen {
		m.rate = s.Rate()
		t.away += span - (s.End - s.Start)
	} else {
		t.away += span
	}
	other := m.chosen + t.candidate - m.at
	if m.at < other {
		t.narrow = append(t.narrow, s)
		return Order{Step: other, Wait: m.window()}
	}
	t.wide = append(t.wide, s)
	var v verdict
	switch {
	case t.candidate == m.widest():
		v = t.judgeWidening(m.noise)
	case t.candidate > m.chosen:
		v = t.judgeMiddle(m.noise)
	case len(t.narrow) > 0:
		v = t.judgeNarrowing()
	case len(t.wide) < warmUp:
		return Order{Step: m.chosen, Wait: m.window()}
	case t.wide.rate() < MinRate/2:
		m.trial = nil
		return m.goIdle()
	default:
		return Order{Step: t.candidate, Wait: m.window(), Kind: Try, Reason: t.reason}
	}
	if v == undecided {
		return Order{Step: other, Wait: m.window()}
	}
	m.trial = nil
	var o Order
	if t.candidate < m.chosen {
		o = m.endNarrowing(t, v)
	} else {
		o = m.endWidening(t, v)
	}
	if o.Gain != 0 { // Every reason speaks of the narrower step, and so must its figure.
		o.Reason += fmt.Sprintf(" (%.2fx)", t.gain())
	}
	o.Step, o.Wait = m.chosen, m.pause()
	return o
}

func (m *Measure) endNarrowing(t *trial, v verdict) Order {
	if v == narrowWins {
		m.choose(t.candidate, t.narrow.rate())
		m.noise, m.budget = t.noise(), m.maxBudget()
		// The first check comes early, in case the win was luck.
		m.steps[m.widest()].due = m.last.End + tick
		return Order{Kind: Move, Gain: t.gain(), Reason: "narrower is clearly faster"}
	}
	// Narrow was ahead until its last sample, so only that one did harm.
	cost := t.away / time.Duration(len(t.narrow))
	m.budget -= cost
	o := Order{Kind: Keep, Gain: 1 / t.gain()}
	switch v {
	case shifted:
		o.Gain, o.Reason = 0, "the workload changed during the trial"
		m.steps[t.candidate].due = m.last.End + tick
		return o
	case tooNoisy:
		o.Reason, m.doublings = "narrower was faster only within the noise", min(m.doublings+1, maxDoublings)
	default:
		o.Reason = "narrower was no faster"
		m.steps[t.candidate].backoff = max(m.steps[t.candidate].backoff, lossFactor*cost/2)
	}
	m.backOff(t.candidate)
	return o
}

func (m *Measure) endWidening(t *trial, v verdict) Order {
	// Slow moves and long windows space the checks out, to bound their cost.
	nextRecheck := m.last.End + max(recheckPeriod, recheckSpacing*t.away/time.Duration(len(t.wide)))
	if t.candidate == m.widest() {
		m.steps[t.candidate].due = nextRecheck
	} else {
		m.backOff(t.candidate)
	}
	if v == narrowWins {
		m.steps[m.chosen].backoff = 0
		return Order{Kind: Keep, Gain: t.gain(), Reason: "narrow is still faster"}
	}
	m.choose(t.candidate, t.wide.rate())
	return Order{Kind: Move, Gain: 1 / t.gain(), Reason: "narrow is no longer faster"}
}

func (m *Measure) choose(step int, rate float64) {
	m.backOff(m.chosen)
	m.watched = [2]Sample{}
	m.chosen, m.rate, m.level, m.departure = step, rate, rate, 0
}

func (m *Measure) backOff(step int) {
	r := &m.steps[step]
	r.backoff = min(max(2*r.backoff, minBackoff), maxBackoff)
	r.due = m.last.End + r.backoff
}
