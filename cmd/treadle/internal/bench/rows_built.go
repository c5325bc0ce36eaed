package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// The programs know nothing of Treadle. Each describes its arguments.
var (
	mixedProgram   = measure.Program{Source: testdata, Dir: "testdata/mixed"}
	lockedProgram  = measure.Program{Source: testdata, Dir: "testdata/locked"}
	cgoProgram     = measure.Program{Source: testdata, Dir: "testdata/cgocalls", Cgo: true}
	returnsProgram = measure.Program{Source: testdata, Dir: "testdata/returns", Cgo: true, Unix: true}
	channelProgram = measure.Program{Source: testdata, Dir: "testdata/channels"}
	adaptedProgram = measure.Program{Source: testdata, Dir: "testdata/channels", Flags: []string{"--adapt"}}
)

// built compares go build with treadle build on one figure that p prints, such as r-p50.
// See [trial.figures] for the arguments.
func built(p measure.Program, count int, args, figure string, env ...string) sides {
	kind, statistic, _ := strings.Cut(figure, "-")
	s := both(func(treadle bool) workload {
		return func(t *trial) error {
			if figure == "busy" && t.Load == 0 {
				return measure.Unsupported("it measures the busy goroutines, so it needs a load")
			}
			got, err := t.figures(p, treadle, count, args, env...)
			if _, ok := got[figure]; err == nil && !ok {
				err = fmt.Errorf("the workload printed no figure %s", figure)
			}
			t.Samples = []Sample{{Value: got[figure], Extra: map[string]float64{p99.unit: got[kind+"-p99"]}}}
			return err
		}
	}, false, true)
	if s.program = &p; statistic != "each" {
		s.figure = statistic
	}
	return s
}

func builtRows() []*Experiment {
	return append(group("program/build-", "go build", slices.Concat(mixedRows(), lockedRows(), cgoRows(), returnRows())),
		group("unmodified/", "go build", channelRows())...)
}

const halfSecond = 500 * time.Millisecond

func mixed(args, figure string) sides { return built(mixedProgram, 0, args, figure) }

// mixedRows have work that waits beside work that computes.
func mixedRows() []row {
	const (
		paced    = "serve r,{workers},2ms,0s,0s,0s"
		flood    = "serve r,{workers},0s,0s,0s,0s"
		handlers = "serve light,20,0s,1ms,0s,0s heavy,{workers},0s,0s,{size}us,{size}us"
	)
	one, many, ten, heavy := connections(1), connections(64), connections(10), microseconds(100_000)
	rows := []row{
		{name: "request", op: "a request every 2 ms, under load", work: mixed(paced, "r-p50"), workers: one, loaded: true, byDefault: true},
		{name: "request-busy", op: "other work, beside those requests", work: mixed(paced, "busy"), workers: one, loaded: true},
		{name: "timer", op: "how late a timer is, under load", work: mixed("timer", "timer-p50"), loaded: true},
		{name: "mutex", op: "a mutex that a busy goroutine holds", work: mixed("mutex", "mutex-mean"), loaded: true},
		{name: "flood", op: "HTTP, {workers} connections, under load", work: mixed(flood, "r-each"), workers: many, loaded: true, byDefault: true},
		{name: "flood-busy", op: "other work, beside that flood", work: mixed(flood, "busy"), workers: many, loaded: true, byDefault: true},
		{name: "plain", op: "HTTP, {workers} connections, no load or cgo", work: mixed(flood, "r-each"), workers: many, length: halfSecond / 2, byDefault: true},
		{name: "handlers", op: "handlers of 1 ms among long ones", work: mixed(handlers, "light-p50"), workers: ten, size: heavy, length: time.Second},
		{name: "handlers-heavy", op: "the long ones meanwhile", work: mixed(handlers, "heavy-each"), workers: ten, size: heavy, length: time.Second},
		{name: "all-long", op: "handlers that all compute for 1-30 ms", work: mixed("serve r,{workers},0s,0s,1ms,30ms", "r-mean"), workers: connections(16), length: time.Second},
		{name: "equal", op: "handlers of {size} µs, with pauses", work: mixed("serve r,{workers},20ms,0s,{size}us,{size}us", "r-mean"), workers: connections(4), size: microseconds(5000), length: time.Second},
		{name: "pipeline", op: "an item through stages of {size} µs", work: mixed("pipeline {size}us", "item-each"), size: microseconds(200)},
		{name: "batch", op: "a task of {size} µs in a large batch", work: mixed("batch {size}us", "task-mean"), size: microseconds(5000)},
		{name: "batch-slice", op: "a task of {size} µs in a large batch", work: mixed("batch {size}us", "task-mean"), size: microseconds(12_000)},
		{name: "allocate", op: "heavy allocation", work: mixed("allocate", "tree-each")},
		{name: "compute", op: "only goroutines that compute", work: mixed("nothing", "busy"), loaded: true},
	}
	for i := range rows {
		rows[i].length = cmp.Or(rows[i].length, halfSecond)
	}
	return rows
}

