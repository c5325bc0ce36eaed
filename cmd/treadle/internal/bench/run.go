package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
)

// studyTime is how long the rounds of a study may take with the default settings.
// It leaves room within two minutes for building its programs.
const studyTime = 105 * time.Second

// Run runs the experiments until they are done or ctx ends, and returns what it measured.
// It calls progress before each round. The program must call
// [measure.Serve] and [measure.Scratch].
func Run(ctx context.Context, experiments []*Experiment, o Options, progress func(experiment, round int)) *Report {
	if o.Time == 0 && o.Rounds == 0 { // A few rows get more time each than the whole table's do.
		o.Time = min(max(20*time.Second/time.Duration(len(experiments)), 2*time.Second), 5*time.Second)
		if o.Scale == Quick {
			o.Time /= 10
		}
	}
	report := &Report{Machine: measure.ThisMachine()}
	for i, e := range experiments {
		progress(i, 0) // Building its programs may take a while.
		r := e.run(ctx, o, func(round int) {
			if report.Noise.Probe(); round > 0 {
				progress(i, round)
			}
		})
		report.Results = append(report.Results, r)
		if report.Interrupted = r.Interrupted; r.Interrupted {
			break
		}
	}
	report.observeScatter()
	return report
}

// A run is an experiment under way.
type run struct {
	Options
	*Result
	points   []Point
	variants []variant
	target   string // given to each trial
}

// run calls between before each round, when nothing is being timed.
func (e *Experiment) run(ctx context.Context, o Options, between func(round int)) *Result {
	r := &Result{Experiment: e}
	switch err := (&run{Options: o, Result: r, points: e.points(o), variants: e.variants}).measure(ctx, between); {
	case err == nil:
	case measure.Interrupted(ctx):
		r.Interrupted = true
		r.note("Interrupted: these are the rounds so far.")
	case errors.Is(err, errors.ErrUnsupported):
		r.Skipped = err.Error()
	default:
		r.Err = err.Error()
	}
	if r.measured() && !e.isRow() {
		e.conclude(r)
	}
	return r
}

// budget returns how many rounds to run: least, and then up to most while they fit in limit.
func (r *run) budget() (least, most int, limit time.Duration) {
	rounds := cmp.Or(r.Rounds, r.Experiment.rounds[r.Scale])
	switch {
	case r.Experiment.isRow() && r.Time > 0:
		return r.Experiment.rounds[r.Scale], maxRounds, r.Time * time.Duration(len(r.points))
	case r.Scale != Full && r.Rounds == 0 && r.Input == "" && len(r.Workers)+len(r.Load)+len(r.Sizes) == 0:
		return 1, rounds, studyTime
	}
	return rounds, rounds, 0
}

func (r *run) measure(ctx context.Context, between func(round int)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // This ends what setUp started.
	if setUp := r.Experiment.setUp; setUp != nil {
		if err := setUp(ctx, r); err != nil {
			return err
		}
	}
	least, most, limit := r.budget()
	began := time.Now()
	for round := range most {
		if took := time.Since(began); round >= least && took+took/time.Duration(round) > limit {
			r.note("Stopped after %d of %d rounds, to finish in time. --rounds lifts the limit.", round, most)
			break
		}
		between(round)
		if err := r.round(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

// round tries every variant at every point.
func (r *run) round(ctx context.Context, round int) error {
	for _, p := range r.points {
		for i := range timing.Turns(round, len(r.variants)) {
			v := r.variants[i]
			if v.every != 0 && round%v.every != 0 {
				continue
			}
			samples, err := r.try(ctx, v, p)
			if err != nil {
				return fmt.Errorf("%s: %w", v.name, err)
			}
			for _, sample := range samples {
				r.add(v.name+sample.Part, p, sample)
			}
		}
	}
	return nil
}
