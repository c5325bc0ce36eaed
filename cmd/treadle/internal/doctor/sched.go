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
	clipped  bool          // see unclip
	sites    siteTable
	timeline timeline

	goroutines map[trace.GoID]*goroutine
	threads    map[trace.ThreadID]*thread
	procs      map[trace.ProcID]*proc
	callbacks  map[string]int64 // by name, where the trace logs them

	start           trace.Time
	began           time.Time // the same by the wall clock, if the trace tells
	events, created int64
	gomaxprocs      int
	maxProcs        int

	// Counts of goroutines.
	running, runnable int
	held              int // those that hold a P, in Go or in a call
	locking           int // those that wait for a mutex

	clocks
	busy      time.Duration // for how long Ps were held, less the tracer's slow work
	preempted moment        // the last time that a goroutine that computes lost its P
	longCall  moment        // the start of the last long C call that has returned
}

// clocks run at rates that follow the scheduler's state. The difference between two
// readings says what the rest of the program did while one goroutine ran or waited.
type clocks struct {
	now    time.Duration
	ran    time.Duration // for how long goroutines ran Go code, summed
	wanted time.Duration // for how long runnable goroutines could have used each P that was held
	unused time.Duration // for how long each goroutine that waits for a mutex could have had an idle P
}

// A moment is when something happened, and where if that is known.
type moment struct {
	at   time.Duration
	site *site
}

