package study

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// builtVariant is the name of a variant that runs in a program that treadle build made.
const builtVariant = "treadle-build"

var threadsProgram = measure.Program{Source: testdata, Dir: "testdata/threads"}

// buildOrLeaveOut builds the program of builtVariant, or leaves that out where it cannot.
func buildOrLeaveOut(p measure.Program) func(context.Context, *session) error {
	return func(ctx context.Context, s *session) error {
		_, err := p.Build(ctx)
		if errors.Is(err, errors.ErrUnsupported) {
			s.note("No variant %s: %v.", builtVariant, err)
			s.variants = slices.DeleteFunc(slices.Clone(s.variants), func(v variant) bool { return v.name == builtVariant })
			return nil
		}
		return err
	}
}

// builtThreads is a variant that threadsProgram measures. Its load is in that process.
func builtThreads(about string, work func(Point) string) variant {
	return variant{name: builtVariant, about: about, loadsItself: true, measure: func(t *trial) error {
		args := strings.Fields(fmt.Sprintf("%d %d %s", t.Slice, t.Load, work(t.Point)))
		got, err := threadsProgram.Figures(context.Background(), true, nil, args...)
		t.Samples = []Sample{{
			Value: got["each"], N: int(got["ops"]),
			Extra: map[string]float64{bytesPerOp.unit: got["bytes"], allocsPerOp.unit: got["allocs"]},
		}}
		return err
	}}
}

// measuredBuilt reports whether r has builtVariant, or a part of it.
func (r *Result) measuredBuilt() bool {
	return slices.ContainsFunc(r.Cells, func(c *Cell) bool { return strings.HasPrefix(c.Variant, builtVariant) })
}
