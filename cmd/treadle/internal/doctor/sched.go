package doctor

import (
	"cmp"
	"time"

	"golang.org/x/exp/trace"
)

// A scheduler replays what the runtime's scheduler did. Times are measured
// from the start of the trace.
type scheduler struct {
	crossing time.Duration // see Options
	watch    *Watch        // nil if there is none
	births   []*watched    // those of its threads that are yet to appear
	clipped  bool          // see clippedFrames
	sites    siteTable
	timeline timeline

	goroutines map[trace.GoID]*goroutine
	threads    map[trace.ThreadID]*thread
	procs      map[trace.ProcID]*proc

	// Caches in front of the maps, indexed by the low bits of an ID.
	recentG [64]*goroutine
	recentM [64]*thread
	recentP [64]*proc

	start           trace.Time
	began           time.Time // the same by the wall clock, if the trace tells
	now             time.Duration
	events, created int64
	gomaxprocs      int
	maxProcs        int

	runnable  int
	inCalls   int           // goroutines in C or a system call
	pWaiting  int           // goroutines that left C and have no P yet
	busy      time.Duration // running Go code, or in a call while holding a P
	unwinding time.Duration // the part of busy that the tracer may have taken for stacks with C on them
	held      int           // Ps whose goroutine runs Go code or is in a call
	wanted    time.Duration // for how long runnable goroutines could have used each P
	overlap   overlap

	preempted moment // the last time that a goroutine that computes lost its P
	longCall  moment // the start of the last long C call that has returned

	callbacks map[string]int64 // by name, where the trace logs them
}

// A moment is when something happened, and where if that is known.
type moment struct {
	at   time.Duration
	site *site
}

type goroutine struct {
	id      trace.GoID
	state   trace.GoState
	since   time.Duration // when it entered that state
	started time.Duration // when it last got a P
	thread  *thread       // where it last ran
	proc    *proc         // nil unless it holds one
	wokenOn *proc         // its last waker's
	origin  *site         // see stackKey
	born    bool          // it started within the trace
	callsC  bool

	last, prior     *stack // the two latest seen
	lastID, priorID trace.Stack

	call    callState
	lock    lockState
	wake    wakeState
	overlap float64 // the scheduler's, when this last began to run
}

type thread struct {
	id   trace.ThreadID
	last trace.GoID // the goroutine it last ran
	lane *lane      // nil if the timeline has no room

	inGo, inCalls time.Duration
	until         time.Duration // the end of the last of those
	answered      time.Duration // when it last woke a caller of a Thread or Pool
}

type proc struct {
	id        trace.ProcID
	holder    *goroutine
	vacated   time.Duration // when a goroutine last left it
	stopped   time.Duration // when a thread last gave it up
	stoppedBy trace.ThreadID
	forC      bool          // its last goroutine is one that calls C
	computed  time.Duration // for how long that one ran, if it computes and was preempted
}

func newScheduler(opts Options) *scheduler {
	return &scheduler{
		crossing:   cmp.Or(opts.Crossing, DefaultCrossing),
		watch:      opts.Watch,
		sites:      newSiteTable(),
		callbacks:  map[string]int64{},
		goroutines: map[trace.GoID]*goroutine{},
		threads:    map[trace.ThreadID]*thread{},
		procs:      map[trace.ProcID]*proc{},
	}
}

func (s *scheduler) event(e *trace.Event) {
	kind := e.Kind()
	if kind == trace.EventSync {
		if clock := e.Sync().ClockSnapshot; clock != nil && s.watch != nil && s.began.IsZero() {
			s.began, s.births = clock.Wall.Add(e.Time().Sub(clock.Trace)), s.watch.births
		}
		s.endGeneration()
		return
	}
	if s.events++; s.events == 1 {
		s.start = e.Time()
	}
	s.advance(e.Time().Sub(s.start))
	switch kind {
	case trace.EventStateTransition:
		if t := e.StateTransition(); t.Resource.Kind == trace.ResourceGoroutine {
			s.goroutineMoves(e, &t)
		} else if t.Resource.Kind == trace.ResourceProc {
			s.procMoves(e, &t)
		}
	case trace.EventLog:
		if l := e.Log(); l.Category == callbackCategory {
			s.logCallback(s.goroutine(e.Goroutine()), l.Message)
		}
	case trace.EventMetric:
		if m := e.Metric(); m.Name == "/sched/gomaxprocs:threads" {
			s.gomaxprocs = int(min(m.Value.Uint64(), 1<<20))
			s.maxProcs = max(s.maxProcs, s.gomaxprocs)
		}
	}
}

