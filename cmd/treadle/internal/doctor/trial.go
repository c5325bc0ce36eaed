package doctor

import (
	"slices"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// A Trial is the outcome of running the program untraced, after go build and
// after the advised build, in turns.
type Trial struct {
	Rounds  int           `json:"rounds"`
	Stock   time.Duration `json:"stock_ns"`
	Advised time.Duration `json:"advised_ns"`
	Gain    time.Duration `json:"gain_ns"`

	// Stock over Advised, with its 95% interval.
	Ratio float64 `json:"ratio"`
	Low   float64 `json:"ratio_low"`
	High  float64 `json:"ratio_high"`

	// The advised build's CPU time over the other's; zero if too short to measure.
	CPU     float64 `json:"cpu_ratio,omitempty"`
	CPULow  float64 `json:"cpu_ratio_low,omitempty"`
	CPUHigh float64 `json:"cpu_ratio_high,omitempty"`
}

const (
	clearGain  = 1.05 // the least ratio that is worth another way of building
	littleGain = 1.1  // An interval that reaches this leaves open whether there is a gain.
)

func wins(ratio timing.Summary) bool { return ratio.Low > 1 && ratio.Median >= clearGain }

func (t *Trial) speed() timing.Summary {
	return timing.Summary{Median: t.Ratio, Low: t.Low, High: t.High}
}

// A Variant is one way to build and run the program.
type Variant int

// The variants.
const (
	Stock   Variant = iota // go build
	Treadle                // treadle build
	Adapt                  // treadle build --adapt
)

// Variants returns those that are worth a trial, given the findings.
func (r *Report) Variants() []Variant {
	all := []Variant{Stock, Treadle}
	if r.has(LockedHandoff) || r.has(PassingWork) {
		all = append(all, Adapt)
	}
	return all
}

func (r *Report) has(kind Kind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

// A Run is what one run of the program took.
type Run struct{ Wall, CPU time.Duration }

// Try runs the variants in turns, and bases the advice on the outcome. They must
// include Stock and Treadle.
func (r *Report) Try(rounds int, variants []Variant, run func(Variant) (Run, error)) error {
	wall, cpu := map[Variant][]float64{}, map[Variant][]float64{}
	for round := range rounds {
		for i := range timing.Turns(round, len(variants)) {
			v := variants[i]
			took, err := run(v)
			if err != nil {
				return err
			}
			wall[v], cpu[v] = append(wall[v], float64(took.Wall)), append(cpu[v], float64(took.CPU))
		}
	}
	a, best := &r.Advice, Treadle
	if wall[Adapt] != nil && wins(timing.Ratio(wall[Treadle], wall[Adapt])) && wins(timing.Ratio(wall[Stock], wall[Adapt])) {
		best, a.Command = Adapt, buildCommand(append([]string{"--adapt"}, r.buildArgs...))
	}
	saved := timing.Paired(wall[Stock], wall[best], func(x, y float64) float64 { return x - y })
	speed := timing.Ratio(wall[Stock], wall[best])
	t := &Trial{
		Rounds: rounds, Stock: time.Duration(timing.Median(wall[Stock])), Advised: time.Duration(timing.Median(wall[best])),
		Gain: time.Duration(timing.Median(saved)), Ratio: speed.Median, Low: speed.Low, High: speed.High,
	}
	if slices.Min(cpu[Stock]) > 0 {
		used := timing.Ratio(cpu[best], cpu[Stock])
		t.CPU, t.CPULow, t.CPUHigh = used.Median, used.Low, used.High
	}
	a.Trial, a.Gain, r.Untraced = t, t.Gain, t.Stock
	a.Little = !wins(speed) && speed.High < littleGain && r.helped(shorter) == nil
	return nil
}
