// Package doctor reads a Go execution trace, and finds what the program loses
// to OS threads and cgo.
//
// It makes one pass. The scheduler (sched.go) follows every goroutine, thread
// and P through its states, and charges what it sees to sites (site.go): lines
// of the user's code. Each kind of finding has a file that gathers its own
// figures and, at the end, judges them. Nothing is kept for each event, so
// memory follows the number of sites and live goroutines.
//
// A figure is read from the trace, or is a range. What a build would gain is never
// predicted, only measured (trial.go). When doctor runs the program itself, it also
// has the OS's account of the threads (watch.go) and the last words of a crash (crash.go).
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// A Report is what a trace shows. Its JSON form is a stable interface.
type Report struct {
	Version  int       `json:"version"`
	Findings []Finding `json:"findings"` // a crash, and then by Lost, largest first; never nil
	Advice   Advice    `json:"advice"`

	// Truncated is set if the trace ends early, and Damaged if it has bytes that
	// make no sense. Warning then says why, and the rest of the report covers
	// what came before.
	Truncated bool   `json:"truncated"`
	Damaged   bool   `json:"damaged,omitempty"`
	Warning   string `json:"warning,omitempty"`

	Duration   time.Duration `json:"duration_ns"`
	Untraced   time.Duration `json:"untraced_ns,omitempty"` // measured by a trial
	Events     int64         `json:"events"`
	Procs      int           `json:"gomaxprocs"`
	Threads    int           `json:"threads"`
	Goroutines int64         `json:"goroutines"`
	CCalls     int64         `json:"c_calls"`
	Callbacks  int64         `json:"callbacks"`

	// Exported counts callbacks by their function's name, if the trace logs them.
	Exported map[string]int64 `json:"callbacks_by_name,omitempty"`

	timeline  *timeline
	inC       histogram
	buildArgs []string
}

// A Kind is a class of finding.
type Kind string

// The kinds.
const (
	ShortCalls    Kind = "short-c-calls"
	PileUp        Kind = "thread-pile-up"
	PWait         Kind = "p-wait"
	LockedHandoff Kind = "locked-handoff"
	PassingWork   Kind = "passing-work"
	SleepingCalls Kind = "sleeping-calls"
	WokenWait     Kind = "woken-wait"
	Queue         Kind = "queue"
	PointerCheck  Kind = "pointer-check"
	CThreads      Kind = "c-threads"
)

// A Frame is a place in the traced program's source.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

