package bench

import (
	"context"
	"errors"
	"slices"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// builtVariant is the name of a variant that runs in a program that treadle build made.
const builtVariant = "treadle-build"

var threadsProgram = measure.Program{Source: testdata, Dir: "testdata/threads"}

// buildOrLeaveOut builds the program of builtVariant, or leaves that out where it cannot.
func buildOrLeaveOut(p measure.Program) func(context.Context, *run) error {
	return func(ctx context.Context, s *run) error {
		_, err := p.Build(ctx)
		if errors.Is(err, errors.ErrUnsupported) {
			s.note("No variant %s: %v.", builtVariant, err)
			s.variants = slices.DeleteFunc(slices.Clone(s.variants), func(v variant) bool { return v.name == builtVariant })
			return nil
		}
		return err
	}
}

// builtThreads is a variant that threadsProgram measures.
func builtThreads(about, args string) variant {
	return variant{name: builtVariant, about: about, external: true, measure: func(t *trial) error {
		got, err := t.figures(threadsProgram, true, 0, args)
		t.Samples = []Sample{{
			Value: got["each"], N: int(got["ops"]),
			Extra: map[string]float64{bytesPerOp.unit: got["bytes"], allocsPerOp.unit: got["allocs"]},
		}}
		return err
	}}
}
