// Package bench measures Treadle against a baseline: the same work both ways, in
// turns, in one run. It backs both "treadle bench" and the
// benchmarks that "go test -bench" runs.
package bench

import (
	"slices"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A Case is one row of the table.
type Case struct {
	Name    string // "group/what", such as "thread/do"
	Op      string // what one operation is, in at most 40 characters
	Against string // what the baseline is

	Baseline, Treadle Workload

	// Limit, if not nil, is the same program with no locked thread at all.
	Limit Workload

	// Program, if not nil, is built before the row's time begins.
	Program *measure.Program

	// Must and Aim are the targets for the ratio of the baseline's cost to
	// Treadle's. Zero means that there is none.
	Must, Aim float64

	Figure Figure // which cost the row compares
	Procs  int    // GOMAXPROCS, if not the default
	Loaded bool   // run beside twice as many busy goroutines as Ps

	// N and QuickN fix the operations per round, in full and quick runs. If
	// they are zero, the count is chosen to fill the row's share of the time.
	N, QuickN int

	// Extra rows run only when named, or their group is, or with --all.
	Extra bool

	// Skip, if not nil, says why the case cannot run in this build.
	Skip error
}

// A Figure is the kind of cost that a Case compares, always in nanoseconds.
type Figure string

// The figures. A workload that calls [Meter.Report] names its own, as in "p99".
const (
	Wall Figure = ""    // elapsed time per operation
	CPU  Figure = "cpu" // the process's CPU time per operation
)

// A Workload performs one round: it sets up, does n operations between m.Start
// and m.Stop, checks its own answer and cleans up. An error that wraps
// [errors.ErrUnsupported] skips the case; any other fails it.
type Workload func(m *measure.Meter, n int) error

// Cases returns every row, in the table's order.
func Cases() []Case {
	return slices.Concat(mixedCases(), lockedCases(), builtServerCases(), returnCases(), cgoCases(), serverCases(),
		threadCases(), poolCases(), handleCases(), ccallCases(), adaptCases(), instrumentCases())
}
