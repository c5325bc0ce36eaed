// Package control is the affinity controller: the loop that samples progress,
// asks a policy, and moves the process. Package adapt is its public face, and
// "treadle build" carries it into other programs, so it starts no goroutine and
// uses no channel or timer of its own while it runs.
package control

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/placement/topology"
	"github.com/treadle/treadle/internal/sys"
)

// Config says what Run works with. Progress and Sleep are required.
type Config struct {
	Progress func() uint64

	// Tally, if not nil, selects the vote. It is chanstat.Vote.
	Tally func(threshold int) (touched, hot int)

	KeepProcs bool // the vote leaves GOMAXPROCS as it is, as the other policy always does
	Batch     bool // the program has no other work that a delay would hurt

	// Sleep does the waiting. It returns false to end the run.
	Sleep func(time.Duration) (ok bool)

	// SleepIdle, if not nil, replaces Sleep while there is no progress. It may
	// wait longer than it is asked to, for as long as the process does nothing.
	SleepIdle func(time.Duration) (ok bool)

	Report func(Decision) // may be nil

	// Usage, if not nil, replaces the readings of the OS and the runtime.
	Usage func() policy.Usage
}

// A Decision is documented as adapt.Decision.
type Decision struct {
	Time       time.Time
	Kind, Step string
	CPUs       cpuset.Set
	Procs      int
	Rate, Gain float64
	Reason     string
	Err        error
}

// The kinds of Decision, besides those of package policy.
const (
	Start = "start"
	Stop  = "stop"
)

func (d Decision) String() string {
	s := fmt.Sprintf("%s %s (CPUs %v, GOMAXPROCS %d): %s", d.Kind, d.Step, d.CPUs, d.Procs, d.Reason)
	if d.Err != nil {
		s += ": " + d.Err.Error()
	}
	return s
}

// pausePeriod is how often a paused controller wakes, to see if it may go on. With
// less it would wake an idle process more often, and with more resume later.
const pausePeriod = time.Second

type controller struct {
	Config
	began     time.Time
	mover     *affinity.Mover
	procs     *procs // nil if the runtime does its job
	machine   *topology.Machine
	collector collector

	used      policy.Usage // at the end of the last sample
	usedKnown bool

	bases   []int
	steps   []policy.Step
	step    int
	release func() // ends the claim on the first step's CPU; nil if there is none
	measure *policy.Measure
}

// Run controls the process until Sleep returns false or the OS refuses a move.
// Either way it restores the masks and GOMAXPROCS. The calling goroutine must
// not be locked to a thread; Run locks it while the process is narrow.
func Run(config Config) (err error) {
	c := &controller{Config: config, began: time.Now(), collector: newCollector()}
	if c.Usage == nil {
		c.Usage = newUsageReader()
	}
	if c.mover, err = affinity.NewMover(); err != nil {
		allowed, _ := affinity.Thread()
		c.steps = []policy.Step{{Name: "all", CPUs: allowed}}
		c.report(Decision{Kind: Stop, Reason: "cannot start", Err: err})
		return err
	}
	reason := c.listSteps()
	if !chanstat.Available() {
		c.procs = newProcs(c.mover.Allowed().Len())
	}
	defer func() {
		err = errors.Join(err, c.mover.Close())
		if chanstat.ReleaseProcs(); c.procs != nil {
			c.procs.restore()
		}
		c.unclaim()
		c.steps, c.step = []policy.Step{{Name: "all", CPUs: c.mover.Allowed()}}, 0
		d := Decision{Kind: Stop, Reason: "asked to stop", Err: err}
		if err != nil {
			d.Reason = "the OS refused, so the program runs on without a controller"
		}
		c.report(d)
	}()
	c.report(Decision{Kind: Start, Reason: reason})
	return c.loop()
}

// listSteps lists the steps for the allowed set, and describes them.
func (c *controller) listSteps() (description string) {
	var err error
	if c.machine, err = topology.Discover(); err != nil {
		c.machine = new(topology.Machine) // That leaves one CPU, and all.
	}
	c.unclaim()
	c.bases = policy.BaseCPUs(c.machine, c.mover.Allowed())
	c.steps = policy.Steps(c.machine, c.mover.Allowed(), c.bases[0])
	c.step = c.widest()
	description = "the steps are"
	for _, r := range c.steps {
		description += fmt.Sprintf(" %s=%d", r.Name, r.CPUs.Len())
	}
	if err != nil {
		description += fmt.Sprintf(", for want of a topology: %v", err)
	}
	return description
}

func (c *controller) widest() int { return len(c.steps) - 1 }

// first starts the policy afresh, on the widest step.
func (c *controller) first() (o policy.Order) {
	if c.Tally != nil {
		c.Tally(policy.VoteTouches)
		return policy.Order{Step: c.widest(), Wait: policy.VotePeriod}
	}
	c.measure, o = policy.NewMeasure(c.steps, c.Batch)
	return o
}

