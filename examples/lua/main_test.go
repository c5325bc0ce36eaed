//go:build cgo && unix

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) {
	serveIfChild()
	os.Exit(testutil.NoLeaks(m.Run()))
}

// An exchange is a request, and the status and part of the body that answer it.
// If it has a source, that is the script.
type exchange struct {
	target, source string
	status         int
	body           string
}

var long = strings.Repeat("0123456789", 500)

var exchanges = []exchange{
	{"/hello", "", 200, "Hello, world!\n"},
	{"/hello?name=a%00b", "", 200, "Hello, a\x00b!\n"},
	{"/hello?name=", "", 200, "Hello, !\n"},
	{"/hello?name=" + long, "", 200, "Hello, " + long + "!\n"},
	{"/squares?n=3", "", 200, "1 1\n2 4\n3 9\n"},
	{"/primes?n=100", "", 200, "25\n"},
	{"/primes?n=many", "", 400, "n must be an integer"},
	{"/primes", "", 400, "n must be an integer"},
	{"/nowhere", "", 404, "not found"},

	// Each longjmp here comes just before or after a call into Go.
	{"/raise", `req:write("lost"); error("on purpose")`, 500, "raise.lua:1: on purpose"},
	{"/argument", `req:write({})`, 500, "string expected, got table"},
	{"/receiver", `req.write(io.stdout, "x")`, 500, "request expected"},
	{"/status", `req:status(42)`, 500, "not from 200 to 599"},
	{"/object", `error(setmetatable({}, {__tostring = function() return req:param("x") or "described" end}))`, 500, "described"},
	{"/caught", `req:write(select(2, pcall(req.status, req, 0)))`, 200, "not from 200 to 599"},
	{"/yield", `for s in coroutine.wrap(function() req:write("a"); coroutine.yield("b") end) do req:write(s) end`, 200, "ab"},
	{"/unwind", `local _ <close> = setmetatable({}, {__close = function() req:write("x") end}); error("unwound")`, 500, "unwound"},
}

// These are too slow to repeat often.
var extremes = []exchange{
	{"/flood", `while true do req:write(("x"):rep(1 << 16)) end`, 500, "the response is too long"},
	{"/recurse", `local function f() req:write(""); string.gsub("x", "x", f) end; f()`, 500, "stack overflow"},
	{"/nested", `error(setmetatable({}, {__tostring = function(e) error(e) end}))`, 500, ""},
	{"/hoard", `while true do hoard = {hoard, ("x"):rep(1 << 16)} end`, 500, "out of memory"},
}

func testScripts(t testing.TB, lists ...[]exchange) []script {
	t.Helper()
	scripts, err := builtInScripts()
	if err != nil {
		t.Fatal(err)
	}
	for _, list := range lists {
		for _, x := range list {
			if x.source != "" {
				scripts = append(scripts, script{x.target[1:] + ".lua", x.target, "local req = ...; " + x.source})
			}
		}
	}
	return scripts
}

// startServer serves until stop or the end of the test, and then looks for leaks.
func startServer(t *testing.T, start func([]script) (engine, error), lists ...[]exchange) (e engine, address string, stop func()) {
	t.Helper()
	scripts := testScripts(t, lists...)
	e, err := start(scripts)
	if err != nil {
		t.Fatal(err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- serve(ctx, l, e, scripts) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
		if h, in, th := requests.Len(), interpreters.Load(), luaThreads(); h != 0 || in != 0 || th != 0 {
			t.Errorf("%d handles, %d interpreters and %d threads are left", h, in, th)
		}
	})
	t.Cleanup(stop)
	return e, l.Addr().String(), stop
}

// luaThreads asks Linux how many of the pool's threads there are.
func luaThreads() (n int) {
	files, _ := filepath.Glob("/proc/self/task/*/comm")
	for _, file := range files {
		if name, _ := os.ReadFile(file); string(name) == "lua\n" {
			n++
		}
	}
	return n
}

// converse makes n exchanges on a new connection.
func converse(t *testing.T, address string, n int, next func(i int) exchange) {
	t.Helper()
	c, err := dial(address)
	if err != nil {
		t.Error(err)
		return
	}
	defer c.Close()
	for i := range n {
		x := next(i)
		if status, body, err := c.get(x.target); err != nil || status != x.status || !strings.Contains(string(body), x.body) {
			t.Errorf("%.40s: %d %.200q, %v; want %d %.40q", x.target, status, body, err, x.status, x.body)
			return
		}
	}
}

