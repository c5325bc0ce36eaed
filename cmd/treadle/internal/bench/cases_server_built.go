package bench

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

var serverProgram = measure.Program{Source: testdata, Dir: "testdata/server"}

// builtServerCases compare two builds of a server that knows nothing of Treadle.
func builtServerCases() []Case {
	row := func(c Case, workers, conns int, loaded bool) Case {
		c.Name, c.Against, c.Program, c.N = programGroup+c.Name, "go build", &serverProgram, serverOps
		t := measure.Traffic{Conns: conns}
		c.Baseline, c.Treadle = builtServer(stockBuild, workers, loaded, t), builtServer("", workers, loaded, t)
		if workers > 0 {
			c.Limit = builtServer(stockBuild, 0, loaded, t)
		}
		return c
	}
	return []Case{
		row(Case{Name: "build-locked", Op: "HTTP, 2 locked workers, 64 connections", Must: 1.5}, 2, 64, false),
		row(Case{Name: "build-few", Op: "HTTP, 2 locked workers, 4 connections", Must: 0.97, Extra: true}, 2, 4, false),
		row(Case{Name: "build-loaded", Op: "HTTP, 2 locked workers, under CPU load", Must: 4, Aim: 20, Extra: true}, 2, 64, true),
		row(Case{Name: "build-plain", Op: "HTTP, no cgo and no locked thread", Must: 0.97, Aim: 1}, 0, 64, false),
	}
}

// builtServer starts the server, sends it a round of traffic and ends it.
func builtServer(policy string, workers int, loaded bool, t measure.Traffic) Workload {
	return func(m *measure.Meter, n int) error {
		busy := 0
		if loaded {
			busy = 2 * runtime.GOMAXPROCS(0)
		}
		cmd, err := built(serverProgram, policy, strconv.Itoa(workers), strconv.Itoa(measure.Steps(time.Microsecond)), strconv.Itoa(busy))
		if err != nil {
			return err
		}
		cmd.Stderr = os.Stderr
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return err
		}
		var (
			lines  = bufio.NewReader(out)
			got    measure.Served
			served int
		)
		addr, err := lines.ReadString('\n')
		if t.Addr = strings.TrimSpace(addr); err == nil {
			got, err = oneRound(t, m, loaded).Send(context.Background())
		}
		in.Close()
		_, countErr := fmt.Fscan(lines, &served)
		if err := cmp.Or(cmd.Wait(), err, countErr, expectServed(got, served)); err != nil {
			return err
		}
		m.Report(got.Each)
		m.P99, m.CPU = got.P99, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
		m.Scale(n, served)
		return nil
	}
}
