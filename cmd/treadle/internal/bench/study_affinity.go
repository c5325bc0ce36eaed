package bench

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

const (
	fixedPrefix = "fixed-"
	bestFixed   = "best-fixed"
	serial      = "serial"
	firstPhase  = "first-phase-ns/op"
)

var narrowShare = column{head: "NARROW", unit: "narrow-share", format: percent}

// affinityStudy fills in what hotpotato and regex share. phase names the first
// of the workload's two phases.
func affinityStudy(s Experiment, phase string) *Experiment {
	s.source = `Craig Hesling and Sannan Tariq, "Go Deep: Fixing Architectural Overheads of the Go Scheduler" (2018; 4 cores, 8 threads)`
	s.op, s.rounds = "the whole run", [scales]int{2, 6, 6}
	s.variants = append([]variant{
		{name: "stock", about: "go build, on all CPUs"},
		{name: "vote", about: "the authors' policy: one CPU while most channels in use are touched over 800 times in 500 ms"},
		{name: "treadle", about: "treadle build: tries each placement, and keeps what is faster"},
		{name: fixedPrefix + "*", about: "go build, confined for the whole run to one CPU, core, cache or node"},
		{name: bestFixed, about: "whichever of stock and those had the least median"},
	}, s.variants...)
	s.columns = []column{{head: phase, unit: firstPhase, format: timing.Duration}, narrowShare}
	for _, c := range hardwareCounters {
		s.columns = append(s.columns, c.column)
	}
	s.conclude, s.plot = concludeAffinity, plotAffinity
	return &s
}

func publishedAffinity(variant string, p Point) string {
	if p.Mode == streamed {
		return ""
	}
	return map[string]string{"vote": "shorter; no figure", serial: "123 s for 535 MB"}[variant]
}

func hotPotato() *Experiment {
	return affinityStudy(Experiment{
		Name: "hotpotato", asks: "Does one CPU pay for goroutines that pass work round?",
		workers:   knob{"workers", maxWorkers, [scales][]int{{4}, {4}, {1, 2, 3, 4, 5, 6, 7, 8}}},
		size:      knob{"operations", 2_000_000_000, [scales][]int{{4e6}, {2e7}, {5e7}}},
		published: publishedAffinity,
		setUp: func(ctx context.Context, s *run) error {
			_, err := newSubject(ctx, s, func(sub *subject, t *trial) (Sample, error) {
				sample, got, err := sub.run(t.ctx, t.Variant, t.Load, "hotpotato", strconv.Itoa(t.Workers), strconv.Itoa(t.Size))
				if want := uint64(t.Size+1) / 2; err == nil && got.count != want {
					err = fmt.Errorf("the counter reached %d, not %d", got.count, want)
				}
				return sample, err
			})
			return err
		},
	}, "RING")
}

// addBestFixed gives each point a copy of its fastest cell that has no controller.
func addBestFixed(r *Result) {
	for _, at := range r.points() {
		best := r.cell("stock", at)
		if best == nil {
			continue
		}
		for _, c := range r.where(func(p Point) bool { return p == at }) {
			if strings.HasPrefix(c.Variant, fixedPrefix) && c.summary().Median < best.summary().Median {
				best = c
			}
		}
		for _, s := range best.Samples {
			r.add(bestFixed, at, s)
		}
	}
}

func concludeAffinity(r *Result) {
	addBestFixed(r)
	published := func(p Point) bool { return p.Mode != streamed }
	r.find(faster, r.speedUp("vote", "stock", published), timing.Times, "under the vote a run was # as fast as under the stock scheduler; published: faster")
	r.find(noClaim, r.speedUp("treadle", "stock", published), timing.Times, "Under Treadle's policy it was # as fast as under the stock scheduler")
	r.find(noClaim, r.speedUp("treadle", bestFixed, published), timing.Times, "That is # the speed of the best fixed placement")
	added := func(p Point) bool { return p.Mode == streamed }
	r.find(noClaim, r.speedUp("vote", "stock", added), timing.Times, "With matches sent as they are found, the vote ran at # the stock speed")
	r.find(noClaim, r.speedUp("treadle", "stock", added), timing.Times, "There Treadle's policy ran at # the stock speed")
	r.note("Narrow: the share of the run settled on less than all CPUs.")
}

func plotAffinity(p *page.Page, all *Result) {
	// The serial run has nothing beside it to be compared with.
	r := &Result{Experiment: all.Experiment, Cells: slices.DeleteFunc(slices.Clone(all.Cells), func(c *Cell) bool { return c.Variant == serial })}
	if len(r.Cells) == 0 {
		return
	}
	least, most := r.span(workersOf)
	if least == most {
		r.bars(p, false)
	} else {
		r.speedCurves(p, r.byWorkers())
	}
	for _, at := range r.points() {
		if at.Workers == most {
			plotTimelines(p, r, at)
		}
	}
}
