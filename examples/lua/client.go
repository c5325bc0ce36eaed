//go:build cgo && unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// A client is one connection. It shares the machine with the server that it
// measures, so it does without http.Client's goroutines.
type client struct {
	net.Conn
	in   *bufio.Reader
	body bytes.Buffer
}

func dial(address string) (*client, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return &client{Conn: conn, in: bufio.NewReader(conn)}, nil
}

// get returns a response, whose body is valid until the next.
func (c *client) get(target string) (status int, body []byte, err error) {
	if _, err := fmt.Fprintf(c.Conn, "GET %s HTTP/1.1\r\nHost: lua\r\n\r\n", target); err != nil {
		return 0, nil, err
	}
	resp, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	c.body.Reset()
	_, err = c.body.ReadFrom(resp.Body)
	return resp.StatusCode, c.body.Bytes(), err
}

// load keeps one request in flight on each of w's connections for the given
// time, and checks every answer. It returns the time from one answer to the next,
// and the median and p99 of their latency.
func load(address string, w workload, length time.Duration) (figures []time.Duration, err error) {
	clients := make([]*client, w.connections)
	for i := range clients {
		if clients[i], err = dial(address); err != nil {
			return nil, err
		}
		defer clients[i].Close()
		if err := w.ask(clients[i]); err != nil { // The server has accepted it.
			return nil, err
		}
	}
	each, errs := make([][]time.Duration, len(clients)), make([]error, len(clients))
	var wg sync.WaitGroup
	start := time.Now()
	for i, c := range clients {
		wg.Go(func() {
			for more := true; more && errs[i] == nil; more = time.Since(start) < length {
				sent := time.Now()
				errs[i] = w.ask(c)
				each[i] = append(each[i], time.Since(sent))
			}
		})
	}
	wg.Wait()
	elapsed := time.Since(start)
	all := slices.Concat(each...)
	return []time.Duration{elapsed / time.Duration(len(all)), timing.Percentile(all, 0.5), timing.Percentile(all, 0.99)}, errors.Join(errs...)
}

// A workload is a request, how its answer ends, and how many are sent at once.
type workload struct {
	target, ending string
	connections    int
}

func (w workload) ask(c *client) error {
	status, body, err := c.get(w.target)
	if err == nil && (status != http.StatusOK || !bytes.HasSuffix(body, []byte(w.ending))) {
		return fmt.Errorf("%s: the answer is %d %q", w.target, status, body)
	}
	return err
}
