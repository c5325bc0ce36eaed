package agent

import (
	"errors"
	"time"

	"github.com/treadle/treadle/internal/placement/affinity"
	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/placement/control"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/placement/report"
)

// An idle program is looked at after firstLook, and then ever more seldom, up to longestSleep.
// With more of either, the controller notices work later. With less, it wakes a thread for
// nothing more often.
const firstLook, longestSleep = 20 * time.Millisecond, time.Second

// freeChildren has other programs start with the allowed set.
func (a *agent) freeChildren(wrapSpawn func(func(spawn func()))) {
	affinity.Join(chanstat.Shared())
	wrapSpawn(func(spawn func()) {
		if err := affinity.Unconfined(spawn); err != nil {
			a.complain("a new program may have too few CPUs", err)
		}
	})
}

// controller prepares the controller, and returns the function that runs it, if it may.
func (a *agent) controller(vote bool) func() {
	if a.rt.InLibrary() {
		a.complain("the program runs on without a controller",
			errors.New("a C library must not move the process that loaded it (TREADLE_ADAPT=off hides this message)"))
		return nil
	}
	config := control.Config{Progress: chanstat.Ops, Sleep: a.sleep}
	if a.report != nil {
		config.Report = a.decision
	}
	if vote {
		config.Tally = chanstat.Vote
	} else if !a.timeline() {
		config.SleepIdle = a.sleepIdle
	}
	return func() {
		// Starting reads /proc and /sys, which a program may be about to unmount.
		if !vote && a.report == nil && !a.sleepIdle(firstLook) {
			return
		}
		if err := control.Run(config); err != nil {
			a.complain("the program runs on without a controller", err)
		}
	}
}

func (a *agent) sleepIdle(d time.Duration) bool {
	return a.rt.SleepWhileIdle(int64(d), int64(longestSleep), policy.MinRate)
}

func (a *agent) decision(d control.Decision) {
	line := report.Decision{
		At: d.Time.Sub(a.began), Kind: d.Kind, Step: d.Step, CPUs: d.CPUs.String(), Count: d.CPUs.Len(),
		Procs: d.Procs, Rate: d.Rate, Gain: d.Gain, Reason: d.Reason,
	}
	if d.Err != nil {
		line.Error = d.Err.Error()
	}
	a.report.Decision(line)
}
