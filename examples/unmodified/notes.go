package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

const (
	// Searches start on a schedule, however slow the answers, so that a stall
	// counts against every request that it delays. This pace keeps about a third
	// of a CPU busy; a much faster one would measure overload.
	requestGap = 10 * time.Millisecond

	busyRequests, idleRequests = 300, 100
)

var notes = subject{
	figures: []string{
		"p99 under CPU load", "median under CPU load", "p99 under CPU load, without SQLite",
		"p99 otherwise idle", "median otherwise idle",
	},
	rounds: 5,
	measure: func(exe string) ([]time.Duration, error) {
		busy, bare, err := latencies(exe, "-busy=2", busyRequests)
		if err != nil {
			return nil, err
		}
		idle, _, err := latencies(exe, "-busy=0", idleRequests)
		if err != nil {
			return nil, err
		}
		return []time.Duration{
			timing.Percentile(busy, 0.99), timing.Percentile(busy, 0.5), timing.Percentile(bare, 0.99),
			timing.Percentile(idle, 0.99), timing.Percentile(idle, 0.5),
		}, nil
	},
}

// latencies starts the server, and times n searches. Between them it times as many
// requests for a missing page, which show what the server costs without SQLite.
func latencies(exe, load string, n int) (searches, bare []time.Duration, err error) {
	cmd := exec.Command(exe, load)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, in.Close(), cmd.Wait()) }()
	var address string
	if _, err := fmt.Fscanln(out, &address); err != nil {
		return nil, nil, fmt.Errorf("the server gave no address: %w", err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: n}, Timeout: time.Minute}
	defer client.CloseIdleConnections()

	searches, bare = make([]time.Duration, n), make([]time.Duration, n)
	errs := make([]error, 2*n)
	var wg sync.WaitGroup
	start := time.Now()
	for i := range errs {
		time.Sleep(time.Until(start.Add(time.Duration(i) * requestGap / 2)))
		wg.Go(func() {
			if id := 1000 + i; i%2 == 0 {
				searches[i/2], errs[i] = get(client, fmt.Sprintf("%s/search?q=note+%d", address, id), fmt.Sprintf("[%d,", id))
			} else {
				bare[i/2], errs[i] = get(client, address+"/missing", "404")
			}
		})
	}
	wg.Wait()
	return searches, bare, errors.Join(errs...)
}

// get times a request whose answer must start with want.
func get(client *http.Client, url, want string) (time.Duration, error) {
	start := time.Now()
	response, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !strings.HasPrefix(string(body), want) {
		err = fmt.Errorf("%s gave %q", url, body)
	}
	return time.Since(start), err
}