func expect(t *testing.T, address string, list ...exchange) {
	t.Helper()
	converse(t, address, len(list), func(i int) exchange { return list[i] })
}

func TestEveryDesignGivesTheSameAnswers(t *testing.T) {
	for _, d := range designs {
		t.Run(d.name, func(t *testing.T) {
			_, address, _ := startServer(t, d.start, exchanges, extremes)
			expect(t, address, extremes...)
			expect(t, address, exchanges...)
		})
	}
}

func TestNothingIsLeftAfterManyRequests(t *testing.T) {
	const connections = 20
	each := 100_000 / connections
	if testing.Short() {
		each /= 20
	}
	e, address, stop := startServer(t, newPoolEngine, exchanges, extremes)
	if runtime.GOOS == "linux" && luaThreads() == 0 {
		t.Error("the pool's threads cannot be seen, so their leak could not be either")
	}
	var wg sync.WaitGroup
	for c := range connections {
		wg.Go(func() {
			converse(t, address, each, func(i int) exchange {
				switch {
				case i == c*each/connections:
					return extremes[c%len(extremes)]
				case i%4 == 0:
					return exchanges[i/4%len(exchanges)]
				}
				name := fmt.Sprint(c, "-", i) // No answer may reach another request.
				return exchange{"/hello?name=" + name, "", 200, "Hello, " + name + "!\n"}
			})
		})
	}
	wg.Wait()
	stop()
	if stats, hoards := e.(*poolEngine).Stats(), connections/len(extremes); stats.Threads != 0 || stats.Discarded != uint64(hoards) {
		t.Errorf("%+v; want no thread, and %d discarded", stats, hoards)
	}
}

func TestAKeptRequestIsAnError(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // for one interpreter
	log.SetOutput(io.Discard)
	defer log.SetOutput(os.Stderr)
	for _, d := range designs {
		t.Run(d.name, func(t *testing.T) {
			want := "panicked" // as runtime/cgo does, and the panic stops short of Lua
			if d.name == "treadle" {
				want = "the request is over"
			}
			list := []exchange{
				{"/keep", `kept = req`, 200, ""},
				{"/use", `kept:write("late")`, 500, want},
				exchanges[0],
			}
			_, address, _ := startServer(t, d.start, list)
			expect(t, address, list...)
		})
	}
}

func TestABadScriptFailsAtTheStart(t *testing.T) {
	scripts, err := readScripts(fstest.MapFS{"good.lua": {}, "typo.lua": {Data: []byte("\nif then")}, "notes.txt": {}})
	if err != nil || len(scripts) != 2 {
		t.Fatalf("%d scripts, %v; want 2", len(scripts), err)
	}
	for _, d := range designs {
		if _, err := d.start(scripts); err == nil || !strings.Contains(err.Error(), "typo.lua:2:") || interpreters.Load() != 0 {
			t.Errorf("%s: %v, with %d interpreters left; want the file and line", d.name, err, interpreters.Load())
		}
	}
}

func TestCompare(t *testing.T) {
	var out strings.Builder
	if err := compare(&out, 1, 5*time.Millisecond); err != nil {
		t.Fatal(err)
	}
	if rows := strings.Count(out.String(), " treadle "); rows != 3*len(workloads) {
		t.Errorf("%d rows:\n%s", rows, &out)
	}
}

// BenchmarkEngine leaves out HTTP, which is most of a short request's cost.
func BenchmarkEngine(b *testing.B) {
	scripts := testScripts(b)
	query := url.Values{"name": {"Ada"}}
	for _, d := range designs {
		b.Run(d.name, func(b *testing.B) {
			e, err := d.start(scripts[:1])
			if err != nil {
				b.Fatal(err)
			}
			defer e.Close()
			b.ReportAllocs()
			r := &request{query: query}
			for b.Loop() {
				r.body = r.body[:0]
				if err := e.run(b.Context(), r); err != nil || string(r.body) != "Hello, Ada!\n" {
					b.Fatalf("%q, %v", r.body, err)
				}
			}
		})
	}
}
