package bench

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/cmd/treadle/internal/measure"
)

// serverRows measure a net/http server whose handler makes one call on a thread.
func serverRows() []*Experiment {
	over := func(ours host, threads int, traffic measure.Traffic) sides {
		s := both(func(h host) workload { return server(h, traffic) }, hostOf(channels(threads)), ours)
		s.limit = server(unlocked(threads), traffic)
		return s
	}
	var steady measure.Traffic
	const op = "HTTP, Pool of 2, {workers} connections"
	pool, many := over(poolOf(2), 2, steady), connections(64)
	rows := []row{
		{name: "pool", op: op, work: pool, workers: many, byDefault: true},
		{name: "pool-20us", op: op + ", {size} µs of work", work: pool, workers: many, size: microseconds(20)},
		{name: "pool-1ms", op: op + ", {size} µs of work", work: pool, workers: many, size: microseconds(1000)},
		{name: "pool-few", op: op, work: pool, workers: connections(4)},
		{name: "pool-loaded", op: op + ", under load", work: pool, workers: many, loaded: true},
		{name: "pool-one-p", op: op + ", on one P", work: pool, workers: many, procs: 1},
		{name: "pool-bursts", op: op + " for 5 ms in 10", work: over(poolOf(2), 2, measure.Traffic{Burst: 5 * time.Millisecond}), workers: many},
		{name: "pool-mixed", op: op + ", 1 in 101 takes 1 ms", work: over(poolOf(2), 2, measure.Traffic{LongEvery: 101}), workers: many},
		{name: "thread", op: "HTTP, one Thread, {workers} connections", work: over(hostOf(dedicated(treadle.Config{})), 1, steady), workers: connections(128)},
		{name: "mainthread", op: "HTTP, the main thread, {workers} connections", work: over(mainThread, 1, steady), workers: connections(128)},
	}
	for i := range rows {
		if rows[i].length = 250 * time.Millisecond; rows[i].size.name == "" {
			rows[i].size = microseconds(1)
		}
	}
	return group("program/", "locked goroutines fed by one channel", rows)
}

// server computes on the host for t.Size microseconds a request, or for a millisecond for /long.
func server(start host, traffic measure.Traffic) workload {
	return func(t *trial) error {
		bind, err := start()
		if err != nil {
			return err
		}
		var ran atomic.Int64
		task := func(microseconds int) call {
			steps := t.steps(microseconds)
			return bind(func() { measure.Compute(steps); ran.Add(1) })
		}
		short, long := task(t.Size), task(1000)
		traffic.Warm = t.Slice / 4
		got, err := t.serve(traffic, func(r *http.Request) error {
			if r.URL.Path == "/long" {
				return long(r.Context())
			}
			return short(r.Context())
		})
		return cmp.Or(err, expectCalls(int(ran.Load()), got.All))
	}
}

// serve meters this process while another sends it traffic over t.Workers connections.
func (t *trial) serve(traffic measure.Traffic, handle func(*http.Request) error) (got measure.Served, err error) {
	traffic.Conns, traffic.Length = t.Workers, t.Slice
	traffic.Addr, err = listen(context.Background(), func(w http.ResponseWriter, r *http.Request) {
		if err := handle(r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, measure.Body) // The clients report a failure.
	})
	if err != nil {
		return got, err
	}
	err = t.meter(func() (int, error) {
		got, err = traffic.Send(context.Background())
		return got.All, err
	})
	t.Samples[0].Value, t.Samples[0].Extra[p99.unit] = got.Each, got.P99
	return got, err
}

// listen serves HTTP on loopback until ctx ends.
func listen(ctx context.Context, handler http.HandlerFunc) (addr string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // The clients report a failure.
	context.AfterFunc(ctx, func() { server.Close() })
	return listener.Addr().String(), nil
}
