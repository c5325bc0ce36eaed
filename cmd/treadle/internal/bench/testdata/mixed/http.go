package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// serve answers HTTP on loopback, for clients in another process. Each argument is a
// kind of client: NAME,CONNECTIONS,PAUSE,SLEEP,LEAST,MOST. It pauses between requests,
// whose handlers sleep, and compute for a time between the last two.
func serve(kinds []string) { serveWith(func(d time.Duration) { compute(d) }, kinds) }

// serveLocked has two locked workers compute for the handlers.
func serveLocked(kinds []string) {
	type request struct {
		work time.Duration
		done chan struct{}
	}
	requests := make(chan request, 1024)
	for range 2 {
		go func() {
			runtime.LockOSThread()
			for r := range requests {
				compute(r.work)
				r.done <- struct{}{}
			}
		}()
	}
	serveWith(func(d time.Duration) {
		done := make(chan struct{}, 1)
		requests <- request{d, done}
		<-done
	}, kinds)
}

func serveWith(run func(time.Duration), kinds []string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sleep, work, _ := strings.Cut(r.URL.Path[1:], "/")
		time.Sleep(time.Duration(must(strconv.Atoi(sleep))))
		run(time.Duration(must(strconv.Atoi(work))))
		io.WriteString(w, "done\n")
	}))
	child := exec.Command(os.Args[0], append([]string{os.Args[1], "0", "clients", listener.Addr().String()}, kinds...)...)
	// Like "wrk -t1" on two CPUs, the clients leave most of the machine to the server.
	child.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", max(1, runtime.NumCPU()/3)), "TREADLE_TUNE=off", "TREADLE_REPORT=")
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	must(0, child.Run())
}

func clients(args []string) {
	var wg sync.WaitGroup
	for _, kind := range args[1:] {
		field := strings.Split(kind, ",")
		duration := func(i int) time.Duration { return must(time.ParseDuration(field[i])) }
		pause, sleep, least, most := duration(2), duration(3), duration(4), duration(5)
		conns := make(chan *bufio.ReadWriter, must(strconv.Atoi(field[1])))
		for range cap(conns) {
			conn := must(net.Dial("tcp", args[0]))
			must(0, conn.(*net.TCPConn).SetLinger(0))
			conns <- bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
		}
		wg.Go(func() {
			repeat(field[0], cap(conns), func() time.Duration {
				conn := <-conns
				defer func() { conns <- conn }()
				time.Sleep(pause)
				return timed(func() { ask(conn, sleep, least+rand.N(most-least+1)) })
			})
		})
	}
	wg.Wait()
}

func ask(conn *bufio.ReadWriter, sleep, work time.Duration) {
	fmt.Fprintf(conn, "GET /%d/%d HTTP/1.1\r\nHost: localhost\r\n\r\n", sleep, work)
	must(0, conn.Flush())
	if status := must(conn.ReadSlice('\n')); string(status) != "HTTP/1.1 200 OK\r\n" {
		log.Fatalf("the server answered %q", status)
	}
	for string(must(conn.ReadSlice('\n'))) != "done\n" {
	}
}
