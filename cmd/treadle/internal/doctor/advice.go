package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Advice is what the program would gain with no change to its code.
type Advice struct {
	Command string        `json:"command"`
	Gain    time.Duration `json:"gain_ns"`
	Little  bool          `json:"little_to_gain"`
	Trial   *Trial        `json:"trial,omitempty"`
}

// A Trial is the outcome of running both builds in turns.
type Trial struct {
	Rounds  int           `json:"rounds"`
	Stock   time.Duration `json:"stock_ns"`
	Advised time.Duration `json:"advised_ns"`
	Gain    time.Duration `json:"gain_ns"`
	Ratio   float64       `json:"ratio"`
	Low     float64       `json:"ratio_low"`
	High    float64       `json:"ratio_high"`
}

const (
	// littleGain is the share of a run under which a gain is lost in its noise.
	littleGain = 0.05

	// leafShare is the least part of all leaves' gain that earns a function a
	// place in the command, which would otherwise be too long to read.
	leafShare = 0.005

	// switchesSaved is the part of the time in hand-offs that treadle build saves,
	// by serving many calls for one or by putting both threads on one CPU.
	switchesSaved = 0.7
)

// A function is a C function, over all the sites that call it.
type function struct {
	entries, checked int64 // calls and returns from callbacks; calls whose pointers cgo checks
	spans            histogram
}

// A trace does not tell a call that blocks from one whose thread the OS put off.
// The latter befalls any function that is called often enough, but seldom, and
// for no more than a time slice or two.
const (
	rareLongCall    = 5_000 // one in so many
	longestDelay    = 20 * time.Millisecond
	longestLeafMean = 2 * time.Microsecond // beyond it, crossing is under 2% of a call
)

func (f *function) blocks() bool {
	return f.spans.over(longCall)*rareLongCall > f.spans.n || f.spans.latency().Max > longestDelay
}

// cName matches a callee that --leaf can name. A trace may hold any text.
var cName = regexp.MustCompile(`^C\.\w+$`)

// leafGain returns what --leaf would save on so many entries into the callee.
func (s *scheduler) leafGain(callee string, entries int64) time.Duration {
	f := s.sites.functions[callee]
	if f == nil || f.spans.n == 0 || f.entries == 0 || f.blocks() || f.spans.capped(longCall) > time.Duration(f.spans.n)*longestLeafMean ||
		!cName.MatchString(callee) || strings.HasPrefix(callee, "C.treadle_") {
		return 0
	}
	return time.Duration(entries)*s.costs.leafSaves + scale(time.Duration(f.checked)*s.costs.checkSaves, float64(entries)/float64(f.entries))
}

// leaves returns the callees that are worth naming, and what that would gain.
func (s *scheduler) leaves(entries map[string]int64) (names []string, gain time.Duration) {
	var all time.Duration
	for callee, n := range entries {
		all += s.leafGain(callee, n)
	}
	for _, callee := range slices.Sorted(maps.Keys(entries)) {
		if g := s.leafGain(callee, entries[callee]); g > scale(all, leafShare) {
			names, gain = append(names, strings.TrimPrefix(callee, "C.")), gain+g
		}
	}
	return names, s.elapsed(gain, 0)
}

func (s *scheduler) advise(r *Report, buildArgs []string) (a Advice) {
	entries := map[string]int64{}
	for callee, f := range s.sites.functions {
		entries[callee] = f.entries
	}
	_, a.Gain = s.leaves(entries)
	for _, f := range r.Findings {
		a.Gain += f.buildGain
	}
	a.Command, a.Little = buildCommand(buildArgs), a.Gain < scale(r.Untraced, littleGain)
	return a
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func buildCommand(args []string) string {
	words := []string{"treadle", "build"}
	if len(args) > 0 && strings.Contains(args[len(args)-1], "@") {
		words[1] = "run" // As with the go command, build takes no version.
	}
	for _, word := range args {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// advice returns the sentence before the command, the command, and the sentence
// on its trial. Those that do not apply are empty.
func (r *Report) advice() (verdict, command, trial string) {
	a := r.Advice
	share := 100 * float64(a.Gain) / float64(max(r.Untraced, 1))
	verdict = fmt.Sprintf("With no change to the code, this build is likely to save %s (%.0f%%) of the %s that the program takes untraced:",
		duration(a.Gain), share, duration(r.Untraced))
	command, tried := a.Command, "that build"
	if a.Little {
		verdict = fmt.Sprintf("There is little to gain from treadle build: about %.0f%% of the run.", share)
		command, tried = "", a.Command
	}
	if t := a.Trial; t != nil {
		trial = fmt.Sprintf("Measured over %s: %.2fx (%.2f-%.2f). It took %s after go build and %s after %s.", count(t.Rounds, "round"),
			t.Ratio, t.Low, t.High, duration(t.Stock), duration(t.Advised), tried)
	}
	return verdict, command, trial
}
