package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// callFigures describe the C and system calls at a site.
type callFigures struct {
	inC              bool
	foreign          bool // the site is a callback on a thread that C started
	calls, callbacks int64
	reflected        int64            // those of both that purego converts by reflection
	callees          map[string]int64 // calls by name
	exported         map[string]int64 // callbacks by name; 0 if they were seen but not counted
	inside, peak     int

	spans  histogram     // unbroken stretches in C or the kernel
	waits  histogram     // for a P, after each span
	behind time.Duration // the part of waits that went to goroutines that do not call C
}

// callState is a goroutine's part in a call.
type callState struct {
	site    *site  // of the call that it is in or has just left; nil if unknown
	stack   *stack // of that call; nil on a thread that C started
	inC     bool
	depth   int  // the callbacks that it is known to be inside
	waiting bool // it has left the call, and has no P

	// On a thread that C started, the return from a callback has no stack. The
	// callback is known by any other event inside it.
	foreign  bool
	callback *site
	owed     pWait // the wait for a P before this callback
}

// slowFrame is the most that the tracer takes for one frame of a stack with C on it.
const slowFrame = 200 * time.Nanosecond

// enterCall handles a running goroutine that enters C or the kernel.
func (s *scheduler) enterCall(g *goroutine, id trace.Stack) {
	before := g.last
	st := s.see(g, id)
	if st.frames == nil {
		s.endCallback(g)
		return
	}
	resumes, ran := st.inC && s.resumes(g, before, st), s.spent(g)
	if s.clipped {
		st, resumes = g.unclip(st)
	}
	if resumes || st.depth > 0 {
		unwinding := min(ran, time.Duration(len(st.frames))*slowFrame)
		s.busy, ran = s.busy-unwinding, ran-unwinding
	}
	if s.occupy(g, st, resumes); st.checked && st.site != nil && !resumes {
		st.site.checks.calls++
		st.site.checks.before += ran
	}
}

// foundInCall places a goroutine that has been in one call since the trace began.
func (s *scheduler) foundInCall(g *goroutine, id trace.Stack) {
	if st := s.sites.resolve(id, g.origin); st.site != nil && !g.call.foreign {
		s.occupy(g, st, false)
	}
}

// occupy counts g's thread as being in the call with that stack.
func (s *scheduler) occupy(g *goroutine, st *stack, resumes bool) {
	g.call = callState{site: st.site, stack: st, inC: st.inC, depth: st.depth, callback: g.call.callback, owed: g.call.owed}
	if g.callsC = g.callsC || st.inC; st.site == nil {
		return
	}
	if st.entries++; st.entries > st.site.common.entries {
		st.site.common = st
	}
	c := &st.site.calls
	c.inC, c.inside, c.peak = c.inC || st.inC, c.inside+1, max(c.peak, c.inside+1)
	if st.reflects {
		c.reflected++
	}
	if resumes {
		c.callbacks++
	} else {
		c.calls++
		c.callees[st.callee]++
	}
}

// leaveCall handles a goroutine that comes out of C or the kernel.
func (s *scheduler) leaveCall(g *goroutine, to trace.GoState) {
	call, state := &g.call, inKernel
	if call.inC {
		state = inC
	}
	s.timeline.add(g.thread.lane, state, g.since.now, s.now)
	g.thread.inCalls, g.thread.until = g.thread.inCalls+s.spent(g), s.now
	if g.proc != nil {
		s.keptP(g)
	}
	if call.site != nil {
		if call.site.calls.spans.add(s.spent(g)); !call.foreign {
			call.site.calls.inside--
		}
		if s.spent(g) > sleepTime {
			s.endLongCall(g)
		}
	}
	if call.waiting = to == trace.GoRunnable; !call.waiting {
		call.waited(pWait{})
	}
}

// named lists the site's callees, the most frequent first.
func (c *callFigures) named() string { return cmp.Or(commonest(c.callees), "C") }

func commonest(counts map[string]int64) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	if len(names) > 3 {
		return strings.Join(names[:2], ", ") + " and " + count(len(names)-2, "other")
	}
	return strings.Join(names, ", ")
}
