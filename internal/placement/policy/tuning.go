package policy

// This file holds the numbers that tune Measure and its trials. Those for evidence and
// for stalls are in evidence.go and stall.go.

import "time"

// MinRate is the least progress, in events a second, that a brief trial can measure.
// Below it the process counts as idle, and stays wide. If it were lower, trials would
// be decided by chance. If higher, programs with a slow counter would get none.
const MinRate = 400

// How the process is watched between trials. Shorter times wake it more often, and
// make samples noisier. Longer ones notice a change later.
const (
	tick        = 50 * time.Millisecond  // between looks at a busy process
	idleTick    = 200 * time.Millisecond // between looks at an idle one
	confirmTick = 20 * time.Millisecond  // until a second look, to confirm a change
)

// A new phase is a change in the logarithm of the rate of more than both of these. With
// less, noise would start trials. With more, a real change would wait out a backoff.
const (
	phaseBand  = 0.18 // about 20%
	jitterBand = 3    // times the usual change between ticks
)

// jitterWeight is over how many ticks the usual change is averaged. With fewer, one odd
// sample would hide the next phase. With more, it would lag behind the workload.
const jitterWeight = 8

// How long a sample in a trial is. Shorter ones drown in noise and in the time of the
// move. Longer ones keep the process on a bad step for longer.
const (
	windowEvents = 100 // events that a sample should hold
	minWindow    = 4 * time.Millisecond
	maxWindow    = 100 * time.Millisecond

	firstWindowShare = 8 // a narrower step's first sample is that length divided by this
	windowGrowth     = 4 // how often it doubles within a trial, while narrow leads
	maxDoublings     = 3 // how often it doubles after trials that were too noisy
)

// How a trial is judged. With less of the first two, noise would narrow the process.
// With more, small gains would be missed.
const (
	margin         = 0.05 // the least gain worth narrowing for, as a fraction
	standardErrors = 4    // by which the gain must stand out
)

// How many samples a trial takes. With fewer, it judges on too little. With more, the
// process spends longer in a trial that will not be decided.
const (
	warmUp    = 3 // on the chosen step, before a narrower candidate gets one
	maxRounds = 5 // of a narrower candidate
	maxProbes = 3 // of a wider candidate
)

// A narrow process tries all CPUs from time to time, since its rate alone cannot show that
// demand has outgrown it, or that the work has turned parallel. With less of either, the
// checks eat into its gain. With more, it would take over 250 ms to follow such a change.
const (
	recheckPeriod  = 180 * time.Millisecond
	recheckSpacing = 8 // the period is at least this many times what a check takes
)

// How long a step waits after it has lost a trial, which doubles with each loss. With
// less, a program that cannot gain pays for more trials. With more, a gain that has
// appeared without a new phase is found later.
const (
	minBackoff = 250 * time.Millisecond
	maxBackoff = 16 * time.Second
	lossFactor = 64 // the first wait is at least this many times the trial's length
)

// Failed trials of narrower steps have a budget, which bounds their cost over a long run.
// With more, a program that cannot gain loses more. With less, a new phase finds it spent.
const (
	trialShare    = 0.005                 // the fraction of the time that they get
	budgetPerStep = 40 * time.Millisecond // what they can save up
)
