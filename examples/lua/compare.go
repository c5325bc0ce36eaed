//go:build cgo && unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// A design is a way to run the scripts. All share the handler, the C code and
// the number of interpreters.
type design struct {
	name  string
	start func([]script) (engine, error)
}

// The first design is the baseline.
var designs = []design{
	{"channels", newChannelEngine},
	{"treadle", newPoolEngine},
	{"unbound", newUnboundEngine},
}

var workloads = []workload{
	{"/hello?name=Ada", "Hello, Ada!\n", 1},
	{"/hello?name=Ada", "Hello, Ada!\n", 4},
	{"/hello?name=Ada", "Hello, Ada!\n", 64},
	{"/squares?n=100", "\n100 10000\n", 64},
	{"/primes?n=10000", "1229\n", 64},
}

// compare times each design at each workload. Each server is a process of its own,
// so that neither the clients' goroutines nor another's garbage is in its way.
func compare(out io.Writer, rounds int, turn time.Duration) (err error) {
	if rounds < 1 || turn <= 0 {
		return errors.New("-rounds and -turn must be positive")
	}
	addresses := make([]string, len(designs))
	for i, d := range designs {
		address, stop, startErr := startChild(d.name)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
		addresses[i] = address
	}

	for _, w := range workloads {
		var variants []timing.Variant
		for i, d := range designs {
			trial := func() ([]time.Duration, error) { return load(addresses[i], w, turn) }
			if _, err := trial(); err != nil { // Warm up.
				return fmt.Errorf("%s: %w", d.name, err)
			}
			variants = append(variants, timing.Variant{Name: d.name, Trial: trial})
		}
		fmt.Fprintf(out, "%s, %d at once\n", w.target, w.connections)
		if err := timing.Compare(out, rounds, []string{"from one answer to the next", "p50", "p99"}, variants...); err != nil {
			return err
		}
	}
	return nil
}

// childEnv names the design that a child process serves. The child prints its
// address, and exits when its input ends, so it cannot outlive its parent.
const childEnv = "LUA_EXAMPLE_DESIGN"

func startChild(design string) (address string, stop func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childEnv+"="+design)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", nil, err
	}
	stop = func() error { return errors.Join(in.Close(), cmd.Wait()) }
	if address, err = bufio.NewReader(out).ReadString('\n'); err != nil {
		return "", nil, errors.Join(fmt.Errorf("the %s server did not start", design), stop())
	}
	return strings.TrimSpace(address), stop, nil
}

// serveIfChild returns only if this process is not one of compare's servers.
func serveIfChild() {
	for _, d := range designs {
		if d.name == os.Getenv(childEnv) {
			if err := serveParent(d); err != nil {
				log.Fatal(err)
			}
			os.Exit(0)
		}
	}
}

func serveParent(d design) error {
	scripts, err := builtInScripts()
	if err != nil {
		return err
	}
	e, err := d.start(scripts)
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // An error ends the input too.
	}()
	fmt.Println(l.Addr())
	return serve(ctx, l, e, scripts)
}
