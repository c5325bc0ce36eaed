package bench

import (
	"context"
	"embed"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/sys"
)

// A workload does a trial: it warms up, measures, checks its own answer, and sets t.Samples.
// It need not stop what it starts, since its process ends with it. An error that wraps
// [errors.ErrUnsupported] skips the experiment; any other fails it.
type workload func(t *trial) error

// A trial measures one variant at one point.
type trial struct {
	Experiment, Variant string
	Point
	Quick    bool
	Slice    time.Duration // how long to repeat a short piece of work
	Procs    int           // GOMAXPROCS, if not the default
	StepTime float64       // measured once for all trials, so that they do the same work
	Target   string        // what the experiment's setUp made

	Samples []Sample

	ctx context.Context // of an external variant
}

func (r *run) try(ctx context.Context, v variant, p Point) ([]Sample, error) {
	t := trial{
		Experiment: r.Experiment.Name, Variant: v.name, Point: p, Quick: r.Scale == Quick,
		Slice:    [scales]time.Duration{3 * time.Millisecond, 30 * time.Millisecond, 200 * time.Millisecond}[r.Scale],
		StepTime: measure.StepTime(), Target: r.target, ctx: ctx,
	}
	if row := r.Experiment.row; row != nil {
		t.Slice, t.Procs = scaled(&t, row.trialLength(p)), row.procs
	}
	t.Slice = max(t.Slice, 50*measure.ClockTick())
	if !v.external {
		return trialRole.Run(ctx, t)
	}
	err := v.measure(&t)
	return t.Samples, err
}

var trialRole = measure.NewRole("trial", func(t trial) ([]Sample, error) {
	picked, err := Select([]string{t.Experiment})
	if err != nil {
		return nil, err
	}
	e := picked[0]
	runtime.GOMAXPROCS(t.Procs)
	if !e.spread { // Those choose their moment.
		measure.Load(t.Load)
	}
	err = e.variants[slices.IndexFunc(e.variants, func(v variant) bool { return v.name == t.Variant })].measure(&t)
	return t.Samples, err
})

// scaled returns n, or a quarter of it in a quick run.
func scaled[N int | time.Duration](t *trial, n N) N {
	if t.Quick {
		return (n + 3) / 4
	}
	return n
}

// steps returns the argument of [measure.Compute] that takes so many microseconds.
func (t *trial) steps(microseconds int) int { return int(1000 * float64(microseconds) / t.StepTime) }

// meter measures work, and makes its costs for one operation the trial's sample.
func (t *trial) meter(work func() (ops int, err error)) error {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	cpuBefore, _ := sys.CPUTime() // It is zero where the OS does not tell.
	began := time.Now()
	ops, err := work()
	wall := time.Since(began)
	cpuAfter, _ := sys.CPUTime()
	runtime.ReadMemStats(&after)
	n := float64(max(ops, 1))
	t.Samples = []Sample{{Value: float64(wall) / n, CPU: float64(cpuAfter-cpuBefore) / n, N: ops, Extra: map[string]float64{
		bytesPerOp.unit: float64(after.TotalAlloc-before.TotalAlloc) / n, allocsPerOp.unit: float64(after.Mallocs-before.Mallocs) / n,
	}}}
	return err
}

// report puts another figure, such as a percentile, in place of the mean that meter found.
func (t *trial) report(d time.Duration) { t.Samples[0].Value = float64(d) }

// repeat measures batch, which does ops operations, as often as fills the slice, and at least once.
func (t *trial) repeat(ops int, batch func() error) error {
	return t.meter(func() (int, error) { return t.fill(time.Now(), ops, batch) })
}

// repeatTogether is like repeat, on t.Workers goroutines at once.
func (t *trial) repeatTogether(ops int, batch job) error {
	if t.Workers == 1 { // Under load, a new goroutine would start channels in their slowest mode, and flatter Treadle.
		return t.repeat(ops, func() error { return batch(0) })
	}
	return t.meter(func() (int, error) {
		var all atomic.Int64
		began := time.Now()
		err := together(t.Workers, goroutine, func(i int) error {
			n, err := t.fill(began, ops, func() error { return batch(i) })
			all.Add(int64(n))
			return err
		})
		return int(all.Load()), err
	})
}

func (t *trial) fill(began time.Time, ops int, batch func() error) (n int, err error) {
	for ; err == nil && (n == 0 || time.Since(began) < t.Slice); n += ops {
		err = batch()
	}
	return n, err
}

// warm does w for a quarter of the slice, and then in earnest.
func (t *trial) warm(w workload) error {
	warmUp := *t
	warmUp.Slice /= 4
	if err := w(&warmUp); err != nil {
		return err
	}
	return w(t)
}

func (t *trial) warmAndRepeat(ops int, batch func() error) error {
	return t.warm(func(t *trial) error { return t.repeat(ops, batch) })
}

func expectCalls(ran, made int) error {
	if ran != made {
		return fmt.Errorf("%d of %d calls ran", ran, made)
	}
	return nil
}

//go:embed testdata
var testdata embed.FS

// figures runs a build of p, and returns what it printed. The program gets the slice or
// count, the load, and then args.
func (t *trial) figures(p measure.Program, treadle bool, count int, args string, env ...string) (map[string]float64, error) {
	first := t.Slice.String()
	if count > 0 {
		first = strconv.Itoa(scaled(t, count))
	}
	if t.Procs > 0 {
		env = append(env, fmt.Sprint("GOMAXPROCS=", t.Procs))
	}
	return p.Figures(t.ctx, treadle, env, append([]string{first, strconv.Itoa(t.Load)}, strings.Fields(t.expand(args))...)...)
}
