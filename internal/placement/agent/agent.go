// Package agent runs inside a program built with --adapt. It starts the controller,
// and adds its decisions and the channel counts to the report.
package agent

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/treadle/treadle/internal/placement/report"
)

// Runtime is runtime.Treadle, which exists only in the overlay and is described
// there. Taking it as an interface lets this package be compiled and checked
// with the controller that it calls.
type Runtime interface {
	Go(func())
	Control(func())
	InLibrary() bool
	Sleep(ns int64) bool
	SleepWhileIdle(ns, longest int64, rate uint64) bool
	Counts() (ops, touches uint64)
	Sites(func(pc uintptr, channels, touches uint64))
	Setting(name string) string
	Report() (on, json bool)
	Write(toReport bool, data []byte) bool
	AtEnd(func())
}

// samplePeriod is the longest gap in the timeline of a JSON report. Less makes the
// report larger and wakes the program more often, and more hides short phases.
const samplePeriod = 50 * time.Millisecond

type agent struct {
	rt     Runtime
	stderr *report.Queue
	out    *report.Queue // the report's
	began  time.Time
	report *report.Writer // nil if none was asked for

	sampled time.Time // belongs to the controller's goroutine
}

// Start is called during the program's initialization. It may give wrapSpawn a
// function to put around the start of every other program. A setting that is
// wrong gets a message, and never stops the program.
func Start(rt Runtime, wrapSpawn func(func(spawn func()))) {
	a := &agent{rt: rt, stderr: &report.Queue{Out: output{rt, false}, Go: rt.Go}, began: time.Now()}
	if on, json := rt.Report(); on {
		a.out = &report.Queue{Out: output{rt, true}, Go: rt.Go}
		a.report = &report.Writer{Out: a.out, JSON: json}
		rt.AtEnd(a.endReport)
	}
	a.freeChildren(wrapSpawn) // whatever the policy: the program may call adapt.Run
	var control func()
	switch policy := cmp.Or(rt.Setting("TREADLE_ADAPT"), "measure"); policy {
	case "off":
	case "measure", "vote":
		control = a.controller(policy == "vote")
	default:
		a.complain("TREADLE_ADAPT", fmt.Errorf("%q is not off, measure or vote, so no controller runs", policy))
	}
	_ = a.stderr.Flush() // The program may be about to end.
	if control == nil && !a.timeline() {
		return
	}
	rt.Control(func() {
		if control != nil {
			control()
		}
		for a.timeline() && a.sleep(time.Hour) {
		}
	})
	runtime.Gosched() // It would otherwise start behind whatever the program does first.
}

func (a *agent) complain(about string, err error) {
	fmt.Fprintf(a.stderr, "treadle: %s: %v\n", about, err)
}

// An output is the report, or else standard error.
type output struct {
	rt       Runtime
	toReport bool
}

func (o output) Write(p []byte) (int, error) {
	if !o.rt.Write(o.toReport, p) {
		return 0, errors.New("writing failed, so the report is cut short")
	}
	return len(p), nil
}

func (a *agent) endReport() {
	var sites []report.Site
	a.rt.Sites(func(pc uintptr, channels, touches uint64) {
		f, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		if strings.HasPrefix(f.Function, "runtime.") || f.Function == "context.init" {
			return // Every program has these.
		}
		sites = append(sites, report.Site{Function: f.Function, File: f.File, Line: f.Line, Channels: channels, Touches: touches})
	})
	_ = a.out.Flush() // to make room
	if err := cmp.Or(a.report.End(a.sample(), sites), a.out.Flush()); err != nil {
		a.complain("TREADLE_REPORT", err)
	}
	_ = a.stderr.Flush()
}

func (a *agent) sample() report.Sample {
	ops, touches := a.rt.Counts()
	return report.Sample{At: time.Since(a.began), Ops: ops, Touches: touches}
}

func (a *agent) timeline() bool { return a.report != nil && a.report.JSON }

// sleep is the controller's every wait. It reports whether to go on.
func (a *agent) sleep(d time.Duration) bool {
	if !a.timeline() {
		return a.rt.Sleep(int64(d))
	}
	for end := time.Now().Add(d); d > 0; d = time.Until(end) {
		if time.Since(a.sampled) >= samplePeriod {
			a.sampled = time.Now()
			a.report.Sample(a.sample())
		}
		if !a.rt.Sleep(int64(min(d, samplePeriod-time.Since(a.sampled)))) {
			return false
		}
	}
	return true
}
