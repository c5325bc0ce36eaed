package measure

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// Body is what a server must answer [Traffic] with, under status 200.
const Body = "done\n"

// patience is how long after the end of the traffic an answer may still come.
const patience = 30 * time.Second

// Traffic describes the clients of an HTTP server. By default each connection
// asks for / as soon as it has its last answer, as wrk's do.
type Traffic struct {
	Addr         string
	Conns        int
	Warm, Length time.Duration // requests of the first are left out of the figures

	// Burst, if not 0, has all connections but one ask for that long and then
	// rest for as long, in turns.
	Burst time.Duration

	// LongEvery, if not 0, makes one request in so many ask for /long. Latency is
	// then that of the others.
	LongEvery int

	// PeakRate, if not 0, makes requests arrive at random, whatever the server
	// does, at a rate that rises to so many a second. Latency then counts from
	// when a request was due.
	PeakRate int
}

// Served is what the clients saw.
type Served struct {
	All      int     // answers, those of the warm-up included
	Each     float64 // nanoseconds from one answer to the next
	P50, P99 float64
}

// Send sends the traffic from another process.
func (t Traffic) Send(ctx context.Context) (Served, error) { return clients.Run(ctx, t) }

var clients = NewRole("clients", func(t Traffic) (Served, error) {
	// Like "wrk -t1" on two CPUs, leave most of the machine to the server.
	runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/3))
	return t.send()
})

func (t Traffic) send() (Served, error) {
	all := make([]client, t.Conns)
	for i := range all {
		conn, err := net.DialTimeout("tcp", t.Addr, patience)
		if err != nil {
			return Served{}, err
		}
		defer conn.Close()
		// Without this, a few rounds would fill the ports with TIME_WAIT.
		if err := conn.(*net.TCPConn).SetLinger(0); err != nil {
			return Served{}, err
		}
		all[i] = client{Traffic: &t, conn: conn}
	}
	var (
		wg    sync.WaitGroup
		began = time.Now()
		due   chan time.Duration
	)
	if t.PeakRate > 0 {
		due = make(chan time.Duration, 1<<16)
		go t.arrive(began, due)
	}
	for i := range all {
		wg.Go(func() { all[i].err = all[i].run(i, began, due) })
	}
	wg.Wait()

	var (
		s         Served
		timely    int
		latencies []time.Duration
		err       error
	)
	for _, c := range all {
		s.All, timely, err = s.All+c.answers, timely+c.timely, cmp.Or(err, c.err)
		latencies = append(latencies, c.latencies...)
	}
	if err != nil || timely == 0 || len(latencies) == 0 {
		return s, cmp.Or(err, error(Unsupported(fmt.Sprintf("the server answered nothing in %v", t.Length))))
	}
	s.Each, s.P50, s.P99 = float64(t.Length)/float64(timely), float64(timing.Percentile(latencies, 0.5)), float64(timing.Percentile(latencies, 0.99))
	return s, nil
}

// arrive sends the time of each arrival when it comes.
func (t *Traffic) arrive(began time.Time, due chan<- time.Duration) {
	defer close(due)
	random, end := rand.New(rand.NewPCG(1, 2)), t.Warm+t.Length
	for at := time.Duration(0); at < end; {
		time.Sleep(at - time.Since(began))
		due <- at
		rate := float64(t.PeakRate) * (0.1 + 0.9*float64(at)/float64(end))
		at += time.Duration(random.ExpFloat64() / rate * float64(time.Second))
	}
}

// A client is one connection. It does not use net/http, which would take as much
// CPU time as the server and so hide differences between servers.
type client struct {
	*Traffic
	conn net.Conn
	buf  [512]byte

	answers, timely int // in all, and within Length
	latencies       []time.Duration
	err             error
}

var (
	shortRequest = []byte("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
	longRequest  = []byte("GET /long HTTP/1.1\r\nHost: localhost\r\n\r\n")
)

func (c *client) run(id int, began time.Time, arrivals <-chan time.Duration) error {
	end := c.Warm + c.Length
	if err := c.conn.SetDeadline(began.Add(end + patience)); err != nil {
		return err
	}
	for now := time.Since(began); ; {
		sent, more := now, now < end
		if arrivals != nil {
			sent, more = <-arrivals
		} else if more && id > 0 && c.Burst > 0 && now/c.Burst%2 == 1 {
			time.Sleep(c.Burst - now%c.Burst)
			now = time.Since(began)
			continue
		}
		if !more {
			return nil
		}
		long := c.LongEvery > 0 && (c.answers*c.Conns+id)%c.LongEvery == 0
		if err := c.ask(long); err != nil {
			return err
		}
		c.answers++
		if now = time.Since(began); now >= c.Warm && now < end {
			c.timely++
		}
		if now >= c.Warm && !long {
			c.latencies = append(c.latencies, now-sent)
		}
	}
}

func (c *client) ask(long bool) error {
	request := shortRequest
	if long {
		request = longRequest
	}
	if _, err := c.conn.Write(request); err != nil {
		return err
	}
	for n := 0; ; {
		more, err := c.conn.Read(c.buf[n:])
		n += more
		head, body, whole := bytes.Cut(c.buf[:n], []byte("\r\n\r\n"))
		switch {
		case err != nil:
			return err
		case n == len(c.buf), whole && !bytes.HasPrefix(head, []byte("HTTP/1.1 200 ")), !strings.HasPrefix(Body, string(body)):
			return fmt.Errorf("the server answered %q", c.buf[:n])
		case len(body) == len(Body):
			return nil
		}
	}
}
