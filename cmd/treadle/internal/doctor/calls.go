package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// A trace shows a cgo call as a system call. A callback ends that span, and its
// return to C begins another with the very same frames, so a call with two
// callbacks looks like three calls. Two things tell an entry that resumes a
// call from one that starts it:
//
//   - The goroutine's previous stack. If that was inside a callback, the call
//     resumes; if it was anywhere else, the call is new.
//   - The stack's number. With C on the stack the tracer unwinds by another,
//     slower method, and numbers the result apart from its twin.
//
// So entries are counted by stack number, and each number is judged by its
// evidence when the generation ends. A call that is itself inside a callback
// has no twin, and then only the first kind of evidence applies.

// entries is what is known of the entries into calls with one stack.
type entries struct {
	count            int64
	started, resumed int64         // those known to be one or the other
	twin             *stack        // has the same frames, and alternates with this one
	resuming         bool          // the verdict; until then, that on its forerunner in the last generation
	gaps             time.Duration // the runs of Go code before them
	leastGap         time.Duration // the shortest run of Go code before one
}

// callFigures describe the C and system calls at a site.
type callFigures struct {
	inC              bool
	foreign          bool // the site is a callback on a thread that C started
	calls, callbacks int64
	reflected        int64         // those of both that purego converts by reflection
	checked          int64         // calls whose pointers cgo checks
	beforeChecked    time.Duration // the runs of Go code before those
	callees          map[string]int64
	exported         map[string]int64 // callbacks by name; 0 if they were seen but not counted

	spans  histogram                 // unbroken stretches in C or the kernel
	waits  histogram                 // for a P, after each span
	behind time.Duration             // the part of waits that no other caller of C gained from
	kept   map[*thread]time.Duration // with a P that runnable goroutines wanted

	inside, peak int
}

// callState is a goroutine's part in a call.
type callState struct {
	site    *site // of the call that it is in or has just left; nil if unknown
	depth   int   // the callbacks that the call is inside
	inC     bool
	outer   *stack        // of its last call to C, for enterClipped
	waiting bool          // it has left the call, and has no P
	wanted  time.Duration // the scheduler's, when it entered

	// On a thread that C started, the return from a callback has no stack. The
	// callback is known by any other event inside it.
	foreign  bool
	callback *site
	owed     pWait // the wait for a P before this callback
}

func (at *site) callFigures() *callFigures {
	if at.calls == nil {
		at.calls = &callFigures{callees: map[string]int64{}, exported: map[string]int64{}, kept: map[*thread]time.Duration{}}
	}
	return at.calls
}

// longestSpan caps a span where it stands for the price of a short call.
const longestSpan = 20 * time.Microsecond

// slowFrame is the most that the tracer takes for one frame of a stack with C on it.
const slowFrame = 200 * time.Nanosecond

// enterCall handles a running goroutine that enters C or the kernel.
func (s *scheduler) enterCall(g *goroutine, id trace.Stack) {
	gap, before := s.now-g.since, g.last
	st := s.see(g, id)
	if st == nil || st.frames == 0 {
		s.endCallback(g)
		return
	}
	if s.clipped && s.enterClipped(g, st) {
		return
	}
	s.occupy(g, st)
	if st.site == nil {
		return
	}
	st.gaps += gap
	if st.count++; st.count == 1 || gap < st.leastGap {
		st.leastGap = gap
	}
	switch {
	case before == st:
	case before == nil:
		if g.born {
			st.started++
		}
	case before.depth > st.depth:
		st.resumed++
	case before.path != st.path:
		st.started++
	case before.count == 0: // It is from an earlier generation.
		st.resuming = before.resuming
	default:
		st.twin, before.twin = before, st
	}
}

// clippedFrames is how many innermost frames Go 1.22 drops from the stack of a
// call when C is on it.
const clippedFrames = 3

// enterClipped handles an entry, and reports true, if its stack was clipped.
func (s *scheduler) enterClipped(g *goroutine, st *stack) bool {
	switch outer := g.call.outer; {
	case st.depth > 0:
		s.occupy(g, &stack{inC: true}) // Its callee is gone, and often its site.
	case outer != nil && st.path == outer.tail:
		s.occupy(g, outer)
		outer.site.calls.callbacks++
	default:
		if st.inC && st.site != nil {
			g.call.outer = st
		}
		return false
	}
	return true
}

// occupy counts g's thread as being in the call with that stack.
func (s *scheduler) occupy(g *goroutine, st *stack) {
	g.call.site, g.call.inC, g.call.foreign = st.site, st.inC, false
	g.call.depth, g.callsC = st.depth, g.callsC || st.inC
	s.inCalls++
	s.timeline.gauge(s.now, s.inCalls, s.pWaiting)
	if st.site != nil {
		c := st.site.callFigures()
		c.inC = c.inC || st.inC
		c.inside++
		c.peak = max(c.peak, c.inside)
	}
}

// appearInCall handles a goroutine whose first state is in a call: it stands
// for a thread that C started, or its call began before the trace.
func (s *scheduler) appearInCall(g *goroutine, from trace.GoState, id trace.Stack) {
	if from == trace.GoNotExist {
		g.call.foreign, g.call.inC, g.callsC = true, true, true
		return
	}
	s.inCalls++
	s.timeline.backdate(s.now)
	if id != trace.NoStack {
		s.foundInCall(g, id)
	}
}

