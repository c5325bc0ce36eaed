package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cpu"
	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/placement/topology"
	"github.com/treadle/treadle/internal/sys"
)

// A subject is the program that the affinity studies place, in two builds.
type subject struct {
	measure.Builds
	dir      string
	fixed    map[string]cpu.Set // by variant
	counters []counter
}

// A counter is a hardware counter, and its column.
type counter struct {
	sys.Event
	column
}

var hardwareCounters = []counter{
	{sys.Cycles, column{head: "CYCLES", unit: "cycles/op", format: millions}},
	{sys.Instructions, column{head: "INSTRUCTIONS", unit: "instructions/op", format: millions}},
	{sys.CacheMisses, column{head: "CACHE MISSES", unit: "cache-misses/op", format: millions}},
}

func millions(x float64) string { return digits(x/1e6) + " M" }

// newSubject builds the program, and gives the run its variants, which all measure with try.
// There is one for each fixed placement that is narrower than all CPUs.
func newSubject(ctx context.Context, s *run, try func(*subject, *trial) (Sample, error)) (*subject, error) {
	if runtime.GOOS != "linux" {
		return nil, measure.Unsupported(`it needs the controller that "treadle build" puts in, which runs only on Linux`)
	}
	builds, err := measure.Program{Source: testdata, Dir: "testdata/subject", Flags: []string{"--adapt"}}.Build(ctx)
	if err != nil {
		return nil, err
	}
	sub := &subject{Builds: builds, dir: filepath.Dir(builds.Stock), fixed: map[string]cpu.Set{}}
	fixed, err := sub.findPlacements()
	if err != nil {
		return nil, err
	}
	s.variants = nil
	for _, name := range append([]string{"stock", "vote", "treadle"}, fixed...) {
		s.variants = append(s.variants, variant{name: name, external: true, measure: func(t *trial) error {
			sample, err := try(sub, t)
			t.Samples = []Sample{sample}
			return err
		}})
	}
	sub.findCounters(s.Result)
	for _, variant := range []string{"stock", "treadle"} { // Warm up both builds.
		if _, _, err := sub.run(ctx, variant, 0, "hotpotato", "2", "1000"); err != nil {
			return nil, err
		}
	}
	return sub, nil
}

func (sub *subject) findPlacements() (variants []string, err error) {
	machine, err := topology.Discover()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	}
	public, err := cpu.Allowed()
	if err != nil {
		return nil, err
	}
	allowed := cpuset.Of(slices.Collect(public.All())...)
	bases := policy.BaseCPUs(machine, allowed)
	steps := policy.Steps(machine, allowed, bases[len(bases)-1]) // The first CPU gets most interrupts.
	for _, step := range steps[:len(steps)-1] {
		name := fixedPrefix + step.Name
		sub.fixed[name] = cpu.Of(slices.Collect(step.CPUs.All())...)
		variants = append(variants, name)
	}
	return variants, nil
}

func (sub *subject) findCounters(r *Result) {
	var why error
	for _, c := range hardwareCounters {
		if total, err := sys.CountChild(c.Event); err != nil {
			why = err
		} else {
			_, _ = total() // This only closes it.
			sub.counters = append(sub.counters, c)
		}
	}
	if sub.counters == nil {
		r.note("No hardware counters: %v.", why)
	} else {
		r.note("Cache misses stand in for the authors' HITM events, which only some processors count.")
	}
}

// An answer is what the program computed.
type answer struct{ count, sum uint64 }

// run runs the program once as a variant, beside so many busy goroutines.
func (sub *subject) run(ctx context.Context, variant string, load int, args ...string) (s Sample, a answer, err error) {
	adapt, controlled := map[string]string{"vote": "vote", "treadle": "measure"}[variant]
	cmd := measure.Command(ctx, sub.Stock, nil, args...)
	reportFile := filepath.Join(sub.dir, "report.json")
	if controlled {
		cmd = measure.Command(ctx, sub.Treadle, []string{"TREADLE_ADAPT=" + adapt, "TREADLE_REPORT=json:" + reportFile}, args...)
	}
	defer measure.Load(load)()
	s.Extra = map[string]float64{}
	out, err := sub.output(cmd, sub.fixed[variant], s.Extra)
	if err != nil {
		return s, a, err
	}
	var first float64
	if _, err := fmt.Sscan(string(out), &first, &s.Value, &a.count, &a.sum); err != nil {
		return s, a, fmt.Errorf("the workload printed %q: %w", strings.TrimSpace(string(out)), err)
	}
	s.Extra[firstPhase], s.CPU = first, float64(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	if controlled {
		if s.Timeline, err = readTimeline(reportFile); err != nil {
			return s, a, err
		}
		s.Extra[narrowShare.unit] = s.Timeline.narrowShare()
	}
	return s, a, nil
}

// output runs cmd on the given CPUs, if any, and puts what it counted in counts.
// The program inherits both its CPUs and its counters from this thread.
func (sub *subject) output(cmd *exec.Cmd, cpus cpu.Set, counts map[string]float64) (out []byte, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if cpus.Len() > 0 {
		unpin, pinErr := cpu.PinThread(cpus)
		if pinErr != nil {
			return nil, pinErr
		}
		defer func() { err = errors.Join(err, unpin()) }()
	}
	for _, c := range sub.counters {
		// A counter that fails leaves a gap in its column.
		if total, err := sys.CountChild(c.Event); err == nil {
			defer func() {
				if n, err := total(); err == nil {
					counts[c.unit] = n
				}
			}()
		}
	}
	return measure.Output(cmd)
}
