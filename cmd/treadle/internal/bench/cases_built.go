package bench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// A builtRow compares go build with treadle build on one figure that a program prints.
type builtRow struct {
	name, op  string
	args      string // after the round's length or count
	figure    string
	must, aim float64
	size      int    // of a round: milliseconds, or operations
	env       string // one setting, if any
	byDefault bool
}

const oneP = "GOMAXPROCS=1"

var (
	mixedProgram  = measure.Program{Source: testdata, Dir: "testdata/mixed"}
	lockedProgram = measure.Program{Source: testdata, Dir: "testdata/locked"}
	cgoProgram    = measure.Program{Source: testdata, Dir: "testdata/cgocalls", Cgo: true}
)

// mixedCases have work that waits beside work that computes.
func mixedCases() []Case {
	const (
		paced    = "2 serve r,1,2ms,0s,0s,0s"
		flood    = " r,64,0s,0s,0s,0s"
		handlers = "0 serve light,20,0s,1ms,0s,0s heavy,10,0s,0s,100ms,100ms"
		few      = "0 serve quick,16,1ms,0s,0s,0s long,3,5ms,0s,1ms,30ms"
	)
	return builtCases(&mixedProgram, milliseconds, 500, []builtRow{
		{name: "request", op: "a request every 2 ms, under load", args: paced, figure: "r-p50", must: 100, byDefault: true},
		{name: "request-p95", op: "the same, at p95", args: paced, figure: "r-p95", must: 15},
		{name: "request-busy", op: "other work, beside those requests", args: paced, figure: "busy", must: 0.9, aim: 0.98},
		{name: "request-one-p", op: "those requests, on one P", args: paced, figure: "r-p50", env: oneP},
		{name: "request-16-ps", op: "those requests, on 16 Ps", args: paced, figure: "r-p50", env: "GOMAXPROCS=16"},
		{name: "timer", op: "how late a timer is, under load", args: "2 timer", figure: "timer-p50", must: 100},
		{name: "timer-p95", op: "the same, at p95", args: "2 timer", figure: "timer-p95", must: 15},
		{name: "channel", op: "a wake-up by a busy goroutine", args: "2 channel", figure: "channel-p50"},
		{name: "mutex", op: "a mutex that a busy goroutine holds", args: "2 mutex", figure: "mutex-mean"},
		{name: "flood", op: "HTTP, 64 connections, under load", args: "2 serve" + flood, figure: "r-each", must: 4, aim: 10, byDefault: true},
		{name: "flood-busy", op: "other work, beside that flood", args: "2 serve" + flood, figure: "busy", must: 0.35, byDefault: true},
		{name: "handlers", op: "handlers of 1 ms among those of 100", args: handlers, figure: "light-p50", must: 30, size: 1000},
		{name: "handlers-p99", op: "the same, at p99", args: handlers, figure: "light-p99", must: 15, size: 1000},
		{name: "handlers-heavy", op: "those of 100 ms meanwhile", args: handlers, figure: "heavy-each", size: 1000},
		{name: "few-long", op: "quick requests among a few long ones", args: few, figure: "quick-mean"},
		{name: "few-long-heavy", op: "the long ones meanwhile", args: few, figure: "long-mean"},
		{name: "all-long", op: "handlers that all compute for 1-30 ms", args: "0 serve r,16,0s,0s,1ms,30ms", figure: "r-mean", size: 1000},
		{name: "equal", op: "handlers of 5 ms, at moderate load", args: "0 serve r,4,20ms,0s,5ms,5ms", figure: "r-mean", size: 1000},
		{name: "pipeline", op: "an item through stages of 200 µs", args: "0 pipeline 200us", figure: "item-each", must: 0.97},
		{name: "pipeline-loaded", op: "the same, under load", args: "2 pipeline 200us", figure: "item-each"},
		{name: "batch", op: "a task of 5 ms in a large batch", args: "0 batch 5ms", figure: "task-mean"},
		{name: "allocate", op: "heavy allocation", args: "0 allocate", figure: "tree-each"},
		{name: "compute", op: "only goroutines that compute", args: "2 nothing", figure: "busy", must: 0.97},
		{name: "one", op: "HTTP, 2 locked workers, 1 connection", args: "0 serve-locked r,1,0s,0s,1us,1us", figure: "r-each", must: 0.97, aim: 1.5},
		{name: "few-one-p", op: "the same, 4 connections on one P", args: "0 serve-locked r,4,0s,0s,1us,1us", figure: "r-p99", must: 1, env: oneP},
		{name: "locked-one-p", op: "the same, 64 connections on one P", args: "0 serve-locked r,64,0s,0s,1us,1us", figure: "r-p99", must: 1, env: oneP},
	})
}