// next returns the order that follows a sample, and whether to go on.
func (c *controller) next(s policy.Sample) (o policy.Order, ok bool) {
	switch {
	case c.Tally != nil:
		touched, hot := c.Tally(policy.VoteTouches)
		return policy.Vote(c.step, c.widest(), touched, hot), true
	case !c.collector.off():
		return c.measure.Next(s), true
	case c.step != c.widest():
		return c.first(), true
	}
	ok = c.pause()
	return c.first(), ok
}

func (c *controller) loop() error {
	for o := c.first(); ; {
		s, ok := c.sample(o)
		if !ok {
			return nil
		}
		changed, err := c.mover.Check()
		if c.procs != nil {
			c.procs.follow(c.mover.Allowed().Len())
		}
		if !changed && err == nil {
			if o, ok = c.next(s); !ok {
				return nil
			}
			// A long sleep must not put off the Check that follows a move.
			o.Idle = o.Idle && o.Step == c.step
			changed, err = c.move(o)
		}
		switch {
		case err != nil:
			return err
		case changed:
			reason := "the allowed set changed; " + c.listSteps()
			c.setProcs()
			o = c.first()
			c.report(Decision{Kind: string(policy.Move), Rate: s.Rate(), Reason: reason})
		case o.Kind != policy.None:
			c.report(Decision{Kind: string(o.Kind), Rate: s.Rate(), Gain: o.Gain, Reason: o.Reason})
		}
	}
}

// pause waits for as long as the collector is off, and reports whether to go on. Every
// look and move leaves a little garbage, which would come to gigabytes a day.
func (c *controller) pause() (ok bool) {
	c.unclaim()
	if c.usedKnown = false; c.procs != nil {
		c.procs.restore()
	}
	c.report(Decision{Kind: string(policy.Move), Reason: "the garbage collector is off, and the controller would allocate"})
	for c.collector.off() {
		if !c.Sleep(pausePeriod) {
			return false
		}
	}
	return true
}

func (c *controller) sample(o policy.Order) (s policy.Sample, ok bool) {
	sleep := c.Sleep
	if o.Idle && c.SleepIdle != nil {
		sleep = c.SleepIdle
	}
	watch := c.Tally == nil && !o.Idle
	if watch && !c.usedKnown {
		c.used = c.Usage()
	}
	before := c.Progress()
	s.Start = time.Since(c.began)
	if !sleep(o.Wait) {
		return s, false
	}
	// A counter that goes back was reset, and says nothing of this sample.
	s.Events = max(c.Progress(), before) - before
	s.End = time.Since(c.began)
	if c.usedKnown = watch; watch {
		used := c.Usage()
		s.Usage, c.used = used.Since(c.used), used
	}
	return s, true
}

// move carries out an order. Ps go before their CPUs do, and come back after.
// It reports whether it found instead that the allowed set has changed.
func (c *controller) move(o policy.Order) (changed bool, err error) {
	from := c.step
	if from == c.widest() && o.Step != from && c.release == nil {
		c.claim()
	}
	switch c.step = o.Step; {
	case c.step < from:
		c.setProcs()
		changed, err = c.mover.Move(c.steps[c.step].CPUs)
	case c.step > from:
		changed, err = c.mover.Move(c.steps[c.step].CPUs)
		c.setProcs()
	}
	if c.step == c.widest() && (o.Kind == policy.Keep || o.Kind == policy.Move) {
		c.unclaim()
	}
	return changed, err
}

// claim lists the steps anew around a CPU that no other controller has claimed,
// if there is one. The choice is random, and made anew for each trial, to get
// away also from neighbours that make no claims or that we cannot see.
func (c *controller) claim() {
	rand.Shuffle(len(c.bases), func(i, j int) { c.bases[i], c.bases[j] = c.bases[j], c.bases[i] })
	base := c.bases[0]
	c.release = func() {}
	for _, cpu := range c.bases {
		if release, ok := claimCPU(cpu); ok {
			base, c.release = cpu, release
			break
		}
	}
	c.steps = policy.Steps(c.machine, c.mover.Allowed(), base)
}

var claimCPU = sys.ClaimCPU // Tests replace it.

func (c *controller) unclaim() {
	if c.release != nil {
		c.release()
		c.release = nil
	}
}

// setProcs suits GOMAXPROCS to the step. Only the vote lowers it: on a P that
// is always busy, whatever the network has woken waits for 10 ms or more.
func (c *controller) setProcs() {
	cpus := c.mover.Allowed().Len()
	switch narrow := c.step != c.widest(); {
	case c.procs != nil:
		if c.procs.follow(cpus); narrow {
			c.procs.hold()
		}
	case !narrow:
		chanstat.ReleaseProcs()
	case c.Tally == nil || c.KeepProcs:
		chanstat.HoldProcs(math.MaxInt, cpus)
	default:
		chanstat.HoldProcs(c.steps[c.step].CPUs.Len(), cpus)
	}
}

func (c *controller) report(d Decision) {
	if c.Report != nil {
		r := c.steps[c.step]
		d.Time, d.Step, d.CPUs, d.Procs = time.Now(), r.Name, r.CPUs, chanstat.Procs()
		c.Report(d)
	}
}
