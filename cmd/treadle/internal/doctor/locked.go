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

	// A longer wait is mostly the OS's doing.
	longestHandoff = 50 * time.Microsecond

	// No hand-off matters beside this much work. The cap keeps a few long jobs,
	// or ones that the OS stretched, from hiding many short ones.
	longestJob = time.Millisecond

	// Treadle spares the switches of a caller that is back within runGap, and of
	// those that come while a crowd of other goroutines is ready to run.
	runGap = 150 * time.Microsecond
	crowd  = 16

	fewestHandoffs = 100
	handoffShare   = 0.02 // of the trace
	handoffDensity = 0.1  // of a site's hand-offs and the work that they bring

	// handoffDoubt allows for the kernel's cost of waking a thread, which differs so much between runs.
	handoffDoubt = 2.5
)

// lockState is a goroutine's part in hand-offs.
type lockState struct {
	streak int // wake-ups that bore the signature since the last that ruled it out

	called *stack     // where another goroutine last gave it work
	caller *goroutine // that goroutine, until this one wakes it with a reply
	from   *stack     // what its present wait is charged to, if anything
	reply  bool       // it was woken by a reply
	callee *goroutine // the locked goroutine that it has woken since it last blocked
	taken  bool       // it was last woken by a receive
	client *goroutine // the one that woke it last
	spared bool       // Treadle would spare the switches of that call

	serving *handoffFigures // of the hand-off that it is working on, if any
	began   time.Duration   // when it took that up
}

func (l *lockState) locked() bool { return l.streak >= lockedAfter }

// handoffFigures describe the hand-offs from a site to locked goroutines.
type handoffFigures struct {
	waits   histogram     // for how long a P stood empty until the locked goroutine ran
	replies histogram     // the same until the caller ran again
	spared  int64         // see lockState
	caller  *stack        // of the last one
	target  *stack        // where the locked goroutine waits
	work    time.Duration // from each start of the locked goroutine to its next wait, each capped
}

// wake handles the waking of g by another goroutine, which has the stack st.
func (s *scheduler) wake(g, by *goroutine, st *stack) {
	if st.site == nil {
		return
	}
	if !g.lock.locked() && by.lock.caller == g {
		g.lock.from, g.lock.reply, by.lock.caller = by.lock.called, true, nil
		return
	}
	// A caller that is late to take its reply wakes the callee once more.
	// That belongs to the call.
	if !st.receives || g.lock.called == nil {
		g.lock.called = st
	}
	g.lock.from, g.lock.reply, g.lock.taken = g.lock.called, false, st.receives
	if g.lock.locked() {
		g.lock.spared = s.runnable >= crowd || g.lock.client == by && s.spent(g) < runGap
		g.lock.caller, g.lock.client, by.lock.callee = by, by, g
	}
}

// block handles a goroutine that stops running to wait.
func (s *scheduler) block(g *goroutine, st *stack, reason string) {
	if h := g.lock.serving; h != nil {
		h.work += min(s.now-g.lock.began, longestJob)
		g.lock.serving = nil
	}
	callee := g.lock.callee
	g.lock.callee = nil
	switch {
	case st.site == nil || g.lock.locked():
	case callee == nil:
		s.pass(g, st, reason)
	case callee.lock.taken && reason == "chan send":
		// The pair can settle into a step where every wake-up is for a reply,
		// and the caller blocks on its next call instead.
		callee.lock.called = st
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
	case p.stopped > g.since.now && p.stoppedBy != m.id:
		l.streak = min(l.streak+1, lockedAfter)
	case !l.locked():
		l.streak = 0
	}
	if from == nil || !reply && !l.locked() {
		return
	}
	h, wait := &from.site.handoffs, s.now-max(g.since.now, p.vacated)
	if reply {
		h.replies.add(wait)
		return
	}
	h.waits.add(wait)
	l.serving, l.began = h, s.now
	if h.caller, h.target = from, g.last; l.spared {
		h.spared++
	}
}

func (s *scheduler) lockedHandoffs() []Finding {
	var (
		found   []Finding
		n       int64
		typical time.Duration
	)
	for _, at := range s.sites.all {
		h := &at.handoffs
		if h.waits.n == 0 {
			continue
		}
		switching := h.waits.capped(longestHandoff) + h.replies.capped(longestHandoff)
		if switching < scale(switching+h.work, handoffDensity) {
			continue // Each hand-off brings enough work already.
		}
		n += h.waits.n
		typical += switching
		f := at.finding(LockedHandoff, &h.waits, "wait until the locked goroutine runs")
		f.estimateWithin(handoffDoubt, h.waits.sum+h.replies.sum)
		f.Count, f.Stack = h.waits.n, h.caller.frames
		explainHandoffs(&f, h)
		found = append(found, f)
	}
	// A few waits that the OS stretched are no reason to change the program.
	if n < fewestHandoffs || typical < scale(s.now, handoffShare/10) {
		return nil
	}
	return significant(found, scale(s.now, handoffShare))
}

func explainHandoffs(f *Finding, h *handoffFigures) {
	f.Title = "Hand-offs to a goroutine locked to its thread"
	f.Evidence = []string{fmt.Sprintf("%s cost %s each in thread switches, replies included (one way: %s).",
		count(f.Count, "hand-off"), duration(f.Lost/time.Duration(f.Count)), f.summary())}
	if at := h.target.site; at != nil && at.File != "" && at.Frame != f.Site {
		f.Evidence = append(f.Evidence, fmt.Sprintf("The goroutine waits in %s.", at.Frame))
	}
	if f.Inferred = h.target.depth == 0; f.Inferred {
		f.Evidence = append(f.Evidence, "The lock is inferred: the goroutine always ran on one thread, and was passed a P each time.")
	} else {
		f.Evidence = append(f.Evidence, "It is inside a callback from C, which locks it to the thread.")
	}
	if library := f.library(); library != "" {
		f.Evidence = append(f.Evidence, "The hand-offs are made by "+library+".")
	}
	f.Remedy = "Send more work in each hand-off, or stop waiting for each reply."
	switch {
	case slices.ContainsFunc(f.Stack, inTreadle):
		f.Remedy = "Treadle switches threads only for calls that are far apart, under NoSpin, or with no core to spare: was the machine busy? " + f.Remedy
	case h.spared > f.Count/2:
		f.help = faster
		f.Remedy = `Build with "treadle build", which spares the switches in a run of calls or a crowd of callers. Or use treadle.Thread or mainthread. ` + f.Remedy
	default:
		f.Remedy += ` These come neither in runs nor from a crowd, so "treadle build" does not spare them.`
	}
}
