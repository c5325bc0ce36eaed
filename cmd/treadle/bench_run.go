package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/treadle/treadle/cmd/treadle/internal/bench"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cmd/treadle/internal/study"
)

// measure runs the plan until it is done or ctx ends.
func (p benchPlan) measure(ctx context.Context, rows bench.Options, studies study.Options) (*study.Report, error) {
	// Progress written to a closed pipe must not end the process before it has cleaned up.
	pipe := make(chan os.Signal, 1)
	signal.Notify(pipe, syscall.SIGPIPE)
	defer signal.Stop(pipe)
	remove, err := measure.Scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	progress := newBenchProgress(len(p.cases) + len(p.studies))
	defer progress.finish()

	report := &study.Report{Report: bench.Report{Machine: measure.ThisMachine()}}
	defer report.Finish()
	var probed time.Time
	probe := func() {
		if time.Since(probed) > 10*measure.ProbeTime {
			report.Noise.Probe()
			probed = time.Now()
		}
	}
	for _, c := range p.cases {
		progress.begin(c.Name)
		probe()
		r := c.Isolated(ctx, rows)
		if report.Interrupted = r.Err != "" && measure.Interrupted(ctx); report.Interrupted {
			return report, nil
		}
		report.Results = append(report.Results, r)
	}
	for _, s := range p.studies {
		progress.begin(s.Name)
		r := s.Run(ctx, studies, func(round, rounds int) {
			progress.describe(fmt.Sprintf("%s, round %d of %d", s.Name, round+1, rounds))
			probe()
		})
		report.Studies = append(report.Studies, r)
		if report.Interrupted = r.Interrupted; report.Interrupted {
			return report, nil
		}
	}
	report.Noise.Probe()
	return report, nil
}

// A benchProgress shows on standard error which step has begun: as a bar on a
// terminal, and otherwise as a line each. It draws only when told to, so it takes
// no CPU from a measurement.
type benchProgress struct {
	begun, steps int
	bar          *progressbar.ProgressBar // nil for lines
}

func newBenchProgress(steps int) *benchProgress {
	p := &benchProgress{steps: steps}
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("NO_COLOR") == "" {
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
	return p
}

func (p *benchProgress) begin(name string) {
	if p.bar == nil {
		fmt.Fprintf(os.Stderr, "[%d/%d] %s\n", p.begun+1, p.steps, name)
	} else {
		p.bar.Describe(name)
		_ = p.bar.Set(p.begun) // A bar that cannot be drawn is no reason to stop.
	}
	p.begun++
}

func (p *benchProgress) describe(text string) {
	if p.bar != nil {
		p.bar.Describe(text)
	}
}

func (p *benchProgress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