// advance moves the clock on to now.
func (s *scheduler) advance(now time.Duration) {
	if now <= s.now {
		return
	}
	if unserved := s.runnable - max(s.gomaxprocs-s.held, 0); unserved > 0 && s.held > 0 {
		s.wanted += (now - s.now) * time.Duration(min(unserved, s.held)) / time.Duration(s.held)
	}
	s.now = now
	s.creditBirths()
}

func (s *scheduler) goroutineMoves(e *trace.Event, t *trace.StateTransition) {
	from, to := t.Goroutine()
	g := s.goroutine(t.Resource.Goroutine())
	if from == to {
		// Each generation restates every state, with a stack if the goroutine never moved.
		if to == trace.GoSyscall && g.call.site == nil && t.Stack != trace.NoStack {
			s.foundInCall(g, t.Stack)
		}
		return
	}
	s.leave(g, to, t)
	switch from {
	case trace.GoNotExist:
		s.create(g, e)
	case trace.GoUndetermined:
		s.created++
	case trace.GoWaiting:
		s.woken(g, e)
	}
	switch to {
	case trace.GoRunnable:
		s.runnable++
	case trace.GoRunning:
		m, p := s.thread(e.Thread()), s.proc(e.Proc())
		if from == trace.GoRunnable {
			s.gotP(g, p.forC)
			s.resume(g)
			s.handOver(g, m, p)
		}
		if g.proc == nil {
			s.held, g.started, p.computed = s.held+1, s.now, 0
		}
		g.thread, g.proc, m.last, p.holder = m, p, g.id, g
		g.overlap = s.overlap.change(s.now, +1)
	case trace.GoSyscall:
		if from == trace.GoRunning {
			s.enterCall(g, t.Stack)
		} else {
			g.thread = s.thread(e.Thread())
			s.appearInCall(g, from, t.Stack)
		}
		g.call.wanted = s.wanted
	case trace.GoNotExist:
		delete(s.goroutines, g.id)
		s.recentG[g.id&63] = nil
	}
	if g.state = to; from != trace.GoUndetermined {
		g.since = s.now
	}
}

// woken handles the event that ends the wait of g.
func (s *scheduler) woken(g *goroutine, e *trace.Event) {
	switch waker := e.Goroutine(); {
	case waker == trace.NoGoroutine && e.Proc() == trace.NoProc:
		s.noticed(g, nil)
	case waker == trace.NoGoroutine:
		s.noticed(g, s.proc(e.Proc()))
	case waker != g.id:
		by := s.goroutine(waker)
		st := s.see(by, e.Stack())
		g.wokenOn, g.wake.busy = by.proc, s.held >= s.gomaxprocs
		s.wake(g, by, st)
		s.answer(g, by.thread, st)
	}
}

// preempt handles a goroutine that is made to give up its P.
func (s *scheduler) preempt(g *goroutine, st *stack) {
	if st == nil || st.site == nil || g.proc == nil {
		return
	}
	if s.now-g.since >= computing {
		s.preempted, g.proc.computed = moment{s.now, st.site}, s.now-g.started
	}
	if st.checking {
		st.site.checks.samples++
		st.site.checks.ran += s.now - g.started
	}
}

