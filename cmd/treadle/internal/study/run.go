package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
)

// timeLimit is when a run with the default settings must be over. It is short of
// two minutes because the last round's length is only an estimate.
const timeLimit = 110 * time.Second

// A session is one run of a study.
type session struct {
	Options
	*Result
	points   []Point
	variants []variant
	trial    func(ctx context.Context, variant string, p Point) ([]Sample, error)
	target   string // given to each trial
	cleanUp  []func()
}

// Run runs the study until it is done or ctx ends, and returns what it measured.
// It calls between before each round, when nothing is being timed. The program
// must call [measure.Serve] and [measure.Scratch].
func (s *Study) Run(ctx context.Context, o Options, between func(round, rounds int)) *Result {
	r := &Result{Study: s}
	run := &session{Options: o, Result: r, points: s.points(o), variants: s.variants}
	run.trial = run.inChild
	defer func() {
		for _, f := range slices.Backward(run.cleanUp) {
			f()
		}
	}()
	switch err := run.measure(ctx, between); {
	case err == nil:
	case measure.Interrupted(ctx):
		r.Interrupted = true
		r.note("Interrupted: these are the rounds so far.")
	case errors.Is(err, errors.ErrUnsupported):
		r.Skipped = err.Error()
	default:
		r.Err = err.Error()
	}
	if r.Err == "" && r.Skipped == "" && len(r.Cells) > 0 {
		s.conclude(r)
	}
	return r
}

func (s *session) measure(ctx context.Context, between func(round, rounds int)) error {
	deadline := time.Now().Add(timeLimit)
	limited := s.Scale != Full && s.Rounds == 0 && s.Input == "" && len(s.Workers)+len(s.Load)+len(s.Sizes) == 0
	if setUp := s.Study.setUp; setUp != nil {
		if err := setUp(ctx, s); err != nil {
			return err
		}
	}
	rounds, longest := cmp.Or(s.Rounds, s.Study.rounds[s.Scale]), time.Duration(0)
	for round := range rounds {
		if limited && round > 0 && time.Until(deadline) < longest {
			s.note("Stopped after %d of %d rounds, to finish in two minutes. --rounds lifts the limit.", round, rounds)
			break
		}
		between(round, rounds)
		began := time.Now()
		if err := s.round(ctx, round); err != nil {
			return err
		}
		longest = max(longest, time.Since(began))
	}
	return nil
}

// round tries every variant at every point.
func (s *session) round(ctx context.Context, round int) error {
	for _, p := range s.points {
		for i := range timing.Turns(round, len(s.variants)) {
			v := s.variants[i]
			if v.every != 0 && round%v.every != 0 {
				continue
			}
			samples, err := s.trial(ctx, v.name, p)
			if err != nil {
				return fmt.Errorf("%s: %w", v.name, err)
			}
			for _, sample := range samples {
				s.add(v.name+sample.Part, p, sample)
			}
		}
	}
	return nil
}
