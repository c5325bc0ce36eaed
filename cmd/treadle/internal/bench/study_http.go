package bench

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

const poolSize = 16

// publishedGets holds the slides' milliseconds, by variant and workers.
var publishedGets = map[string]map[int]string{
	"goroutines":     {4: "0.38", 16: "1.10", 128: "7.80", 1024: "67.5", 2048: "144.0"},
	"threads-raised": {4: "0.48", 16: "1.85", 128: "15.3", 1024: "126.2", 2048: "294.3"},
}

func httpGets() *Experiment {
	published := []int{4, 16, 128, 1024, 2048}
	return &Experiment{
		Name: "http", asks: "Goroutines, threads or a pool for requests that wait on the network?", source: pellizzonSource,
		op: "all the requests", rounds: [scales]int{6, 6, 20},
		workers: knob{"workers", maxWorkers, [scales][]int{{4, 64}, published, published}},
		variants: []variant{
			getting("goroutines", "a new goroutine for each request", fresh(goroutine)),
			getting("threads", "a new goroutine that locks its thread and exits locked", fresh(thread)),
			getting("threads-raised", "the same with GOMAXPROCS raised to the number of workers", raised(fresh(thread))),
			getting("goroutines-raised", "goroutines with GOMAXPROCS raised likewise", raised(fresh(goroutine))),
			getting("pool", "16 goroutines, started before, share the requests", goroutinePool(poolSize)),
			getting("treadle-pool", "a new goroutine that makes its request on a treadle.Pool of 16", threadPool(poolSize)),
		},
		published: func(variant string, p Point) string {
			if ms, ok := publishedGets[variant][p.Workers]; ok {
				return ms + " ms"
			}
			return ""
		},
		setUp: startServer,
		conclude: func(r *Result) {
			r.find(faster, r.speedUp("goroutines", "threads-raised", everywhere), timing.Times, "goroutines were # as fast as threads with GOMAXPROCS raised; published: 1.3-2.0x")
			r.find(faster, r.speedUp("goroutines", "threads", everywhere), timing.Times, "with GOMAXPROCS left alone they were # as fast as threads")
			r.find(slower, r.speedUp("pool", "goroutines", func(p Point) bool { return p.Workers > poolSize }), timing.Times,
				"beyond 16 requests, a pool of 16 was # as fast as a goroutine each; the slides argue against a pool")
			r.find(noClaim, r.speedUp("treadle-pool", "threads", everywhere), timing.Times, "Treadle's pool was # as fast as new threads")
		},
		plot: func(p *page.Page, r *Result) {
			r.timeCurves(p, r.byWorkers())
			r.speedCurves(p, r.byWorkers())
		},
	}
}

func raised(staff staffing) staffing {
	return func(n int) (crew, error) {
		runtime.GOMAXPROCS(max(n, runtime.GOMAXPROCS(0)))
		return staff(n)
	}
}

// startServer echoes each request's path. It runs in the process that starts the
// trials, which has nothing else to do meanwhile.
func startServer(ctx context.Context, r *run) error {
	addr, err := listen(ctx, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, r.URL.Path)
	})
	r.target = "http://" + addr
	return err
}

func getting(name, about string, staff staffing) variant {
	return variant{name: name, about: about, measure: func(t *trial) error {
		run, err := staff(t.Workers)
		if err != nil {
			return err
		}
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dialWithoutLinger}}
		get := func(i int) error {
			path := "/" + strconv.Itoa(i)
			response, err := client.Get(t.Target + path)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if err == nil && string(body) != path {
				err = fmt.Errorf("asked for %s and got %q", path, body)
			}
			return err
		}
		warmUp := func(i int) error {
			if i >= 128 {
				return nil
			}
			return get(i)
		}
		if err := run(warmUp); err != nil {
			return err
		}
		return t.repeat(1, func() error { return run(get) })
	}}
}

// dialWithoutLinger makes a connection that leaves nothing in TIME_WAIT, where
// earlier trials would use up the ports and slow the later ones.
func dialWithoutLinger(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: time.Minute}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if err := conn.(*net.TCPConn).SetLinger(0); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
