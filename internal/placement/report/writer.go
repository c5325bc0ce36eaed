package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

// textSites is how many sites the text form lists. More would bury the hot ones, and
// fewer send the reader to the JSON form more often.
const textSites = 10

// A Writer writes a report as it happens. It is safe for concurrent use.
type Writer struct {
	Out  io.Writer
	JSON bool // one Line to a line, in place of text

	mu    sync.Mutex // held while writing
	ended bool
	err   error // the first, which End returns
}

// Decision reports d. The text form leaves out the start of a trial, since the
// next decision gives its result.
func (w *Writer) Decision(d Decision) {
	if math.IsInf(d.Gain, 0) || math.IsNaN(d.Gain) { // One side made no progress.
		d.Gain = 0
	}
	var text string
	if d.Kind != "try" {
		text = fmt.Sprintf("treadle: %8.3fs %-5s CPUs %s, GOMAXPROCS %d: %s\n", d.At.Seconds(), d.Kind, d.CPUs, d.Procs, d.Reason)
	}
	_ = w.write(false, text, Line{Decision: &d})
}

// Sample reports s, in the JSON form only.
func (w *Writer) Sample(s Sample) { _ = w.write(false, "", Line{Sample: &s}) }

// End reports the totals, adding up the sites that share a line of source. It
// returns the first error in writing. Whatever is reported later is dropped.
func (w *Writer) End(total Sample, sites []Site) error {
	sites = rank(sites)
	lines := []Line{{Sample: &total}}
	for i := range sites {
		lines = append(lines, Line{Site: &sites[i]})
	}
	return w.write(true, summary(total, sites), lines...)
}

func (w *Writer) write(last bool, text string, lines ...Line) error {
	data := []byte(text)
	if w.JSON {
		data = nil
		for _, line := range lines {
			encoded, _ := json.Marshal(line) // Only a number that is not finite can fail.
			data = append(append(data, encoded...), '\n')
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended && w.err == nil && len(data) > 0 {
		_, w.err = w.Out.Write(data)
	}
	w.ended = w.ended || last
	return w.err
}

// rank merges the sites of each line, as inlining and generics make several, and
// puts the hottest first. It drops those whose channels were never touched.
func rank(sites []Site) (ranked []Site) {
	index := map[Site]int{}
	for _, s := range sites {
		key := Site{File: s.File, Line: s.Line}
		if i, ok := index[key]; ok {
			ranked[i].Channels += s.Channels
			ranked[i].Touches += s.Touches
		} else {
			index[key] = len(ranked)
			ranked = append(ranked, s)
		}
	}
	ranked = slices.DeleteFunc(ranked, func(s Site) bool { return s.Touches == 0 })
	slices.SortFunc(ranked, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Touches, a.Touches), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return ranked
}

func summary(total Sample, sites []Site) string {
	var b strings.Builder
	fmt.Fprintf(&b, "treadle: %d channel operations in %v\n", total.Ops, total.At.Round(time.Millisecond))
	if len(sites) == 0 {
		return b.String()
	}
	var touches uint64
	for _, s := range sites {
		touches += s.Touches
	}
	fmt.Fprintf(&b, "treadle: %12s %6s %9s  %s\n", "touches", "share", "channels", "made at")
	for _, s := range sites[:min(len(sites), textSites)] {
		place := fmt.Sprintf("%s:%d (%s)", s.File, s.Line, s.Function)
		if s.File == "" {
			place = "other lines, too many to tell apart"
		}
		fmt.Fprintf(&b, "treadle: %12d %5.1f%% %9d  %s\n", s.Touches, 100*float64(s.Touches)/float64(touches), s.Channels, place)
	}
	if more := len(sites) - textSites; more > 0 {
		fmt.Fprintf(&b, "treadle: and %d more, which TREADLE_REPORT=json lists\n", more)
	}
	return b.String()
}
