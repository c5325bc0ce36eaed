package bench

import (
	"fmt"
	"math"
	"strings"

	"github.com/treadle/treadle/internal/timing"
)

// A Verdict says how a measurement bears on a published claim.
type Verdict string

// The verdicts.
const (
	Confirmed    Verdict = "confirmed"
	Contradicted Verdict = "contradicted"
	WithinNoise  Verdict = "within noise"
)

// A Finding is a sentence about one figure. Its JSON fields are public API.
type Finding struct {
	Verdict Verdict `json:"verdict,omitempty"` // none if nobody made a claim
	Text    string  `json:"text"`
	Median  float64 `json:"median"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

func (f Finding) String() string {
	if f.Verdict == "" {
		return f.Text
	}
	return string(f.Verdict) + ": " + f.Text
}

// A claim is the open range in which a publication puts a figure. It holds the
// direction of an effect, since its size belongs to the authors' machine.
type claim struct{ low, high float64 }

var (
	noClaim claim
	faster  = above(1)
	slower  = claim{0, 1}
	tied    = claim{1 / 1.05, 1.05}
)

func above(x float64) claim { return claim{x, math.Inf(1)} }

func (c claim) judge(s timing.Summary, rounds int) Verdict {
	switch {
	case c == noClaim:
		return ""
	case rounds < timing.EnoughRounds:
		return WithinNoise
	case c.low < s.Low && s.High < c.high:
		return Confirmed
	case s.High <= c.low || c.high <= s.Low:
		return Contradicted
	}
	return WithinNoise
}

// find adds a finding about a figure that took the values xs in the rounds, if
// it took any. The figure and its interval take the place of # in the text.
func (r *Result) find(c claim, xs []float64, format func(float64) string, text string, args ...any) {
	if len(xs) == 0 {
		return
	}
	s := timing.Summarize(xs)
	figure := format(s.Median) + " (" + s.Spread(format) + ")"
	text = strings.Replace(fmt.Sprintf(text, args...), "#", figure, 1)
	if c != noClaim && len(xs) < timing.EnoughRounds {
		text += fmt.Sprintf("; a verdict takes %d rounds, and this had %d", timing.EnoughRounds, len(xs))
	}
	r.Findings = append(r.Findings, Finding{c.judge(s, len(xs)), text, s.Median, s.Low, s.High})
}

// conclusion returns the finding on the main claim that could be tested, and the rest.
func (r *Result) conclusion() (Finding, []Finding) {
	if len(r.Findings) == 0 || r.Findings[0].Verdict == "" {
		return Finding{Verdict: WithinNoise, Text: "what was measured does not test the published claim"}, r.Findings
	}
	return r.Findings[0], r.Findings[1:]
}
