package bench

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A row is an experiment that compares Treadle with a baseline at one point, unless the
// user sets others. A row is here because the manual shows it, or to guard against a loss.
type row struct {
	name string
	op   string // what one operation is; see [Point.expand]
	work sides

	workers, size knob
	loaded        bool          // beside twice as many busy goroutines as Ps
	procs         int           // GOMAXPROCS, if not the default
	length        time.Duration // of a trial, if not the usual
	byDefault     bool          // in the default table
}

// sides are the workloads of a row.
type sides struct {
	baseline, treadle workload
	limit             workload         // if not nil, the same server with no locked thread at all
	program           *measure.Program // if not nil, what they run
	figure            string           // what they report, if not the time for each operation
}

// both makes the two sides of a workload that differ in one thing.
func both[T any](work func(T) workload, baseline, treadle T) sides {
	return sides{baseline: work(baseline), treadle: work(treadle)}
}

func (s sides) reporting(figure string) sides {
	s.figure = figure
	return s
}

func goroutines(n int) knob   { return usually("goroutines", maxWorkers, n) }
func connections(n int) knob  { return usually("connections", maxWorkers, n) }
func microseconds(n int) knob { return usually("microseconds", 500_000, n) }

func (r *row) trialLength(p Point) time.Duration {
	if p.Load > 0 { // It must span many of the scheduler's time slices of 10 ms.
		return max(r.length, 400*time.Millisecond)
	}
	return cmp.Or(r.length, 100*time.Millisecond)
}

var p99 = column{unit: "p99-ns"}

// group makes the experiments of rows that have one kind of baseline.
func group(prefix, against string, rows []row) (experiments []*Experiment) {
	for _, r := range rows {
		e := &Experiment{
			Name: prefix + r.name, op: r.op, row: &r, workers: r.workers, size: r.size,
			rounds: [scales]int{2, 3, 3}, columns: []column{allocsPerOp, p99},
		}
		if r.loaded {
			e.load = usually("load", maxWorkers, 2*runtime.GOMAXPROCS(0))
		}
		side := func(name, about string, w workload) {
			e.variants = append(e.variants, variant{name: name, about: about, measure: w.orTooFine, external: r.work.program != nil})
		}
		side("baseline", against, r.work.baseline)
		side("treadle", "", r.work.treadle)
		if r.work.limit != nil {
			side("limit", "", r.work.limit)
		}
		if p := r.work.program; p != nil {
			e.setUp = func(ctx context.Context, _ *run) error { _, err := p.Build(ctx); return err }
		}
		experiments = append(experiments, e)
	}
	return experiments
}

// orTooFine does w, and refuses a figure of which no ratio can be taken.
func (w workload) orTooFine(t *trial) error {
	if err := w(t); err != nil {
		return err
	}
	s := t.Samples[0]
	if s.Value <= 0 {
		return measure.Unsupported("this system's clock is too coarse to measure it")
	}
	if s.Extra[p99.unit] <= 0 {
		delete(s.Extra, p99.unit)
	}
	return nil
}
