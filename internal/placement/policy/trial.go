package policy

import (
	"math"
	"time"
)

// A trial compares the chosen step with a candidate, by samples taken in turns.
// The narrower of the two must prove itself, so a tie goes to the wider:
// that is what keeps a server that merely meets its demand from being confined.
// A verdict always follows a sample on the wider, where waiting is safe.
type trial struct {
	candidate    int
	reason       string // the evidence for a narrower candidate
	narrow, wide series
	away         time.Duration // spent on the candidate, moves included
}

type verdict int

const (
	undecided verdict = iota
	narrowWins
	narrowLoses
	tooNoisy // narrow looks better, but not clear of the noise
	shifted  // the workload changed meanwhile, so nothing was learnt
)

func (t *trial) gain() float64 { return t.narrow.rate() / t.wide.rate() }

// noise returns the relative deviation of one sample.
func (t *trial) noise() float64 {
	freedom := max(len(t.narrow)+len(t.wide)-2, 1)
	return math.Sqrt((t.narrow.squares() + t.wide.squares()) / float64(freedom))
}

// uncertainty returns the standard error of the logarithm of the gain. A few
// samples may agree by luck, so it is never less than if events came at random.
func (t *trial) uncertainty(noise float64) float64 {
	observed := noise * noise * (1/float64(len(t.narrow)) + 1/float64(len(t.wide)))
	return math.Sqrt(max(observed, 1/t.narrow.events()+1/t.wide.events()))
}

// judgeNarrowing decides whether to move to a narrower candidate. Each of its
// samples lies between two wide ones, so a change of demand shows in those.
func (t *trial) judgeNarrowing() verdict {
	failure := tooNoisy
	switch gain, rounds := t.gain(), len(t.narrow); {
	case gain < 1+margin:
		failure = narrowLoses
	case rounds >= 2 && math.Log(gain) > standardErrors*t.uncertainty(t.noise()):
		return narrowWins
	case rounds < maxRounds && math.Log(gain) > t.uncertainty(t.noise()):
		return undecided
	}
	// A shift between the wide samples excuses it, unless narrow was far below both.
	first, last := t.wide[:1].rate(), t.wide[len(t.wide)-1:].rate()
	if math.Abs(math.Log(last/first)) > phaseBand && math.Log(min(first, last)/t.narrow.rate()) < phaseBand {
		return shifted
	}
	return failure
}

// judgeWidening decides whether the chosen step still beats the widest. It needs
// less gain than it did to be chosen, so that noise does not move the process to
// and fro.
func (t *trial) judgeWidening(noise float64) verdict {
	const least = 1 + margin/2
	switch gain, rounds := t.gain(), len(t.wide); {
	case math.Log(gain/least) > t.uncertainty(noise):
		return narrowWins
	case -math.Log(gain) > max(phaseBand, 2*t.uncertainty(noise)), rounds >= 2 && gain < least, rounds == maxProbes:
		return narrowLoses
	}
	return undecided
}

// judgeMiddle decides whether to move to a wider candidate that is not the widest.
// That is checked anyway, so here it is the candidate that must prove itself.
func (t *trial) judgeMiddle(noise float64) verdict {
	switch gain, rounds := t.gain(), len(t.wide); {
	case gain > 1/(1+margin):
		return narrowWins
	case rounds >= 2 && -math.Log(gain) > standardErrors*t.uncertainty(noise):
		return narrowLoses
	case rounds == maxProbes:
		return narrowWins
	}
	return undecided
}

// A series is the samples of one step.
type series []Sample

// events is never zero, so that ratios and logarithms are finite.
func (s series) events() float64 {
	n := 0.0
	for _, x := range s {
		n += float64(x.Events)
	}
	return max(n, 0.5)
}

func (s series) rate() float64 {
	seconds := 0.0
	for _, x := range s {
		seconds += x.seconds()
	}
	return s.events() / seconds
}

// squares returns the sum of the squared relative deviations from the rate.
func (s series) squares() float64 {
	sum, mean := 0.0, s.rate()
	for _, x := range s {
		d := x.Rate()/mean - 1
		sum += d * d
	}
	return sum
}
