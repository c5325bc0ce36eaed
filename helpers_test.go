package treadle_test

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/treadle/treadle"
	"github.com/treadle/treadle/internal/sys"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) { os.Exit(testutil.NoLeaks(m.Run())) }

func nothing() {}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

// start returns a Thread that is closed when the test ends.
func start(t testing.TB, config treadle.Config) *treadle.Thread {
	t.Helper()
	th, err := treadle.Start(config)
	ok(t, err)
	t.Cleanup(func() { ok(t, th.Close()) })
	return th
}

func threadID(t testing.TB, th *treadle.Thread) (id uint64) {
	t.Helper()
	ok(t, th.Do(func() { id = sys.ThreadID() }))
	return id
}

// block keeps the thread busy until release is called.
func block(t testing.TB, th *treadle.Thread) (release func()) {
	t.Helper()
	running, gate := make(chan struct{}), make(chan struct{})
	ok(t, th.Go(func() { close(running); <-gate }))
	<-running
	return func() { close(gate) }
}

// async runs f on a new goroutine.
func async(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	return done
}

// exits reports whether f ends its goroutine by Goexit.
func exits(f func()) bool {
	exited := make(chan bool)
	go func() {
		returned := false
		defer func() { exited <- !returned }()
		f()
		returned = true
	}()
	return <-exited
}

func waitQueued(t testing.TB, th *treadle.Thread, n int) {
	t.Helper()
	testutil.Eventually(t, strconv.Itoa(n)+" queued calls", func() bool { return th.Stats().Queued == n })
}

// checkGone checks that an OS thread has exited, where /proc can tell.
func checkGone(t testing.TB, id uint64) {
	t.Helper()
	if runtime.GOOS != "linux" {
		return
	}
	if _, err := os.Stat("/proc/self/task/" + strconv.FormatUint(id, 10)); err == nil {
		t.Errorf("thread %d still exists", id)
	}
}

// neverAllocates fails the test if each run of f allocates. The count is the whole
// process's, so a thread that the runtime starts can add to one measurement.
func neverAllocates(t *testing.T, what string, f func()) {
	t.Helper()
	testutil.Eventually(t, what+" not to allocate", func() bool {
		return testing.AllocsPerRun(20, func() { // It rounds down, so each run is many calls.
			for range 20 {
				f()
			}
		}) == 0
	})
}

// scaled shrinks a count under -short.
func scaled(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}