func (f Frame) String() string {
	if f.File == "" {
		return f.Function
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
}

// A Finding is one loss at one site.
type Finding struct {
	Kind Kind  `json:"kind"`
	Site Frame `json:"site"`
	// Lost is summed over Ps, or for a wait over goroutines, so it can exceed the
	// length of the trace.
	Lost time.Duration `json:"lost_ns"`

	// If LostHigh is not zero, Lost is an estimate, and these bound the truth.
	LostLow  time.Duration `json:"lost_low_ns,omitempty"`
	LostHigh time.Duration `json:"lost_high_ns,omitempty"`

	Title    string   `json:"title"`
	Evidence []string `json:"evidence"`
	Remedy   string   `json:"remedy"`

	// The remedy shortens the run by Gain at most, or else saves GainThreads.
	Gain        time.Duration `json:"gain_ns,omitempty"`
	GainThreads int           `json:"gain_threads,omitempty"`

	Count     int64         `json:"count"` // calls, returns, hand-offs or waits
	Callbacks int64         `json:"callbacks,omitempty"`
	CWork     time.Duration `json:"c_work_ns,omitempty"`
	Peak      int           `json:"peak,omitempty"`
	Inferred  bool          `json:"inferred,omitempty"`
	Latency
	Stack []Frame `json:"stack,omitempty"` // one path through Site, innermost first

	help    help
	spread  *histogram
	measure string // what spread and Latency are of
}

// estimate sets the time lost. A narrow range would claim more than a run can
// tell about the next one, so it becomes a single figure.
func (f *Finding) estimate(low, likely, high time.Duration) {
	if f.Lost = likely; low+low/2 < high {
		f.LostLow, f.LostHigh = low, high
	}
}

// estimateWithin sets the time lost, which may be off by the factor doubt either way.
func (f *Finding) estimateWithin(doubt float64, likely time.Duration) {
	f.estimate(scale(likely, 1/doubt), likely, scale(likely, doubt))
}

// most returns the upper bound of the time lost.
func (f *Finding) most() time.Duration { return max(f.Lost, f.LostHigh) }

// significant returns nothing unless the findings together lose at least
// floor. A loop may spread its loss over many lines, so each of them need not.
// Those that lose little, in themselves and beside the worst, are dropped.
func significant(found []Finding, floor time.Duration) []Finding {
	var total, worst time.Duration
	for _, f := range found {
		total, worst = total+f.Lost, max(worst, f.Lost)
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return total < floor || f.Lost < min(worst/10, 5*floor) })
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

// Latency sums up a distribution. The quantiles are good to about 6%.
type Latency struct {
	P50 time.Duration `json:"p50_ns"`
	P99 time.Duration `json:"p99_ns"`
	Max time.Duration `json:"max_ns"`
}

// Lost returns the time lost to all findings.
func (r *Report) Lost() (total time.Duration) {
	for _, f := range r.Findings {
		total += f.Lost
	}
	return total
}

// Cut records that the recording ended early. A trace that stops between two
// generations does not show that by itself.
func (r *Report) Cut(cause error) {
	r.Truncated = true
	r.Warning = fmt.Sprintf("%s Cause: %s.", cmp.Or(r.Warning, truncated), printable(cause.Error()))
}

// Options adjust an analysis. The zero value works.
type Options struct {
	// Crossing is what an empty cgo call costs on the traced machine, which a
	// trace cannot show. Zero means DefaultCrossing.
	Crossing time.Duration

	// MaxMemory is how many bytes the heap may grow by before the trace is
	// refused. Zero means DefaultMaxMemory.
	MaxMemory int64

	// BuildArgs are the flags and the package for the advised command.
	BuildArgs []string

	// What was seen of the traced process from outside, if anything.
	Watch *Watch
	Crash *Crash
}

func (o Options) maxMemory() int64 { return cmp.Or(o.MaxMemory, DefaultMaxMemory) }

// Analyze reads a trace, plain or gzipped, to its end. It fails if the input
// is not a trace that it can read, or is beyond its limits. A trace that is
// good only up to some point is reported as Truncated or Damaged.
func Analyze(r io.Reader, opts Options) (*Report, error) {
	in, err := open(r, opts.maxMemory())
	s := newScheduler(opts)
	if errors.Is(err, errEmpty) && opts.Crash != nil {
		report := s.report(opts)
		report.Truncated, report.Warning = true, unread
		return report, nil
	} else if err != nil {
		return nil, err
	}
	s.clipped = in.format == oldestFormat
	err = in.each(s.event)
	report := s.report(opts)
	if err := in.explain(report, err); err != nil {
		return nil, err
	}
	return report, nil
}

// trifleShare is the share of the first finding's loss under which another is left out.
const trifleShare = 0.02

func (s *scheduler) report(opts Options) *Report {
	s.finish()
	r := &Report{
		Version:    1,
		Findings:   []Finding{},
		Duration:   s.now,
		Exported:   s.callbacks,
		Events:     s.events,
		Procs:      s.maxProcs,
		Threads:    len(s.threads),
		Goroutines: s.created,
		timeline:   &s.timeline,
		buildArgs:  opts.BuildArgs,
	}
	for _, at := range s.sites.all {
		if c := &at.calls; c.inC {
			r.CCalls += c.calls
			r.Callbacks += c.callbacks
			r.inC.merge(&c.spans)
		}
	}
	r.Findings = append(r.Findings, slices.Concat(
		s.shortCalls(), s.pointerChecks(), s.pileUps(), s.sleepingCalls(), s.cThreads(),
		s.pWaits(), s.wokenWaits(), s.queues(), s.lockedHandoffs(), s.passingWork())...)
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.LostHigh, a.LostHigh))
	})
	if len(r.Findings) > 0 {
		least := scale(min(r.Findings[0].most(), r.Duration), trifleShare)
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Peak == 0 && f.most() < least })
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.GainThreads == 0 {
			f.Gain = min(f.most(), r.Duration)
		}
	}
	opts.Crash.explain(r)
	r.Advice = Advice{Command: buildCommand(opts.BuildArgs), Little: r.Events > 0 && len(r.Findings) == 0}
	return r
}
