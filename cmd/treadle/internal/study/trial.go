package study

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A trial is the work of one fresh process.
type trial struct {
	Study, Variant string
	Point
	Slice  time.Duration // how long to repeat a short piece of work
	Target string        // what the study's setUp made

	Samples []Sample
}

// inChild runs a trial in a fresh copy of this program.
func (s *session) inChild(ctx context.Context, variant string, p Point) ([]Sample, error) {
	slice := [scales]time.Duration{3 * time.Millisecond, 30 * time.Millisecond, 200 * time.Millisecond}[s.Scale]
	return trialRole.Run(ctx, trial{Study: s.Study.Name, Variant: variant, Point: p, Slice: max(slice, 50*measure.ClockTick()), Target: s.target})
}

// trialRole leaves its load running, since to stop it takes a turn of every busy
// goroutine.
var trialRole = measure.NewRole("trial", func(t trial) ([]Sample, error) {
	s := Named(t.Study)
	if s == nil {
		return nil, fmt.Errorf("no experiment %q", t.Study)
	}
	i := slices.IndexFunc(s.variants, func(v variant) bool { return v.name == t.Variant && v.measure != nil })
	if i < 0 {
		return nil, fmt.Errorf("%s has no variant %q", t.Study, t.Variant)
	}
	if !s.spread && !s.variants[i].loadsItself { // Those choose their moment.
		measure.Load(t.Load)
	}
	err := s.variants[i].measure(&t)
	return t.Samples, err
})

// repeat measures batch, which does ops operations, as often as fills the slice,
// and at least once. The caller has warmed up.
func (t *trial) repeat(ops int, batch func() error) error {
	var m measure.Meter
	n := 0
	m.Start()
	for began := time.Now(); n == 0 || time.Since(began) < t.Slice; n += ops {
		if err := batch(); err != nil {
			return err
		}
	}
	m.Stop()
	per := func(total uint64) float64 { return float64(total) / float64(n) }
	t.Samples = append(t.Samples, Sample{
		Value: per(uint64(m.Wall)), CPU: per(uint64(m.CPU)), N: n,
		Extra: map[string]float64{bytesPerOp.unit: per(m.Bytes), allocsPerOp.unit: per(m.Mallocs)},
	})
	return nil
}

// warmAndRepeat is like repeat, but first does the same for a quarter as long.
func (t *trial) warmAndRepeat(ops int, batch func() error) error {
	warmUp := trial{Slice: t.Slice / 4}
	if err := warmUp.repeat(ops, batch); err != nil {
		return err
	}
	return t.repeat(ops, batch)
}
