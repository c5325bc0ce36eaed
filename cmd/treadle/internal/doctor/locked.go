package doctor

import (
	"fmt"
	"slices"
	"time"
)

// No event marks LockOSThread, but a locked goroutine has a signature. It always
// runs on one thread, which runs nothing else. And the thread that finds it
// runnable cannot run it, so that thread stops its P and passes the P over. An
// unlocked goroutine may keep waking on one idle thread, but that thread takes
// a P that was idle already.
const (
	lockedAfter = 16 // passed Ps in a row

	// A longer wait is mostly a turn behind other goroutines, or the OS's doing.
	longestHandoff = 50 * time.Microsecond

	// No hand-off matters beside this much work. The cap keeps a few long jobs,
	// or ones that the OS stretched, from hiding many short ones.
	longestJob = time.Millisecond

	fewestHandoffs = 100
	handoffShare   = 0.02 // of the trace
	handoffDensity = 0.1  // of a site's hand-offs and the work that they bring
)

// lockState is a goroutine's part in hand-offs.
type lockState struct {
	streak int // wake-ups that bore the signature since the last that ruled it out

	called *site      // where another goroutine last gave it work
	caller *goroutine // that goroutine, until this one wakes it with a reply
	from   *site      // what its present wait is charged to, if anything
	reply  bool       // it was woken by a reply
	callee *goroutine // the locked goroutine that it has woken since it last blocked
	taken  bool       // it was last woken by a receive

	serving *handoffFigures // of the hand-off that it is working on, if any
	began   time.Duration   // when it took that up
}

func (l *lockState) locked() bool { return l.streak >= lockedAfter }

// handoffFigures describe the hand-offs from a site to locked goroutines.
type handoffFigures struct {
	waits   histogram     // until the locked goroutine ran
	replies histogram     // until the caller ran again
	target  *site         // where the locked goroutine waits
	certain bool          // it waits inside a callback, which is always locked
	stack   []Frame       // of the first caller
	work    time.Duration // from each start of the locked goroutine to its next wait, each capped
}

// call notes that the goroutine is given work by one with the stack st.
func (l *lockState) call(st *stack) {
	l.called = st.site
	if l.locked() {
		if h := st.site.handoffFigures(); h.stack == nil {
			h.stack = framesOf(st.id)
		}
	}
}

func (at *site) handoffFigures() *handoffFigures {
	if at.handoffs == nil {
		at.handoffs = new(handoffFigures)
	}
	return at.handoffs
}

// wake handles the waking of g by another goroutine, which has the stack st.
func (s *scheduler) wake(g, by *goroutine, st *stack) {
	if st == nil || st.site == nil {
		return
	}
	if !g.lock.locked() && by.lock.caller == g {
		g.lock.from, g.lock.reply, by.lock.caller = by.lock.called, true, nil
		return
	}
	// A caller that is late to take its reply wakes the callee once more.
	// That belongs to the call.
	if !st.receives || g.lock.called == nil {
		g.lock.call(st)
	}
	g.lock.from, g.lock.reply, g.lock.taken = g.lock.called, false, st.receives
	if g.lock.locked() {
		g.lock.caller, by.lock.callee = by, g
	}
}

// block handles a goroutine that stops running to wait.
func (s *scheduler) block(g *goroutine, st *stack, reason string, beside time.Duration) {
	if h := g.lock.serving; h != nil {
		h.work += min(s.now-g.lock.began, longestJob)
		g.lock.serving = nil
	}
	callee := g.lock.callee
	g.lock.callee = nil
	switch {
	case st == nil || st.site == nil || g.lock.locked():
	case callee == nil:
		s.pass(g, st, reason, beside)
	case callee.lock.taken && reason == "chan send":
		// The pair can settle into a step where every wake-up is for a reply,
		// and the caller blocks on its next call instead.
		callee.lock.call(st)
	}
}

// handOver handles a runnable goroutine that starts on m and p.
func (s *scheduler) handOver(g *goroutine, m *thread, p *proc) {
	l := &g.lock
	from, reply := l.from, l.reply
	l.from, l.reply = nil, false
	switch {
	case m != g.thread || m.last != g.id:
		l.streak, l.caller = 0, nil
	case p.stopped > g.since && p.stoppedBy != m.id:
		l.streak = min(l.streak+1, lockedAfter)
	case !l.locked():
		l.streak = 0
	}
	if from == nil || !reply && !l.locked() {
		return
	}
	wait := s.now - g.since
	if wait > longestHandoff {
		wait = s.now - max(g.since, p.vacated)
	}
	h := from.handoffFigures()
	if reply {
		h.replies.add(wait)
		return
	}
	h.waits.add(wait)
	l.serving, l.began = h, s.now
	if g.last != nil {
		h.target, h.certain = g.last.site, g.last.depth > 0
	}
}

func (s *scheduler) lockedHandoffs() []Finding {
	var (
		found   []Finding
		n       int64
		typical time.Duration
	)
	for _, at := range s.sites.all {
		h := at.handoffs
		if h == nil || h.waits.n == 0 {
			continue
		}
		switching := h.waits.capped(longestHandoff) + h.replies.capped(longestHandoff)
		if switching < scale(switching+h.work, handoffDensity) {
			continue // Each hand-off brings enough work already.
		}
		n += h.waits.n
		typical += switching
		f := at.finding(LockedHandoff, &h.waits, "wait until the locked goroutine runs")
		f.Lost, f.Count, f.Inferred = h.waits.sum+h.replies.sum, h.waits.n, !h.certain
		if h.stack != nil {
			f.Stack = h.stack
		}
		f.Title = "Hand-offs to a goroutine locked to its thread"
		f.Evidence = []string{fmt.Sprintf("%s cost %s each in thread switches, replies included (one way: %s).",
			count(f.Count, "hand-off"), duration(f.Lost/time.Duration(f.Count)), f.summary())}
		if h.target != nil && h.target.File != "" && h.target != at {
			f.Evidence = append(f.Evidence, fmt.Sprintf("The goroutine waits in %s.", h.target.Frame))
		}
		if f.Inferred {
			f.Evidence = append(f.Evidence, "The lock is inferred: the goroutine always ran on one thread, and was passed a P each time.")
		} else {
			f.Evidence = append(f.Evidence, "It is inside a callback from C, which locks it to the thread.")
		}
		f.Remedy = "It also helps to send more work in each hand-off, or to stop waiting for each reply."
		if slices.ContainsFunc(f.Stack, inTreadle) {
			f.Remedy = "Treadle switches threads only for calls that are far apart, under NoSpin, or with no core to spare: was the machine busy? " + f.Remedy
		} else {
			f.help = faster
			f.Remedy = `Build with "treadle build", which switches no threads during a run of calls. Or use treadle.Thread or mainthread. ` + f.Remedy
			if library := f.library(); library != "" {
				f.Evidence = append(f.Evidence, "The hand-offs are made by "+library+".")
			}
		}
		found = append(found, f)
	}
	// A few waits that the OS stretched are no reason to change the program.
	if n < fewestHandoffs || typical < scale(s.now, handoffShare/10) {
		return nil
	}
	return significant(found, scale(s.now, handoffShare))
}