// foundInCall places a goroutine that has been in one call since the trace began.
func (s *scheduler) foundInCall(g *goroutine, id trace.Stack) {
	st := s.sites.resolve(id, g.origin)
	if st.site == nil || g.call.foreign {
		return
	}
	g.call.site, g.call.inC = st.site, st.inC
	c := st.site.callFigures()
	c.inC = c.inC || st.inC
	c.calls++
	c.callees[st.callee]++
	c.inside++
	c.peak++
}

// leaveCall handles a goroutine that comes out of C or the kernel.
func (s *scheduler) leaveCall(g *goroutine, to trace.GoState) {
	call := &g.call
	state := inKernel
	if call.inC {
		state = inC
	}
	s.timeline.add(g.thread.lane, state, g.since, s.now)
	s.timeline.gauge(s.now, s.inCalls, s.pWaiting)
	if !call.foreign {
		s.inCalls--
	}
	g.thread.inCalls, g.thread.until = g.thread.inCalls+s.now-g.since, s.now
	if g.proc != nil {
		s.keptP(g)
	}
	if call.site != nil {
		c := call.site.calls
		c.spans.add(s.now - g.since)
		if !call.foreign {
			c.inside--
		}
		if call.inC && s.now-g.since > sleepTime && g.since > s.longCall.at {
			s.longCall = moment{g.since, call.site}
		}
	}
	if to != trace.GoRunnable {
		s.waited(g, pWait{})
	} else if call.waiting = true; call.inC {
		s.pWaiting++
		s.timeline.gauge(s.now, s.inCalls, s.pWaiting)
	}
}

// gotP ends the wait of a goroutine that came out of a call without a P. If it
// gets the P of another caller of C, the two have only changed places.
func (s *scheduler) gotP(g *goroutine, fromCaller bool) {
	if !g.call.waiting {
		return
	}
	wait := pWait{s.now - g.since, fromCaller}
	if g.call.waiting = false; g.call.inC {
		s.timeline.gauge(s.now, s.inCalls, s.pWaiting)
		s.pWaiting--
	}
	s.waited(g, wait)
}

// A pWait is one wait for a P.
type pWait struct {
	length     time.Duration
	fromCaller bool
}

func (c *callFigures) waited(w pWait) {
	if c.waits.add(w.length); !w.fromCaller {
		c.behind += w.length
	}
}

func (s *scheduler) waited(g *goroutine, w pWait) {
	if g.call.foreign {
		g.call.owed = w
	} else if g.call.site != nil {
		g.call.site.calls.waited(w)
	}
}

// endCallback handles the return to C on a thread that C started.
func (s *scheduler) endCallback(g *goroutine) {
	at := g.call.callback
	if at == nil {
		at = s.sites.site(Frame{Function: "(a callback on a thread that C started)"})
	}
	c := at.callFigures()
	c.inC, c.foreign = true, true
	c.callbacks++
	c.waited(g.call.owed)
	g.call = callState{site: at, inC: true, foreign: true, callback: g.call.callback}
	g.last, g.lastID, g.born = nil, trace.NoStack, true
}

// settle credits a generation's entries with one stack to their site.
func (s *scheduler) settle(st *stack) {
	if st.count == 0 {
		return
	}
	resumed := st.resumed
	if !st.inC {
		resumed = 0
	} else if st.resuming = st.resumes(); st.resuming {
		resumed = st.count - st.started
	}
	c, calls := st.site.calls, st.count-resumed
	c.calls += calls
	c.callbacks += resumed
	c.callees[st.callee] += st.count
	if st.reflects {
		c.reflected += st.count
	}
	slow := resumed
	if st.depth > 0 {
		slow = st.count
	}
	unwinding := min(st.gaps, time.Duration(slow)*time.Duration(st.frames)*slowFrame)
	if s.unwinding += unwinding; st.checked {
		c.checked, c.beforeChecked = c.checked+calls, c.beforeChecked+st.gaps-unwinding
	}
	if st.count > st.site.stackCount {
		st.site.stack, st.site.stackCount = framesOf(st.id), st.count
	}
	st.count, st.gaps = 0, 0
}

// resumes reports whether st is the stack of returns from callbacks.
func (st *stack) resumes() bool {
	switch twin := st.twin; {
	case st.started > 0 || st.resumed > 0:
		return st.started == 0
	case twin == nil:
		return st.resuming
	case twin.started > 0 || twin.resumed > 0:
		return twin.started > 0
	default:
		return st.leastGap > twin.leastGap // The slow unwinding shows.
	}
}

// named lists the site's callees, the most frequent first.
func (c *callFigures) named() string { return cmp.Or(commonest(c.callees), "C") }

// calledBack counts the site's callbacks, and names those that are known.
func (c *callFigures) calledBack() string {
	if len(c.exported) == 0 {
		return count(c.callbacks, "callback")
	}
	return count(c.callbacks, "callback") + " to " + commonest(c.exported)
}

func commonest(counts map[string]int64) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	if len(names) > 3 {
		return strings.Join(names[:2], ", ") + " and " + count(len(names)-2, "other")
	}
	return strings.Join(names, ", ")
}
