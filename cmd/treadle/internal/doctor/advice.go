package doctor

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// Advice is the build that suits the program with no change to its code.
type Advice struct {
	Command string        `json:"command"`
	Gain    time.Duration `json:"gain_ns"`        // the Trial's; zero without one
	Little  bool          `json:"little_to_gain"` // There are no findings, or the Trial rules a gain out.
	Trial   *Trial        `json:"trial,omitempty"`
}

// A help is what treadle build does for a finding.
type help int

const (
	noHelp  help = iota
	faster       // It may shorten the run.
	shorter      // It shortens waits, which need not shorten the run.
)

// helped returns the numbers of the findings that get at least so much help.
func (r *Report) helped(least help) (numbers []string) {
	for i, f := range r.Findings {
		if f.help >= least {
			numbers = append(numbers, strconv.Itoa(i+1))
		}
	}
	return numbers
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

// advice returns the sentence before the command, the command if it is worth
// running, and the sentences after it.
func (r *Report) advice() (verdict, command string, notes []string) {
	a, t := r.Advice, r.Advice.Trial
	switch {
	case t == nil && a.Little:
		return "The trace shows little to gain from treadle build.", "", nil
	case t == nil && r.helped(faster) == nil:
		return `Only "treadle doctor run --try" can tell whether treadle build helps here.`, "", nil
	case t == nil:
		return "With no change to the code, this build may help with " + findings(r.helped(faster)) + ":",
			a.Command, []string{`"treadle doctor run --try" measures what it gains.`}
	case wins(t.speed()):
		verdict, command = "With no change to the code, this build is faster:", a.Command
	case r.helped(shorter) != nil:
		verdict, command = "The run was not clearly faster, but this build addresses the waits of "+findings(r.helped(shorter))+":", a.Command
	default:
		verdict = "The trial showed no clear gain from treadle build."
	}
	notes = []string{fmt.Sprintf("Measured over %s: %s (%s). It took %s after go build and %s after that one.",
		count(t.Rounds, "round"), timing.Times(t.Ratio), t.speed().Spread(timing.Times), duration(t.Stock), duration(t.Advised))}
	if cpu := (timing.Summary{Low: t.CPULow, High: t.CPUHigh}); t.CPU > 0 {
		notes = append(notes, fmt.Sprintf("It used %s (%s) the CPU time.", timing.Times(t.CPU), cpu.Spread(timing.Times)))
	}
	return verdict, command, notes
}

func findings(numbers []string) string {
	if len(numbers) == 1 {
		return "finding " + numbers[0]
	}
	return "findings " + strings.Join(numbers, ", ")
}