// leave accounts for the state that g has been in until now.
func (s *scheduler) leave(g *goroutine, to trace.GoState, t *trace.StateTransition) {
	switch g.state {
	case trace.GoRunnable:
		s.runnable--
		return
	case trace.GoRunning:
		s.busy += s.now - g.since
		g.wake.worked += s.now - g.since
		g.thread.inGo, g.thread.until = g.thread.inGo+s.now-g.since, s.now
		s.timeline.add(g.thread.lane, inGo, g.since, s.now)
		beside := s.overlap.change(s.now, -1) - g.overlap
		switch to {
		case trace.GoWaiting:
			st := s.see(g, t.Stack)
			s.block(g, st, t.Reason, time.Duration(beside))
			g.wake.blocked(st, t.Reason)
		case trace.GoRunnable:
			if st := s.see(g, t.Stack); t.Reason == "preempted" {
				s.preempt(g, st)
			}
		}
	case trace.GoSyscall:
		s.leaveCall(g, to)
	}
	if to != trace.GoRunning && to != trace.GoSyscall {
		s.release(g)
	}
}

// release parts g from its P.
func (s *scheduler) release(g *goroutine) {
	if p := g.proc; p != nil {
		s.held--
		p.holder, p.vacated, p.forC, g.proc = nil, s.now, g.callsC, nil
	}
}

func (s *scheduler) create(g *goroutine, e *trace.Event) {
	s.created++
	g.born = true
	if e.Goroutine() == trace.NoGoroutine || e.Stack() == trace.NoStack {
		return
	}
	parent := s.goroutine(e.Goroutine())
	if st := s.see(parent, e.Stack()); st.own {
		g.origin = st.site
	} else {
		g.origin = parent.origin
	}
}

func (s *scheduler) procMoves(e *trace.Event, t *trace.StateTransition) {
	from, to := t.Proc()
	p := s.proc(t.Resource.Proc())
	if from == trace.ProcRunning && to == trace.ProcIdle {
		p.stopped, p.stoppedBy, p.computed = s.now, e.Thread(), 0
		if g := p.holder; g != nil && g.state == trace.GoSyscall {
			s.keptP(g)
			s.release(g)
		}
	}
}

// see resolves a stack of g, and notes it as the latest. It returns nil for none.
func (s *scheduler) see(g *goroutine, id trace.Stack) *stack {
	if id == trace.NoStack {
		return nil
	}
	if id != g.lastID {
		// A goroutine in a loop often alternates between two.
		g.last, g.lastID, g.prior, g.priorID = g.prior, g.priorID, g.last, g.lastID
		if id != g.lastID {
			g.last, g.lastID = s.sites.resolve(id, g.origin), id
		}
		g.call.notice(g.last)
	}
	return g.last
}

func (s *scheduler) endGeneration() {
	for _, st := range s.sites.stacks {
		s.settle(st)
		st.id, st.twin = trace.NoStack, nil
	}
	clear(s.sites.stacks)
	for _, g := range s.goroutines {
		g.lastID, g.priorID = trace.NoStack, trace.NoStack // An ID keeps the generation's tables alive.
	}
}

// finish accounts for the states that goroutines were in when the trace ended.
func (s *scheduler) finish() {
	s.timeline.gauge(s.now, s.inCalls, s.pWaiting)
	for _, g := range s.goroutines {
		s.leave(g, trace.GoNotExist, nil)
		s.gotP(g, true)
	}
	s.endGeneration()
}

func (s *scheduler) goroutine(id trace.GoID) *goroutine {
	slot := &s.recentG[id&63]
	if g := *slot; g != nil && g.id == id {
		return g
	}
	g := s.goroutines[id]
	if g == nil {
		g = &goroutine{id: id}
		s.goroutines[id] = g
	}
	*slot = g
	return g
}

func (s *scheduler) thread(id trace.ThreadID) *thread {
	slot := &s.recentM[id&63]
	if m := *slot; m != nil && m.id == id {
		return m
	}
	m := s.threads[id]
	if m == nil {
		m = &thread{id: id, lane: s.timeline.newLane(id)}
		s.threads[id] = m
	}
	*slot = m
	return m
}

func (s *scheduler) proc(id trace.ProcID) *proc {
	slot := &s.recentP[id&63]
	if p := *slot; p != nil && p.id == id {
		return p
	}
	p := s.procs[id]
	if p == nil {
		p = &proc{id: id}
		s.procs[id] = p
	}
	*slot = p
	return p
}
