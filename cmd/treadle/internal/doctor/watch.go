package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/exp/trace"
)

// A Watch is Linux's account of a traced process. It has what a trace lacks: the
// threads that never run Go, and how long each thread was awake.
type Watch struct {
	threads map[trace.ThreadID]*watched
	births  []*watched       // in the order in which they were first seen
	peak    []trace.ThreadID // the most that there were at once

	reserved, resident int64 // the bytes of address space and of memory at that time
}

type watched struct {
	first, last time.Time     // when it was seen
	awake       time.Duration // running or waiting for a CPU, until last
	running     time.Duration // the part of that on a CPU
	by          *site         // the C call that probably started it
}

// The process is looked at so often, and less often for each thread, since a look
// at one takes about 15 µs of a CPU that the program might want.
const (
	watchPeriod  = 10 * time.Millisecond
	threadPeriod = 200 * time.Microsecond
)

// WatchProcess follows a process until ctx ends. It sees nothing where there is no /proc.
func WatchProcess(ctx context.Context, pid int) *Watch {
	w, dir := &Watch{threads: map[trace.ThreadID]*watched{}}, "/proc/"+strconv.Itoa(pid)
	for {
		threads := w.look(dir, time.Now())
		select {
		case <-ctx.Done():
			return w
		case <-time.After(watchPeriod + time.Duration(threads)*threadPeriod):
		}
	}
}

// look ignores errors, since a thread or the process may end at any time.
func (w *Watch) look(dir string, now time.Time) (threads int) {
	tasks, _ := os.ReadDir(dir + "/task")
	var alive []trace.ThreadID
	for _, task := range tasks {
		n, _ := strconv.Atoi(task.Name())
		id := trace.ThreadID(n)
		t := w.threads[id]
		if t == nil {
			t = &watched{first: time.Now()}
			w.threads[id], w.births = t, append(w.births, t)
		}
		var running, ready time.Duration
		text, _ := os.ReadFile(dir + "/task/" + task.Name() + "/schedstat")
		if _, err := fmt.Sscan(string(text), &running, &ready); err == nil && running > 0 {
			t.last, t.awake, t.running = now, running+ready, running
		}
		alive = append(alive, id)
	}
	if len(alive) > len(w.peak) {
		var reserved, resident int64
		text, _ := os.ReadFile(dir + "/statm")
		_, _ = fmt.Sscan(string(text), &reserved, &resident)
		w.peak, w.reserved, w.resident = alive, reserved*int64(os.Getpagesize()), resident*int64(os.Getpagesize())
	}
	return len(alive)
}

// timed reports whether the threads' times are known.
func (w *Watch) timed() bool { return w != nil && len(w.births) > 0 && w.births[0].awake > 0 }

// onCPU returns the part of their time awake for which the threads that ran Go had
// a CPU, or 1 if that is unknown. On a busy machine, the trace shows the rest as work.
func (s *scheduler) onCPU() float64 {
	if !s.watch.timed() {
		return 1
	}
	running, awake := time.Duration(1), time.Duration(1)
	for id, t := range s.watch.threads {
		if m := s.threads[id]; m != nil {
			running, awake = running+t.running, awake+t.awake
		}
	}
	return float64(running) / float64(awake)
}

// sleepShare returns the least part of its time in calls for which m was asleep.
func (s *scheduler) sleepShare(m *thread) float64 {
	if s.watch == nil || s.watch.threads[m.id] == nil || m.inCalls == 0 {
		return 0
	}
	t := s.watch.threads[m.id]
	awake := t.awake + min(max(m.until-t.last.Sub(s.began), 0), m.until) // It may have run since the last look.
	return min(max(float64(m.inGo+m.inCalls-awake)/float64(m.inCalls), 0), 1)
}

// creditBirths puts the threads that have appeared down to the long C call that began last.
func (s *scheduler) creditBirths() {
	due := func() bool { return len(s.births) > 0 && s.births[0].first.Sub(s.began) <= s.now }
	if !due() {
		return
	}
	latest := s.longCall
	for _, g := range s.goroutines {
		if g.state == trace.GoSyscall && g.call.inC && g.call.site != nil && g.since.now > latest.at && s.spent(g) > sleepTime {
			latest = moment{g.since.now, g.call.site}
		}
	}
	for ; due(); s.births = s.births[1:] {
		s.births[0].by = latest.site
	}
}

func (s *scheduler) cThreads() []Finding {
	if s.watch == nil || len(s.sites.all) == 0 {
		return nil
	}
	n, by := 0, map[*site]int{}
	for _, id := range s.watch.peak {
		if t := s.watch.threads[id]; s.threads[id] == nil && t.by != nil {
			n++
			by[t.by]++
		}
	}
	// The sites are guesses, so one of them must account for too many by itself.
	at := slices.MaxFunc(s.sites.all, func(a, b *site) int { return by[a] - by[b] })
	if by[at] < s.threadLimit()+pileMargin {
		return nil
	}
	f, callee := at.longCalls(CThreads)
	f.Peak, f.Inferred, f.Title = n, true, "C starts many threads"
	f.Evidence = []string{
		fmt.Sprintf("The process had %d threads at once, and %d never ran Go code.", len(s.watch.peak), n),
		fmt.Sprintf("%d appeared during or just after calls to %s.", by[at], callee),
		fmt.Sprintf("Each has a stack. In all, the process had reserved %s MiB, of which %s MiB were in memory.", commas(s.watch.reserved>>20), commas(s.watch.resident>>20)),
	}
	f.Remedy = "If the library starts threads for each client or context, share those. If it does for each thread that calls it, as OpenMP does, " +
		"call it from one treadle.Thread or a small Pool. Or limit its threads, as OMP_NUM_THREADS does."
	return []Finding{f}
}
