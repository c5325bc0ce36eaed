// Package report is the account that an instrumented program gives of itself:
// what it holds, and how it is written and read.
package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// A Line is one line of the JSON form. Exactly one of its fields is set.
type Line struct {
	Decision *Decision `json:"decision,omitempty"`
	Sample   *Sample   `json:"sample,omitempty"`
	Site     *Site     `json:"site,omitempty"`
	Change   *Change   `json:"change,omitempty"`
}

// A Decision is a placement that the controller took up, and why.
type Decision struct {
	At     time.Duration `json:"at_ns"` // since the program started
	Kind   string        `json:"kind"`  // start, try, keep, move or stop
	Step   string        `json:"step"`  // cpu, core, cache, node or all
	CPUs   string        `json:"cpus"`  // as a list, such as 0-3,8
	Count  int           `json:"count"` // of those CPUs
	Procs  int           `json:"procs"` // GOMAXPROCS
	Rate   float64       `json:"rate"`  // operations a second in the last sample
	Gain   float64       `json:"gain"`  // over the rival placement, if there was a trial
	Reason string        `json:"reason"`
	Error  string        `json:"error,omitempty"`
}

// A Sample is the totals so far.
type Sample struct {
	At      time.Duration `json:"at_ns"`
	Ops     uint64        `json:"ops"`     // sends, receives and selects that chose a channel
	Touches uint64        `json:"touches"` // takings of a channel's lock
}

// A Site is a line that made channels, and the use that they got.
type Site struct {
	Function string `json:"function"`
	File     string `json:"file"` // empty for all the lines that there was no room for
	Line     int    `json:"line"`
	Channels uint64 `json:"channels"`
	Touches  uint64 `json:"touches"`
}

// A Change is one of the changes to the runtime that TREADLE_TUNE switches, and
// what it did. The runtime writes these lines itself.
type Change struct {
	Name   string            `json:"name"`
	On     bool              `json:"on"`
	Counts map[string]uint64 `json:"counts,omitempty"`
}

// A Report is a whole run.
type Report struct {
	Decisions []Decision // in order of time
	Samples   []Sample   // likewise
	Sites     []Site     // hottest first; missing if the program was killed outright
	Changes   []Change   // missing likewise
}

// Read reads the JSON form. If that is cut off or damaged, it returns what came
// before, with an error.
func Read(r io.Reader) (*Report, error) {
	var all Report
	for d, n := json.NewDecoder(r), 1; ; n++ {
		var line Line
		switch err := d.Decode(&line); {
		case errors.Is(err, io.EOF):
			return &all, nil
		case err != nil:
			return &all, fmt.Errorf("report: line %d: %w", n, err)
		case line.Decision != nil:
			all.Decisions = append(all.Decisions, *line.Decision)
		case line.Sample != nil:
			all.Samples = append(all.Samples, *line.Sample)
		case line.Site != nil:
			all.Sites = append(all.Sites, *line.Site)
		case line.Change != nil:
			all.Changes = append(all.Changes, *line.Change)
		}
	}
}
