package measure

import (
	"context"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"time"
)

//go:embed testdata/returns
var returnsSource embed.FS

// ReturnsProgram is what [Returns.Run] runs. It needs Unix.
var ReturnsProgram = Program{Source: returnsSource, Dir: "testdata/returns", Cgo: true}

// A Way is how a caller comes from C into Go.
type Way string

// The ways.
const (
	ByReturn Way = "return" // a goroutine's call returns
	ByThread Way = "thread" // a thread of C's own calls back
	ByNested Way = "nested" // a goroutine's call calls back, stays again, and returns
)

// Returns is a run in which callers sleep in C and come back, over and over, beside
// goroutines that compute all the time.
type Returns struct {
	Way           Way
	Callers, Busy int
	Stay          time.Duration // under a second
	Length        time.Duration // each caller comes back at least once
	Tune          string        // a value of TREADLE_TUNE
}

// Returned is the outcome of [Returns].
type Returned struct {
	Waits []time.Duration // from the end of each stay until Go ran, in order
	Work  time.Duration   // for a fixed piece of the busy goroutines' work; with none, for the whole run
}

// Run makes the run with the program that treadle build made, or else go build.
func (r Returns) Run(ctx context.Context, treadle bool) (Returned, error) {
	b, err := ReturnsProgram.Build(ctx)
	if err != nil {
		return Returned{}, err
	}
	args := strings.Fields(fmt.Sprintf("%s %d %d %d %d", r.Way, r.Callers, r.Busy, r.Stay, r.Length))
	out, err := Output(Command(ctx, b.Of(treadle), []string{"TREADLE_TUNE=" + r.Tune}, args...))
	if err != nil {
		return Returned{}, err
	}
	var times []time.Duration
	for word := range strings.FieldsSeq(string(out)) {
		ns, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			return Returned{}, fmt.Errorf("the workload's output: %w", err)
		}
		times = append(times, time.Duration(ns))
	}
	if len(times) <= r.Callers {
		return Returned{}, fmt.Errorf("the workload printed %d figures for %d callers", len(times), r.Callers)
	}
	return Returned{Waits: times[1:], Work: times[0]}, nil
}
