package bench

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
)

// Options say how thoroughly to measure.
type Options struct {
	Quick bool
	Time  time.Duration // for one case: all rounds of both sides
}

// A Result is a measured Case. Its JSON fields are public API.
type Result struct {
	Name     string `json:"name"`
	Op       string `json:"operation"`
	Against  string `json:"baseline"`
	Figure   Figure `json:"figure,omitempty"`
	Rounds   int    `json:"rounds"`
	Baseline Side   `json:"-"`
	Treadle  Side   `json:"-"`
	Limit    Side   `json:"-"`

	// Ratio is the median over the rounds of the baseline's cost divided by
	// Treadle's. See [timing.Summarize] for its spread.
	Ratio     float64 `json:"ratio"`
	RatioLow  float64 `json:"ratio_low"`
	RatioHigh float64 `json:"ratio_high"`

	Must float64 `json:"must,omitempty"`
	Aim  float64 `json:"aim,omitempty"`

	// Skipped says why the case was not measured, and Err why it failed.
	Skipped string `json:"-"`
	Err     string `json:"-"`
}

// A Side holds one value per round, for the baseline, Treadle or the limit.
type Side struct {
	Cost   []float64 // the case's figure, in nanoseconds
	CPU    []float64 // nanoseconds per operation
	Allocs []float64 // per operation
	P99    []float64 // of a server's requests
	N      int       // operations in the last round
}

// Isolated measures the case in a fresh copy of this program.
func (c *Case) Isolated(ctx context.Context, o Options) Result {
	if c.Skip != nil {
		return c.Measure(o)
	}
	limit := 10*time.Minute + 10*o.Time // The first build of a program may take minutes.
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no result after %v", limit))
	defer cancel()
	r, err := rowRole.Run(ctx, rowRequest{c.Name, o})
	if err != nil {
		r = c.result()
		r.Err = err.Error()
	}
	return r
}

type rowRequest struct {
	Name string
	Options
}

var rowRole = measure.NewRole("row", func(r rowRequest) (Result, error) {
	cases, err := Select([]string{r.Name}, false)
	if err != nil {
		return Result{}, err
	}
	return cases[0].Measure(r.Options), nil
})

// Measure runs the case in this process.
func (c *Case) Measure(o Options) Result {
	r := c.result()
	if c.Skip != nil {
		r.Skipped = c.Skip.Error()
		return r
	}
	defer c.prepare()()
	switch err := c.rounds(o, &r); {
	case errors.Is(err, errors.ErrUnsupported):
		r.Skipped = err.Error()
	case err != nil:
		r.Err = err.Error()
	default:
		s := timing.Ratio(r.Baseline.Cost, r.Treadle.Cost)
		r.Ratio, r.RatioLow, r.RatioHigh = s.Median, s.Low, s.High
	}
	return r
}

func (c *Case) result() Result {
	return Result{Name: c.Name, Op: c.Op, Against: c.Against, Figure: c.Figure, Must: c.Must, Aim: c.Aim}
}

// rounds runs the sides in turns until the time is up.
func (c *Case) rounds(o Options, r *Result) error {
	if c.Program != nil {
		if _, err := c.Program.Build(context.Background()); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(o.Time)
	least, slice := 3, min(o.Time/24, 100*time.Millisecond)
	if c.Loaded {
		// A round must span many of the scheduler's 10 ms time slices.
		slice = min(o.Time/10, 400*time.Millisecond)
	}
	if o.Quick {
		least = 2
	}
	work, sides := []Workload{c.Baseline, c.Treadle}, []*Side{&r.Baseline, &r.Treadle}
	if c.Limit != nil {
		work, sides = append(work, c.Limit), append(sides, &r.Limit)
	}
	for i, s := range sides {
		var err error
		if s.N, err = c.size(work[i], o, slice); err != nil {
			return err
		}
	}
	for began := time.Now(); r.Rounds < least || time.Until(deadline) > time.Since(began)/time.Duration(2*r.Rounds); r.Rounds++ {
		for i := range timing.Turns(r.Rounds, len(sides)) {
			if err := c.round(work[i], o, sides[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// size returns the operations per round. Finding them also warms up.
func (c *Case) size(w Workload, o Options, slice time.Duration) (int, error) {
	if o.Quick && c.QuickN > 0 {
		return c.QuickN, nil
	}
	if c.N > 0 {
		return c.N, nil
	}
	for n := 1; ; n *= 4 {
		m := measure.Meter{Quick: o.Quick}
		if err := w(&m, n); err != nil {
			return 0, err
		}
		if m.Wall >= slice/4 || n >= 1<<26 {
			return max(1, int(float64(n)*min(4, float64(slice)/float64(max(m.Wall, 1))))), nil
		}
	}
}

func (c *Case) round(w Workload, o Options, s *Side) error {
	if !c.Loaded {
		runtime.GC() // One side does not pay for the other's garbage.
	}
	m := measure.Meter{Quick: o.Quick}
	if err := w(&m, s.N); err != nil {
		return err
	}
	cost := m.Cost(s.N, c.Figure == CPU)
	if cost <= 0 {
		return fmt.Errorf("the clock is too coarse to time %d operations: %w", s.N, errors.ErrUnsupported)
	}
	s.Cost = append(s.Cost, cost)
	s.CPU = append(s.CPU, float64(m.CPU)/float64(s.N))
	s.Allocs = append(s.Allocs, float64(m.Mallocs)/float64(s.N))
	if m.P99 > 0 {
		s.P99 = append(s.P99, m.P99)
	}
	return nil
}

// prepare puts the process in the state that the case asks for.
func (c *Case) prepare() (undo func()) {
	procs, load := runtime.GOMAXPROCS(0), 0
	if c.Procs != 0 {
		runtime.GOMAXPROCS(c.Procs)
	}
	if c.Loaded {
		load = 2 * runtime.GOMAXPROCS(0)
	}
	stop := measure.Load(load)
	return func() {
		stop()
		if c.Procs != 0 {
			runtime.GOMAXPROCS(procs)
		}
	}
}
