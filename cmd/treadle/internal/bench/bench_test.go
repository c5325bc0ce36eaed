package bench

import (
	"errors"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/internal/timing"
	"github.com/treadle/treadle/mainthread"
)

func TestMain(m *testing.M) {
	mainthread.Init(func() {
		measure.Serve()
		remove, err := measure.Scratch()
		if err != nil {
			panic(err)
		}
		defer remove()
		m.Run()
	})
}

// BenchmarkCases runs the table's workloads as ordinary benchmarks:
//
//	go test -run - -bench Cases/thread/do/ -count 10 ./cmd/treadle/internal/bench
func BenchmarkCases(b *testing.B) {
	for _, c := range Cases() {
		b.Run(c.Name+"/side=baseline", func(b *testing.B) { benchmark(b, c, c.Baseline) })
		b.Run(c.Name+"/side=treadle", func(b *testing.B) { benchmark(b, c, c.Treadle) })
	}
}

func benchmark(b *testing.B, c Case, w Workload) {
	if c.Skip != nil {
		b.Skip(c.Skip)
	}
	defer c.prepare()()
	rounds, n := 1, b.N
	if c.N > 0 {
		rounds, n = b.N, c.N
	}
	var s Side
	s.N = n
	for range rounds {
		if err := c.round(w, Options{}, &s); errors.Is(err, errors.ErrUnsupported) {
			b.Skip(err)
		} else if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(timing.Median(s.Cost), "ns/op")
	b.ReportMetric(timing.Median(s.CPU), "cpu-ns/op")
	b.ReportMetric(timing.Median(s.Allocs), "mallocs/op")
}
