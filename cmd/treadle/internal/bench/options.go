package bench

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"
)

// A Scale is a choice of default sizes.
type Scale int

// The scales.
const (
	Quick   Scale = iota // seconds
	Default              // a study takes at most two minutes on two cores
	Full                 // the published sizes
	scales
)

// Options say how to run experiments. What is left zero follows from the Scale.
type Options struct {
	Scale                Scale
	Workers, Load, Sizes []int
	Rounds               int
	Time                 time.Duration // for a row at each point, in place of Rounds

	// For regex: the file to search or the seed to make one from, and what to look for.
	Input, Pattern string
	Seed           uint64
}

const maxRounds = 100_000

// Check returns an error if a setting is out of range for one of the experiments,
// or means nothing to any of them. It names settings by their flags.
func (o Options) Check(experiments []*Experiment) error {
	for _, setting := range []struct {
		flag   string
		values []int
		least  int
		knob   func(*Experiment) knob
	}{
		{"--workers", o.Workers, 1, func(e *Experiment) knob { return e.workers }},
		{"--size", o.Sizes, 1, func(e *Experiment) knob { return e.size }},
		{"--load", o.Load, 0, (*Experiment).loads},
	} {
		used := len(setting.values) == 0
		for _, e := range experiments {
			k := setting.knob(e)
			used = used || k.name != ""
			for _, v := range setting.values {
				if k.name != "" && (v < setting.least || v > k.limit) {
					return fmt.Errorf("%s %d: %s takes from %d to %d", setting.flag, v, e.Name, setting.least, k.limit)
				}
			}
		}
		if !used {
			return fmt.Errorf("%s applies to none of the benchmarks named", setting.flag)
		}
	}
	switch {
	case o.Rounds < 0 || o.Rounds > maxRounds:
		return fmt.Errorf("--rounds %d: it takes from 1 to %d", o.Rounds, maxRounds)
	case o.Time < 0:
		return fmt.Errorf("--time %v is negative", o.Time)
	case o.Time > 0 && !slices.ContainsFunc(experiments, (*Experiment).isRow):
		return errors.New("--time applies to rows, and none is named; published experiments take --rounds")
	case o.Scale == Full && !slices.ContainsFunc(experiments, func(e *Experiment) bool { return !e.isRow() }):
		return errors.New("--full applies to published experiments, and none is named; rows take --time")
	}
	return o.checkSearch(experiments)
}

func (o Options) checkSearch(experiments []*Experiment) error {
	switch {
	case o.Input == "" && o.Pattern == "" && o.Seed == 0:
		return nil
	case !slices.ContainsFunc(experiments, func(e *Experiment) bool { return e.Name == "regex" }):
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
