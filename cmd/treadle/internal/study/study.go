// Package study repeats published experiments on this machine, each with
// Treadle's variant added, and judges their claims by what it measures.
//
// A study has variants, and points at which to try them. A trial measures one
// variant at one point, in a fresh process. A round is a trial of every variant
// at every point, so that drift reaches all alike.
package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
)

// A Study is one experiment.
type Study struct {
	Name   string
	Asks   string // the question that it answers
	Source string // who published it

	op     string // what the figure is the cost of
	bytes  bool   // the figure is in bytes, not nanoseconds
	spread bool   // the figure is one event's, so its distribution matters and CPU time says nothing

	workers, load, size knob // without a load of its own, a study takes anyLoad
	modes               []string
	rounds              [scales]int
	variants            []variant
	columns             []column
	published           func(variant string, p Point) string

	// setUp, if not nil, prepares a session, and may change its variants and trial.
	setUp    func(context.Context, *session) error
	conclude func(*Result)
	plot     func(*page.Page, *Result)
}

// A variant is one way to do a study's work. Treadle's are named treadle*.
type variant struct {
	name, about string
	measure     func(*trial) error // runs in the trial's process
	every       int                // if not 0, it is slow, and runs in one round of so many

	loadsItself bool // it runs in another process, and has the load there
}

// Studies returns every study.
func Studies() []*Study {
	return []*Study{allocSteps(), guiHeap(), handleDesigns(), cgoLatency(), spawn(), reuse(), httpGets(), hotPotato(), regexSearch()}
}

// Named returns the study of that name, or nil.
func Named(name string) *Study {
	for _, s := range Studies() {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// A Scale is a choice of default sizes.
type Scale int

// The scales.
const (
	Quick   Scale = iota // seconds
	Default              // at most two minutes on two cores
	Full                 // the published sizes
	scales
)

// Options say how to run a study. What is left zero follows from the Scale.
type Options struct {
	Scale                Scale
	Workers, Load, Sizes []int
	Rounds               int

	// For regex: the file to search or the seed to make one from, and what to look for.
	Input, Pattern string
	Seed           uint64
}

// A Point is one setting of a study's parameters. Those that it lacks are zero.
type Point struct {
	Mode    string `json:"mode,omitempty"`
	Workers int    `json:"workers,omitempty"`
	Size    int    `json:"size,omitempty"`
	Load    int    `json:"load"`
}

// A knob is a parameter that the user can set. The zero knob is absent.
type knob struct {
	name   string // what it counts in this study
	limit  int
	values [scales][]int
}

const (
	// maxWorkers leaves room for two threads each below the 10,000 at which the
	// runtime crashes.
	maxWorkers = 4096
	maxRounds  = 100_000
)

var anyLoad = knob{"load", maxWorkers, [scales][]int{{0}, {0}, {0}}}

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

func (s *Study) loads() knob {
	if s.load.name == "" {
		return anyLoad
	}
	return s.load
}

func (s *Study) points(o Options) (points []Point) {
	modes := s.modes
	if modes == nil {
		modes = []string{""}
	}
	for _, mode := range modes {
		for _, load := range s.loads().pick(o.Load, o.Scale) {
			for _, workers := range s.workers.pick(o.Workers, o.Scale) {
				for _, size := range s.size.pick(o.Sizes, o.Scale) {
					points = append(points, Point{mode, workers, size, load})
				}
			}
		}
	}
	return points
}

// Check returns an error if a setting is out of range for one of the studies,
// or means nothing to any of them. It names settings by their flags.
func (o Options) Check(studies []*Study) error {
	for _, setting := range []struct {
		flag   string
		values []int
		least  int
		knob   func(*Study) knob
	}{
		{"--workers", o.Workers, 1, func(s *Study) knob { return s.workers }},
		{"--size", o.Sizes, 1, func(s *Study) knob { return s.size }},
		{"--load", o.Load, 0, (*Study).loads},
	} {
		used := len(setting.values) == 0
		for _, s := range studies {
			k := setting.knob(s)
			used = used || k.name != ""
			for _, v := range setting.values {
				if k.name != "" && (v < setting.least || v > k.limit) {
					return fmt.Errorf("%s %d: %s takes from %d to %d", setting.flag, v, s.Name, setting.least, k.limit)
				}
			}
		}
		if !used {
			return fmt.Errorf("%s applies to none of the experiments named", setting.flag)
		}
	}
	switch {
	case o.Rounds < 0 || o.Rounds > maxRounds:
		return fmt.Errorf("--rounds %d: it takes from 1 to %d", o.Rounds, maxRounds)
	case len(studies) == 0 && (o.Rounds != 0 || o.Scale == Full):
		return errors.New("--full and --rounds apply to experiments, and none is named; rows take --time")
	}
	return o.checkSearch(studies)
}

func (o Options) checkSearch(studies []*Study) error {
	switch {
	case o.Input == "" && o.Pattern == "" && o.Seed == 0:
		return nil
	case !slices.ContainsFunc(studies, func(s *Study) bool { return s.Name == "regex" }):
		return errors.New("--input, --pattern and --seed apply only to regex")
	case o.Input != "" && (len(o.Sizes) > 0 || o.Seed != 0):
		return errors.New("--size and --seed describe a generated file, so they cannot go with --input")
	}
	if _, err := regexp.Compile(o.Pattern); err != nil {
		return fmt.Errorf("--pattern: %w", err)
	}
	if o.Input == "" {
		return nil
	}
	if info, err := os.Stat(o.Input); err != nil {
		return fmt.Errorf("--input: %w", err)
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("--input: %s is not a regular file", o.Input)
	}
	return nil
}