type goroutine struct {
	id      trace.GoID
	state   trace.GoState
	since   clocks        // when it entered that state
	started time.Duration // when it last got a P
	thread  *thread       // where it last ran
	proc    *proc         // nil unless it holds one
	origin  *site         // see stackKey
	last    *stack        // the latest that was seen
	outer   *stack        // of its last call to C, for unclip
	callsC  bool

	unsampled time.Duration // for how long it has held Ps since it was last preempted

	call  callState
	lock  lockState
	wake  wakeState
	cycle cycle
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
	if e.Kind() == trace.EventSync {
		if clock := e.Sync().ClockSnapshot; clock != nil && s.watch != nil && s.began.IsZero() {
			s.began, s.births = clock.Wall.Add(e.Time().Sub(clock.Trace)), s.watch.births
		}
		s.sites.endGeneration()
		return
	}
	if s.events++; s.events == 1 {
		s.start = e.Time()
	}
	s.advance(e.Time().Sub(s.start))
	switch e.Kind() {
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

// advance moves the clocks on to now.
func (s *scheduler) advance(now time.Duration) {
	passed := max(now-s.now, 0)
	part := func(n, of int) time.Duration { return passed * time.Duration(min(n, of)) / time.Duration(of) }
	s.now += passed
	s.ran += passed * time.Duration(s.running)
	s.busy += passed * time.Duration(s.held)
	idle := max(s.gomaxprocs-s.held, 0)
	if s.runnable > idle && s.held > 0 {
		s.wanted += part(s.runnable-idle, s.held)
	}
	if s.locking > 0 {
		s.unused += part(idle, s.locking)
	}
	s.creditBirths()
}

func (s *scheduler) goroutineMoves(e *trace.Event, t *trace.StateTransition) {
	from, to := t.Goroutine()
	g := s.goroutine(t.Resource.Goroutine())
	if from == to {
		// Each generation restates every state, with a stack if the goroutine never moved.
		if to == trace.GoSyscall && g.call.site == nil {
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
		if s.running++; g.proc == nil {
			s.held, g.started, p.computed = s.held+1, s.now, 0
		}
		g.thread, g.proc, m.last, p.holder = m, p, g.id, g
	case trace.GoSyscall:
		if from == trace.GoRunning {
			s.enterCall(g, t.Stack)
		} else if g.thread = s.thread(e.Thread()); from == trace.GoNotExist {
			g.call.foreign, g.call.inC, g.callsC = true, true, true // It stands for a thread that C started.
		} else {
			s.foundInCall(g, t.Stack)
		}
	case trace.GoNotExist:
		delete(s.goroutines, g.id)
	}
	if g.state = to; from != trace.GoUndetermined {
		g.since = s.clocks
	}
}

// spent returns for how long g has been in its state.
func (s *scheduler) spent(g *goroutine) time.Duration { return s.now - g.since.now }

// leave accounts for the state that g has been in until now.
func (s *scheduler) leave(g *goroutine, to trace.GoState, t *trace.StateTransition) {
	s.countCycle(g)
	switch g.state {
	case trace.GoRunnable:
		s.runnable--
	case trace.GoWaiting:
		if g.wake.locking {
			s.locking--
		}
	case trace.GoRunning:
		s.running--
		g.wake.worked += s.spent(g)
		g.thread.inGo, g.thread.until = g.thread.inGo+s.spent(g), s.now
		s.timeline.add(g.thread.lane, inGo, g.since.now, s.now)
		switch to {
		case trace.GoWaiting:
			st := s.see(g, t.Stack)
			s.block(g, st, t.Reason)
			s.await(g, st, t.Reason)
		case trace.GoRunnable:
			s.yield(g, s.see(g, t.Stack), t.Reason)
		}
	case trace.GoSyscall:
		s.leaveCall(g, to)
	}
	if to != trace.GoRunning && to != trace.GoSyscall {
		s.release(g)
	}
}

// woken handles the event that ends the wait of g.
func (s *scheduler) woken(g *goroutine, e *trace.Event) {
	switch waker := e.Goroutine(); {
	case waker == trace.NoGoroutine:
		s.noticed(g, s.procs[e.Proc()])
	case waker != g.id:
		by := s.goroutine(waker)
		before := by.last
		st := s.see(by, e.Stack())
		g.wake.on, g.wake.busy = by.proc, s.held >= s.gomaxprocs
		s.wake(g, by, st)
		s.answer(g, by.thread, st)
		s.unlock(g, before)
	}
}

// yield handles a goroutine that gives up its P, and stays runnable.
func (s *scheduler) yield(g *goroutine, st *stack, reason string) {
	if reason != "preempted" || st.site == nil || g.proc == nil {
		return
	}
	if s.spent(g) >= computing {
		s.preempted, g.proc.computed = moment{s.now, st.site}, s.now-g.started
	}
	if st.checking {
		c := &st.site.checks
		c.samples, c.ran, c.before = c.samples+1, c.ran+g.unsampled+s.now-g.started, c.before+s.spent(g)
	}
	g.unsampled, g.started = 0, s.now
}

// release parts g from its P.
func (s *scheduler) release(g *goroutine) {
	if p := g.proc; p != nil {
		s.held, g.unsampled = s.held-1, g.unsampled+s.now-g.started
		p.holder, p.vacated, p.forC, g.proc = nil, s.now, g.callsC, nil
	}
}

func (s *scheduler) create(g *goroutine, e *trace.Event) {
	if s.created++; e.Goroutine() == trace.NoGoroutine {
		return
	}
	parent := s.goroutine(e.Goroutine())
	if g.origin = parent.origin; s.see(parent, e.Stack()).own {
		g.origin = parent.last.site
	}
}

func (s *scheduler) procMoves(e *trace.Event, t *trace.StateTransition) {
	if from, to := t.Proc(); from == trace.ProcRunning && to == trace.ProcIdle {
		p := s.proc(t.Resource.Proc())
		p.stopped, p.stoppedBy, p.computed = s.now, e.Thread(), 0
		if g := p.holder; g != nil && g.state == trace.GoSyscall {
			s.keptP(g)
			s.release(g)
		}
	}
}

// see resolves a stack of g, and notes it as the latest unless it is empty.
func (s *scheduler) see(g *goroutine, id trace.Stack) *stack {
	if id == g.last.id && id != trace.NoStack {
		return g.last
	}
	st := s.sites.resolve(id, g.origin)
	if st.frames != nil {
		g.last = st
		g.call.notice(st)
	}
	return st
}

// finish accounts for the states that goroutines were in when the trace ended.
func (s *scheduler) finish() {
	for _, g := range s.goroutines {
		s.leave(g, trace.GoNotExist, nil)
		s.gotP(g, true)
	}
}

func (s *scheduler) goroutine(id trace.GoID) *goroutine {
	return lookUp(s.goroutines, id, func() *goroutine { return &goroutine{id: id, last: s.sites.none} })
}

func (s *scheduler) thread(id trace.ThreadID) *thread {
	return lookUp(s.threads, id, func() *thread { return &thread{id: id, lane: s.timeline.newLane(id)} })
}

func (s *scheduler) proc(id trace.ProcID) *proc {
	return lookUp(s.procs, id, func() *proc { return new(proc) })
}

// lookUp returns m[key], which it creates on first use.
func lookUp[K comparable, V any](m map[K]V, key K, create func() V) V {
	v, ok := m[key]
	if !ok {
		v = create()
		m[key] = v
	}
	return v
}
