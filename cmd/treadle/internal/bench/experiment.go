// Package bench measures Treadle on this machine.
//
// An experiment has variants, and points at which to try them. A trial measures one
// variant at one point, in a fresh process. A round is a trial of every variant at
// every point, so that drift reaches all alike.
//
// There are two kinds. A row, in rows_*.go, compares Treadle with a baseline and takes
// a line of a table. A study, in study_*.go, repeats a published experiment with
// Treadle's variant added, and judges its claims.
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

// An Experiment is a row or a study.
type Experiment struct {
	Name string

	op     string // what the figure is the cost of
	bytes  bool   // the figure is in bytes, not nanoseconds
	spread bool   // the figure is one event's, so its distribution matters and CPU time says nothing

	workers, load, size knob // without a load of its own, it takes anyLoad
	modes               []string
	rounds              [scales]int // for a row, the fewest
	variants            []variant
	columns             []column

	// setUp, if not nil, prepares a run, and may change its variants.
	setUp func(context.Context, *run) error

	row *row // nil for a study

	// A study has these.
	asks, source string // the question that it answers, and who published it
	published    func(variant string, p Point) string
	conclude     func(*Result)
	plot         func(*page.Page, *Result)
}

// A variant is one way to do an experiment's work. Treadle's are named treadle*.
type variant struct {
	name, about string
	measure     workload
	every       int  // if not 0, it is slow, and runs in one round of so many
	external    bool // measure starts the fresh process itself, and sees to its load
}

// All returns every experiment, in the order of a report.
func All() []*Experiment {
	return slices.Concat(builtRows(), serverRows(), threadRows(), handleRows(), ccallRows(), adaptRows(),
		[]*Experiment{allocSteps(), guiHeap(), handleDesigns(), cgoLatency(), spawn(), reuse(), httpGets(), hotPotato(), regexSearch()})
}

// Select returns the experiments that names pick, each once. A name is an
// experiment's or a group's. No name picks the default table.
func Select(names []string) ([]*Experiment, error) {
	all := All()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(e *Experiment) bool { return e.answersTo(name) }) {
			return nil, fmt.Errorf("unknown benchmark %q; treadle bench --list shows the names", name)
		}
	}
	return slices.DeleteFunc(all, func(e *Experiment) bool {
		if len(names) == 0 {
			return !e.byDefault()
		}
		return !slices.ContainsFunc(names, e.answersTo)
	}), nil
}

func (e *Experiment) answersTo(name string) bool {
	return e.Name == name || strings.HasPrefix(e.Name, name+"/")
}

func (e *Experiment) isRow() bool     { return e.row != nil }
func (e *Experiment) byDefault() bool { return e.isRow() && e.row.byDefault }

// List returns a table of what the experiments measure, and what their knobs set.
func List(experiments []*Experiment) string {
	lines := [][]string{{"NAME", "RUNS", "MEASURES", "--workers", "--size", "BASELINE"}}
	for _, e := range experiments {
		runs, what, against := "when named", e.asks, ""
		if e.byDefault() {
			runs = "by default"
		}
		if e.isRow() {
			what, against = e.usual().expand(e.op), e.variants[0].about
		}
		lines = append(lines, []string{e.Name, runs, what, e.workers.name, e.size.name, against})
	}
	return timing.Table(lines)
}

// A Point is one setting of an experiment's parameters. Those that it lacks are zero.
type Point struct {
	Mode    string `json:"mode,omitempty"`
	Workers int    `json:"workers,omitempty"`
	Size    int    `json:"size,omitempty"`
	Load    int    `json:"load"`
}

// expand puts p's values in place of {workers} and {size}.
func (p Point) expand(text string) string {
	return strings.NewReplacer("{workers}", strconv.Itoa(p.Workers), "{size}", strconv.Itoa(p.Size)).Replace(text)
}

// A knob is a parameter that the user can set. The zero knob is absent.
type knob struct {
	name   string // what it counts in this experiment
	limit  int
	values [scales][]int
}

// usually returns a knob that has the same values at every scale.
func usually(name string, limit int, values ...int) knob {
	return knob{name, limit, [scales][]int{values, values, values}}
}

// maxWorkers leaves room for two threads each below the 10,000 at which the runtime crashes.
const maxWorkers = 4096

var anyLoad = usually("load", maxWorkers, 0)

// pick returns the values to try, in order.
func (k knob) pick(set []int, scale Scale) []int {
	switch {
	case k.name == "":
		return []int{0}
	case len(set) == 0:
		set = k.values[scale]
	}
	return slices.Compact(slices.Sorted(slices.Values(set)))
}

func (e *Experiment) loads() knob {
	if e.load.name == "" {
		return anyLoad
	}
	return e.load
}

func (e *Experiment) points(o Options) (points []Point) {
	modes := e.modes
	if modes == nil {
		modes = []string{""}
	}
	for _, mode := range modes {
		for _, load := range e.loads().pick(o.Load, o.Scale) {
			for _, workers := range e.workers.pick(o.Workers, o.Scale) {
				for _, size := range e.size.pick(o.Sizes, o.Scale) {
					points = append(points, Point{mode, workers, size, load})
				}
			}
		}
	}
	return points
}

// usual returns the one point at which a row runs by default.
func (e *Experiment) usual() Point { return e.points(Options{Scale: Default})[0] }
