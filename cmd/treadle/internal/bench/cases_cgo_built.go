package bench

import (
	"fmt"
	"strconv"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

var cgoProgram = measure.Program{Source: testdata, Dir: "testdata/cgocalls", Cgo: true}

// builtCgoCases compare go build with treadle build on a program that calls C and
// uses runtime/cgo.Handle, in a fresh process for each round.
func builtCgoCases() []Case {
	const cycle, call = "cgo.Handle: create, look up, delete", "a short C call"
	rows := []struct {
		Case
		work string
	}{
		{Case{Name: "handle", Op: cycle, Must: 3, Aim: 6}, "handle"},
		{Case{Name: "handle-parallel", Op: "a cgo.Handle's life, on all cores", Extra: true}, "handle-parallel"},
		{Case{Name: "handle-one-p", Op: "a cgo.Handle's life, on one P", Procs: 1, Extra: true}, "handle"},
		{Case{Name: "handle-loaded", Op: "a cgo.Handle's life, under load", Loaded: true, Extra: true}, "handle"},
		{Case{Name: "handle-old", Op: "look up an old cgo.Handle"}, "handle-old"},
		{Case{Name: "leaf", Op: call, Must: 1.5, Aim: 3}, "call"},
		{Case{Name: "leaf-one-p", Op: "a short call on one P", Procs: 1, Extra: true}, "call"},
		{Case{Name: "leaf-loaded", Op: "a short call under load", Loaded: true, Extra: true}, "call"},
		{Case{Name: "leaf-struct", Op: "a short call with pointers to check", Extra: true}, "struct"},
		{Case{Name: "leaf-callback", Op: "a short call that calls back", Extra: true}, "callback"},
	}
	var cases []Case
	for _, row := range rows {
		c := row.Case
		c.Name, c.Against, c.Program = programGroup+"build-"+c.Name, "go build", &cgoProgram
		c.N, c.QuickN = 2_000_000, 200_000
		c.Baseline, c.Treadle = cgoWork(row.work, stockBuild, c), cgoWork(row.work, "", c)
		c.Loaded = false // The load belongs in the program's process.
		cases = append(cases, c)
	}
	return cases
}

func cgoWork(work, policy string, c Case) Workload {
	return func(m *measure.Meter, n int) error {
		busy := "0"
		if c.Loaded {
			busy = "2"
		}
		cmd, err := built(cgoProgram, policy, work, strconv.Itoa(n), busy)
		if err != nil {
			return err
		}
		if c.Procs > 0 {
			cmd.Env = append(cmd.Env, "GOMAXPROCS="+strconv.Itoa(c.Procs))
		}
		out, err := measure.Output(cmd)
		if err != nil {
			return err
		}
		var ns float64
		if _, err := fmt.Sscan(string(out), new(string), &ns); err != nil {
			return fmt.Errorf("the workload printed %q: %w", out, err)
		}
		m.Report(ns)
		m.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return nil
	}
}
