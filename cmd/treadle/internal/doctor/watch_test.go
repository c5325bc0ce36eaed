package doctor

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/exp/trace"
)

// procDir makes what /proc has of a process whose threads have each been awake for 3 ms.
func procDir(t *testing.T, threads int) string {
	dir, pages := t.TempDir(), 1<<20/os.Getpagesize()
	for i := 1; i <= threads; i++ {
		task := filepath.Join(dir, "task", fmt.Sprint(i))
		must(t, os.MkdirAll(task, 0o777))
		must(t, os.WriteFile(filepath.Join(task, "schedstat"), []byte("1000000 2000000 5\n"), 0o666))
	}
	must(t, os.WriteFile(filepath.Join(dir, "statm"), fmt.Appendln(nil, 2000*pages, 5*pages, 0), 0o666))
	return dir
}

func watching(t *testing.T, threads int) (*scheduler, *site) {
	s, at := oneSite()
	s.watch, s.events, s.maxProcs = &Watch{threads: map[trace.ThreadID]*watched{}}, 1, 2
	s.watch.look(procDir(t, threads), time.Now())
	s.began, s.births = time.Now().Add(-s.now), s.watch.births
	return s, at
}

func TestThreadsOfC(t *testing.T) {
	for ranGo, want := range map[int]string{5: "35 never ran Go code", 20: ""} {
		s, at := watching(t, 40)
		s.longCall = moment{1, at}
		for i := range ranGo {
			s.thread(trace.ThreadID(i + 1))
		}
		s.advance(2 * s.now)
		r := s.report(Options{})
		if out := text(r); want == "" && len(r.Findings) > 0 || want != "" && (!strings.Contains(out, want) || !strings.Contains(out, "2,000 MiB, of which 5 MiB")) {
			t.Errorf("%d ran Go:\n%s", ranGo, out)
		}
	}
}

func TestThreadsOfCNeedASite(t *testing.T) {
	s, _ := watching(t, 40)
	for i, born := range s.births {
		born.by = s.sites.site(Frame{"main.main", "/app/main.go", i % 4})
	}
	if found := s.cThreads(); found != nil {
		t.Errorf("one of four sites is blamed for all of the threads: %+v", found)
	}
}

// The threads waited for a CPU for two thirds of their time, perhaps in another phase of the program.
func TestPointerCheckRangeAllowsForEitherPhase(t *testing.T) {
	s, at := watching(t, 1)
	s.thread(1)
	at.checks = checkFigures{calls: 10, before: s.now, samples: 400, ran: s.now}
	if found := s.pointerChecks(); len(found) != 1 || found[0].LostLow > s.now/3 || found[0].LostHigh < s.now {
		t.Errorf("got %+v", found)
	}
}

func TestSleepingOrComputing(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		inCalls, delayed time.Duration
		watched          bool
		want             string
	}{
		"asleep": {9 * ms, 99 * ms, true, "Calls sleep, and keep their Ps: up to 18 ms lost"},
		"asleep for a seventh, and then waiting for a CPU": {3500 * time.Microsecond, 99 * ms, true, "Calls sleep"},
		"computing":  {3 * ms, 99 * ms, true, "No findings"},
		"trace only": {9 * ms, 99 * ms, false, "may be asleep: up to 18 ms lost"},
		"callers are delayed for a quarter of their time": {9 * ms, 3 * ms, true, "up to 10 ms lost"},
		"callers are hardly delayed":                      {9 * ms, ms, true, "No findings"},
	} {
		s, at := watching(t, 1)
		if s.watch.threads[1].last = s.began.Add(s.now); !c.watched {
			s.watch = nil
		}
		m, calls := s.thread(1), &at.calls
		m.inCalls, m.until, at.sleeps.kept[m], at.sleeps.cycle = c.inCalls, s.now, 9*ms, cycle{c.inCalls, c.delayed}
		at.sleeps.n = 100
		for range 100 {
			calls.spans.add(c.inCalls / 100)
		}
		if out := text(s.report(Options{})); !strings.Contains(out, c.want) {
			t.Errorf("%s:\n%s", name, out)
		}
	}
}

// Sleeping calls feed a goroutine that is slow for another reason, so more Ps would gain little.
func TestABoundRanksBelowALossOfItsSize(t *testing.T) {
	s, at := watching(t, 1)
	m, z := s.thread(1), &at.sleeps
	s.watch.threads[1].last, m.inCalls, m.until = s.began.Add(s.now), 90*s.now, s.now
	z.n, z.kept[m], z.cycle = 100, s.now, cycle{delayed: s.now}
	for checked, want := range map[time.Duration]Kind{s.now * 3 / 4: PointerCheck, s.now / 4: SleepingCalls} {
		at.checks = checkFigures{calls: 10, before: checked, samples: 400, ran: checked}
		if r := s.report(Options{}); len(r.Findings) != 2 || r.Findings[0].Kind != want {
			t.Errorf("want %s first:\n%s", want, text(r))
		}
	}
}

func TestComputingCallsPileUpSooner(t *testing.T) {
	for inCalls, want := range map[time.Duration]Kind{3 * time.Millisecond: PileUp, 9 * time.Millisecond: PWait} {
		s, at := watching(t, 1)
		m, c := s.thread(1), &at.calls
		s.watch.threads[1].last, m.inCalls, m.until, at.sleeps.kept[m] = s.began.Add(s.now), inCalls, s.now, s.now
		c.inC, c.peak = true, 20
		for range 10 {
			c.waited(pWait{s.now, s.now})
		}
		if r := s.report(Options{}); len(r.Findings) != 1 || r.Findings[0].Kind != want {
			t.Errorf("want only %s:\n%s", want, text(r))
		}
	}
}

func TestCrash(t *testing.T) {
	stack := func(state, inner, function string) string {
		return fmt.Sprintf("goroutine 7 gp=0xc0 m=5 [%s]:\n%s(0x1, {0x2})\n\t/go/src/x.go:1 +0x4b fp=0x1\n%s(...)\n\tC:/my app/a.go:9\n"+
			"created by main.main in goroutine 1\n\t/app/main.go:3 +0x1\n\n", state, inner, function)
	}
	few := stack("syscall", "syscall.Syscall", "main.few") + strings.Repeat(stack("chan receive", "runtime.gopark", "main.idle"), 5)
	for want, dump := range map[string]string{
		"held a thread each, in C.read": few + strings.Repeat(stack("syscall, 2 minutes", "main._Cfunc_read", "main.(*T).many"), 3),
		"each locked to a thread":       few + strings.Repeat(stack("select, locked to thread", "runtime.gopark", "main.(*T).many"), 3),
	} {
		if ReadCrash(strings.NewReader("panic: no\n\n"+dump)) != nil {
			t.Error("a panic is taken for thread exhaustion")
		}
		crash := ReadCrash(strings.NewReader(strings.Repeat("x", 1<<20) + "\nfatal error: thread exhaustion\n\n" + dump))
		r, err := Analyze(strings.NewReader(""), Options{Crash: crash})
		must(t, err)
		if len(r.Findings) != 1 || r.Findings[0].Peak != 3 || r.Findings[0].Site != (Frame{"main.(*T).many", "C:/my app/a.go", 9}) || !strings.Contains(text(r), want) {
			t.Errorf("want %q:\n%s", want, text(r))
		}
		must(t, r.Page("").Write(io.Discard))
	}
}