// lockedCases make calls to a locked goroutine.
func lockedCases() []Case {
	const backToBack = " 100 0s"
	return builtCases(&lockedProgram, milliseconds, 300, []builtRow{
		{name: "call", op: "a round trip to a locked goroutine", args: "0 channel" + backToBack, figure: "mean", must: 15, aim: 100, byDefault: true},
		{name: "call-locked", op: "the same, from a locked one", args: "0 channel" + backToBack + " locked", figure: "mean", must: 15, aim: 100},
		{name: "call-select", op: "the same, by select and WaitGroup", args: "0 select" + backToBack, figure: "mean", must: 15},
		{name: "call-cond", op: "the same, by sync.Cond", args: "0 cond" + backToBack, figure: "mean", must: 15},
		{name: "call-frames", op: "such calls, 200 a frame at 60 Hz", args: "0 channel 200 16ms", figure: "mean", must: 5, aim: 25, size: 500},
		{name: "call-sporadic", op: "such a call every ms", args: "0 channel 1 1ms", figure: "p50", must: 0.9, aim: 1},
		{name: "call-sporadic-cpu", op: "CPU for that", args: "0 channel 1 1ms", figure: "cpu", must: 0.9, aim: 1},
		{name: "call-frame", op: "such a call once a frame", args: "0 channel 1 16ms", figure: "p50", must: 0.9, aim: 1, size: 500},
		{name: "call-loaded", op: "such calls, under load", args: "2 channel" + backToBack, figure: "mean", must: 0.95, aim: 2, size: 500},
		{name: "call-one-p", op: "such calls, on one P", args: "0 channel" + backToBack, figure: "mean", must: 0.95, aim: 2, env: oneP},
	})
}

// cgoCases call C and use runtime/cgo.Handle.
func cgoCases() []Case {
	cases := builtCases(&cgoProgram, strconv.Itoa, 2_000_000, []builtRow{
		{name: "leaf", op: "a short C call", args: "0 call", must: 1.5, aim: 1.9, byDefault: true},
		{name: "leaf-one-p", op: "the same, on one P", args: "0 call", env: oneP},
		{name: "leaf-loaded", op: "the same, under load", args: "2 call", size: 10_000_000},
		{name: "leaf-struct", op: "the same, with pointers to check", args: "0 struct"},
		{name: "leaf-callback", op: "the same, with a callback", args: "0 callback"},
		{name: "sleep", op: "a C call that sleeps 100 µs, 64 at once", args: "0 sleep", must: 4, aim: 6.5, size: 30_000, byDefault: true},
		{name: "sleep-alone", op: "the same, one at a time", args: "0 sleep-alone", must: 0.96, size: 1000},
		{name: "sleep-loaded", op: "the same, 64 under load", args: "2 sleep", size: 10_000},
		{name: "disk", op: "a read from disk, 64 at once", args: "0 disk", must: 1.6, size: 20_000},
		{name: "interpreter", op: "a page that waits 1 ms, on 32 C threads", args: "0 interpreter", must: 1.3, size: 6000},
		{name: "interpreter-tiny", op: "a page that does not wait", args: "0 interpreter-tiny", size: 6000},
		{name: "interpreter-few", op: "the same, for 4 clients", args: "0 interpreter-few", must: 0.96, size: 6000},
		{name: "crowd", op: "a C call of 10 ms, 500 at once", args: "0 compute", must: 0.95, size: 600},
		{name: "crowd-timer", op: "how late a timer is meanwhile", args: "0 compute", figure: "timer", must: 20, size: 600},
		{name: "crowd-brief", op: "a C call of 200 µs, 64 at once", args: "0 compute-briefly", must: 0.96, size: 3000},
		{name: "handle", op: "cgo.Handle: create, look up, delete", args: "0 handle", must: 3, aim: 6, byDefault: true},
		{name: "handle-parallel", op: "a cgo.Handle's life, on all cores", args: "0 handle-parallel"},
		{name: "handle-one-p", op: "a cgo.Handle's life, on one P", args: "0 handle", env: oneP},
		{name: "handle-loaded", op: "a cgo.Handle's life, under load", args: "2 handle"},
		{name: "handle-old", op: "look up an old cgo.Handle", args: "0 handle-old"},
	})
	for i, c := range cases {
		if runtime.GOOS != "linux" && strings.HasSuffix(c.Name, "-disk") {
			cases[i].Skip = measure.Unsupported("its workload needs Linux")
		}
	}
	return cases
}

// builtCases makes the cases of one program, whose first argument is the size of a round.
func builtCases(p *measure.Program, sizeArg func(int) string, usualSize int, rows []builtRow) (cases []Case) {
	for _, row := range rows {
		figure := cmp.Or(row.figure, "each")
		kind, statistic, _ := strings.Cut(figure, "-")
		side := func(treadle bool) Workload {
			return func(m *measure.Meter, _ int) error {
				size := cmp.Or(row.size, usualSize)
				if m.Quick {
					size /= 4
				}
				args := slices.Concat([]string{sizeArg(size)}, strings.Fields(row.args))
				figures, err := p.Figures(context.Background(), treadle, strings.Fields(row.env), args...)
				if _, ok := figures[figure]; err == nil && !ok {
					err = fmt.Errorf("the workload printed no figure %s", figure)
				}
				m.Report(figures[figure])
				m.P99 = figures[kind+"-p99"]
				return err
			}
		}
		c := Case{
			Name: programGroup + "build-" + row.name, Op: row.op, Against: "go build", Program: p, N: 1,
			Baseline: side(false), Treadle: side(true), Must: row.must, Aim: row.aim, Extra: !row.byDefault,
		}
		if statistic = cmp.Or(statistic, figure); statistic == "mean" || strings.HasPrefix(statistic, "p") {
			c.Figure = Figure(statistic)
		}
		cases = append(cases, c)
	}
	return cases
}

func milliseconds(n int) string { return (time.Duration(n) * time.Millisecond).String() }