// lockedRows send work to locked goroutines.
func lockedRows() []row {
	const clients, http = " r,{workers},0s,0s,{size}us,{size}us", "HTTP, 2 locked workers, {workers} connections"
	server := mixed("serve-locked"+clients, "r-each")
	server.limit = mixed("serve"+clients, "r-each").baseline
	brief, length := microseconds(1), 300*time.Millisecond
	calls := func(args, figure string) sides { return built(lockedProgram, 0, args, figure) }
	return []row{
		{name: "locked", op: http, work: server, workers: connections(64), size: brief, length: length, byDefault: true},
		{name: "few", op: http, work: server, workers: connections(4), size: brief, length: length},
		{name: "loaded", op: http + ", under load", work: server, workers: connections(64), size: brief, length: halfSecond, loaded: true},
		{name: "few-one-p", op: http + ", on one P", work: server, workers: connections(4), size: brief, length: length, procs: 1},
		{name: "call", op: "a round trip to a locked goroutine", work: calls("100 0s", "call-mean"), length: length, byDefault: true},
		{name: "call-frames", op: "such calls, {size} a frame at 60 Hz", work: calls("{size} 16ms", "call-mean"), size: callsInFrame, length: halfSecond},
		{name: "call-sporadic", op: "such a call every {size} µs", work: calls("1 {size}us", "call-p50"), size: microseconds(1000), length: length},
		{name: "call-sporadic-cpu", op: "CPU for such a call every {size} µs", work: calls("1 {size}us", "call-cpu"), size: microseconds(1000), length: length},
		{name: "call-loaded", op: "such calls, under load", work: calls("100 0s", "call-mean"), loaded: true, length: halfSecond},
		{name: "call-one-p", op: "such calls, on one P", work: calls("100 0s", "call-mean"), procs: 1, length: length},
	}
}

// cgoRows call C and use runtime/cgo.Handle.
func cgoRows() []row {
	const short, sized = 2_000_000, " {workers} {size}"
	each := func(count int, args string) sides { return built(cgoProgram, count, args, "each") }
	return []row{
		{name: "leaf", op: "a short C call", work: each(short, "call"), byDefault: true},
		{name: "leaf-struct", op: "a short C call, with pointers to check", work: each(short, "struct")},
		{name: "leaf-callback", op: "a short C call, with a callback", work: each(short, "callback")},
		{name: "sleep", op: "a C call that sleeps {size} µs, {workers} at once", work: each(30_000, "sleep"+sized), workers: goroutines(64), size: microseconds(100), byDefault: true},
		{name: "sleep-alone", op: "a C call that sleeps {size} µs, alone", work: each(1000, "sleep 1 {size}"), size: microseconds(100)},
		{name: "turns", op: "goroutines wait for each other in C, in pairs", work: each(20_000, "turns {workers}"), workers: usually("pairs", maxWorkers, 1)},
		{name: "disk", op: "a read from disk, {workers} at once", work: each(20_000, "disk {workers}"), workers: goroutines(64)},
		{name: "interpreter", op: "a page that waits {size} µs, on 32 C threads", work: each(6000, "interpreter"+sized), workers: goroutines(64), size: microseconds(1000)},
		{name: "interpreter-few", op: "a page that does not wait, for {workers} clients", work: each(6000, "interpreter {workers} 0"), workers: goroutines(4)},
		{name: "crowd", op: "a C call of {size} µs, {workers} at once", work: each(600, "compute"+sized), workers: goroutines(500), size: microseconds(10_000)},
		{name: "crowd-timer", op: "how late a timer is meanwhile", work: built(cgoProgram, 600, "compute"+sized, "timer-p50"), workers: goroutines(500), size: microseconds(10_000)},
		{name: "crowd-brief", op: "a C call of {size} µs, {workers} at once", work: each(3000, "compute"+sized), workers: goroutines(64), size: microseconds(200)},
		{name: "handle", op: "cgo.Handle: create, look up, delete", work: each(short, "handle"), byDefault: true},
	}
}

// returnRows have callers that come back from C.
func returnRows() []row {
	comeBack := func(name, op, way, figure string, callers int) row {
		return row{
			name: name, op: op, work: built(returnsProgram, 0, way+" {workers} {size}us", figure),
			workers: goroutines(callers), size: microseconds(2000), loaded: true, length: 700 * time.Millisecond,
		}
	}
	twoEach := 2 * runtime.GOMAXPROCS(0)
	slowest := comeBack("return", "p90 wait on return from C, under load", "return", "wait-p90", twoEach)
	slowest.byDefault = true
	return []row{
		slowest,
		// With go build, a caller that sysmon has not noticed keeps its P, and so does not wait.
		comeBack("return-median", "median wait on return from C, under load", "return", "wait-p50", twoEach),
		comeBack("callback", "p90 wait of a C thread's callback, under load", "thread", "wait-p90", twoEach),
		comeBack("busy", "other work, beside {workers} that return", "return", "busy", twoEach),
		comeBack("storm", "other work, beside {workers} that return", "return", "busy", 64),
		{
			name: "threads", op: "the first 64 calls of 10 ms, threads=64", length: time.Nanosecond, // Each calls once.
			work: built(returnsProgram, 0, "return 64 10ms", "run-total", "TREADLE_TUNE=threads=64"),
		},
	}
}

// channelRows have nothing to gain, so they show what the patch costs.
func channelRows() []row {
	return []row{
		{name: "ring", op: "a hop in a ring of {workers} goroutines", work: built(channelProgram, 500_000, "ring {workers}", "each"), workers: goroutines(8), byDefault: true},
		{name: "crowd", op: "a turn among 100,000 goroutines", work: built(channelProgram, 1_000_000, "crowd", "each")},
		{name: "start", op: "start and end a program", work: built(channelProgram, 1, "reply", measure.WholeRun)},
		{name: "count-reply", op: "a channel for one value, with --adapt", work: built(adaptedProgram, 200_000, "reply", "each", "TREADLE_ADAPT=off")},
		{name: "idle", op: "CPU for a millisecond asleep, with --adapt", work: built(adaptedProgram, 2000, "idle", "idle-cpu")},
	}
}
