package bench

import (
	"context"
	"runtime"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// returnCases compare two builds of a program whose callers come back from C.
func returnCases() []Case {
	var skip error
	if runtime.GOOS == "windows" {
		skip = measure.Unsupported("its workload needs Unix")
	}
	row := func(c Case, r measure.Returns, figure func(measure.Returned) float64) Case {
		c.Name, c.Against, c.Program, c.N, c.Skip = programGroup+"build-"+c.Name, "go build", &measure.ReturnsProgram, 1, skip
		c.Baseline, c.Treadle = returning(r, false, figure), returning(r, true, figure)
		return c
	}
	twoEach := 2 * runtime.GOMAXPROCS(0)
	loaded := func(way measure.Way, callers int) measure.Returns {
		return measure.Returns{Way: way, Callers: callers, Busy: twoEach, Stay: 2 * time.Millisecond, Length: 700 * time.Millisecond}
	}
	returns, callbacks, storm := loaded(measure.ByReturn, twoEach), loaded(measure.ByThread, twoEach), loaded(measure.ByReturn, 64)
	burst := measure.Returns{Way: measure.ByReturn, Callers: 64, Stay: 10 * time.Millisecond, Tune: "threads=64"}

	wait := func(rank float64) func(measure.Returned) float64 {
		return func(r measure.Returned) float64 { return percentile(r.Waits, rank) }
	}
	work := func(r measure.Returned) float64 { return float64(r.Work) }
	return []Case{
		row(Case{Name: "return", Op: "wait on return from C, under load", Figure: "p90", Must: 50}, returns, wait(0.9)),
		// With go build, a caller that sysmon has not noticed keeps its P, and so does not wait.
		row(Case{Name: "return-median", Op: "the same, at the median", Figure: "p50", Extra: true}, returns, wait(0.5)),
		row(Case{Name: "callback", Op: "wait of a C thread's callback, loaded", Figure: "p90", Must: 50, Extra: true}, callbacks, wait(0.9)),
		row(Case{Name: "busy", Op: "other work, beside those returns", Figure: "mean", Must: 0.9, Aim: 0.98, Extra: true}, returns, work),
		row(Case{Name: "storm", Op: "other work, beside 64 returning", Figure: "mean", Must: 0.6, Aim: 0.9, Extra: true}, storm, work),
		row(Case{Name: "threads", Op: "first 64 calls of 10 ms, threads=64", Figure: "total", Extra: true}, burst, work),
	}
}

func returning(r measure.Returns, treadle bool, figure func(measure.Returned) float64) Workload {
	return func(m *measure.Meter, _ int) error {
		round := r
		if m.Quick {
			round.Length /= 4
		}
		got, err := round.Run(context.Background(), treadle)
		if err == nil {
			m.Report(figure(got))
			m.P99 = percentile(got.Waits, 0.99)
		}
		return err
	}
}
