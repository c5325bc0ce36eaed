package bench

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
	"github.com/treadle/treadle/cpu"
)

// instrumentCases compare two builds of one program, in a fresh process for each
// round. They are all Extra, since they need the go command.
func instrumentCases() []Case {
	var skipIdle error
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		skipIdle = fmt.Errorf("needs Linux's scheduler statistics: %w", errors.ErrUnsupported)
	}
	// A row compares go build with the default build, or with --adapt under a policy.
	row := func(c Case, work, policy string, n int) Case {
		c.Name, c.Against, c.Extra, c.N, c.QuickN = "unmodified/"+c.Name, "go build", true, n, cmp.Or(c.QuickN, n)
		c.Program, c.Baseline, c.Treadle = &channelProgram, unmodified(channelProgram, work, stockBuild), unmodified(channelProgram, work, "")
		if policy != "" {
			c.Program, c.Treadle = &adaptedProgram, unmodified(adaptedProgram, work, policy)
		}
		return c
	}
	const hops, jobs, hop, reply = 2_000_000, 200_000, "a hop in a ring of 8 goroutines", "make a channel, send and receive"
	counters := func(work, op string, n int) Case {
		return row(Case{Name: "count-" + work, Op: op, Must: 0.953, Aim: 0.98}, work, "off", n)
	}
	fixed := row(Case{Name: "ring-fixed", Op: hop, Aim: 0.97, QuickN: hops / 4}, "ring", "measure", hops)
	fixed.Against, fixed.Baseline = "the better of one CPU and all", bestFixed(unmodified(adaptedProgram, "ring", stockBuild))
	start := row(Case{Name: "start", Op: "start and end a program"}, "", "", 20)
	start.Baseline, start.Treadle = starts(stockBuild), starts("")
	idle := row(Case{Name: "idle", Op: "a millisecond asleep, with --adapt", Figure: CPU, QuickN: 400, Skip: skipIdle}, "", "measure", 2200)
	idle.Against = "go build, with a bare 200 ms ticker"
	idle.Baseline, idle.Treadle = unmodifiedIdle("tick", stockBuild), unmodifiedIdle("idle", "measure")
	return []Case{
		row(Case{Name: "ring", Op: hop, Must: 0.97}, "ring", "", hops/4),
		row(Case{Name: "reply", Op: reply, Must: 0.97}, "reply", "", hops/4),
		row(Case{Name: "crowd", Op: "a turn among 100,000 goroutines", QuickN: hops / 4}, "crowd", "", hops),
		start,
		fixed,
		row(Case{Name: "workers", Op: "a job from a busy channel, with --adapt", Must: 0.93, Aim: 0.99, QuickN: jobs / 8}, "workers", "measure", jobs),
		counters("buffer", "a send or receive that never waits", 1_000_000),
		counters("select", "a select of three cases", 300_000),
		counters("reply", reply, 200_000),
		counters("ring", hop, 150_000),
		idle,
	}
}

//go:embed testdata
var testdata embed.FS

var (
	channelProgram = measure.Program{Source: testdata, Dir: "testdata/unmodified"}
	adaptedProgram = measure.Program{Source: testdata, Dir: "testdata/unmodified", Flags: []string{"--adapt"}}
)

// stockBuild stands in place of a policy for the program that go build made.
const stockBuild = "stock"

// built returns the command that runs p as go build made it, or as treadle build
// did, under a value of TREADLE_ADAPT.
func built(p measure.Program, policy string, args ...string) (*exec.Cmd, error) {
	b, err := p.Build(context.Background())
	if policy == stockBuild {
		return measure.Command(context.Background(), b.Stock, nil, args...), err
	}
	return measure.Command(context.Background(), b.Treadle, []string{"TREADLE_ADAPT=" + policy}, args...), err
}

// starts runs a program that does next to nothing, n times.
func starts(policy string) Workload {
	return func(m *measure.Meter, n int) error {
		m.Start()
		defer m.Stop()
		for range n {
			cmd, err := built(channelProgram, policy, "reply", "1")
			if err = cmp.Or(err, cmd.Run()); err != nil {
				return err
			}
		}
		return nil
	}
}

func unmodified(p measure.Program, work, policy string) Workload {
	return func(m *measure.Meter, n int) error {
		cmd, err := built(p, policy, work, strconv.Itoa(n))
		if err != nil {
			return err
		}
		out, err := cmd.CombinedOutput()
		ns, parseErr := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
		if err == nil && strings.HasPrefix(string(out), "treadle: ") {
			err = errors.ErrUnsupported // The controller could not run.
		}
		if err != nil || parseErr != nil {
			return errors.Join(err, errors.New(strings.TrimSpace(string(out))))
		}
		m.Report(ns / float64(n))
		m.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return nil
	}
}

// unmodifiedIdle watches a sleeping program for n milliseconds. It reads the CPU
// time from outside, since reading it costs as much as is being measured.
func unmodifiedIdle(work, policy string) Workload {
	return func(m *measure.Meter, n int) error {
		cmd, err := built(adaptedProgram, policy, work, "500000")
		if err != nil {
			return err
		}
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return err
		}
		_, err = out.Read(make([]byte, 1))
		time.Sleep(500 * time.Millisecond) // for the controller to see that the work has ended
		before := threadTimes(cmd.Process.Pid)
		time.Sleep(time.Duration(n) * time.Millisecond)
		m.CPU = threadTimes(cmd.Process.Pid) - before
		return errors.Join(err, in.Close(), cmd.Wait())
	}
}

func threadTimes(pid int) (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		ran, _, _ := strings.Cut(string(data), " ")
		ns, _ := strconv.ParseInt(ran, 10, 64)
		total += time.Duration(ns)
	}
	return total
}

// bestFixed runs w with every CPU and with one, and reports the cheaper.
func bestFixed(w Workload) Workload {
	return func(m *measure.Meter, n int) error {
		if err := w(m, n); err != nil {
			return err
		}
		allowed, err := cpu.Allowed()
		if err != nil {
			return err
		}
		var last int
		for id := range allowed.All() {
			last = id
		}
		unpin, err := cpu.PinThread(cpu.Of(last)) // The child inherits it.
		if err != nil {
			return err
		}
		var narrow measure.Meter
		err = errors.Join(w(&narrow, n), unpin())
		if narrow.Cost(n, false) < m.Cost(n, false) {
			*m = narrow
		}
		return err
	}
}
