package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	queueShare = 0.25                   // of the trace
	longQueue  = 200 * time.Microsecond // for a quarter of the calls; less is a matter of hand-offs

	// idleDoubt allows for calls that would run slower side by side, or faster with no mutex to pass on.
	idleDoubt = 2
)

// queueFigures describe the waits at a site for one of the library's threads,
// or for a mutex that is held during C calls.
type queueFigures struct {
	waits  histogram
	stack  *stack        // of the last wait
	callee string        // of the mutex's holder
	unused time.Duration // the Ps that stood idle while callers waited for it
}

// answer handles the waking of g by a goroutine that runs on m, with the stack st. A caller
// of a Thread or Pool was in the queue until its thread answered the caller before it.
func (s *scheduler) answer(g *goroutine, m *thread, st *stack) {
	if m != nil && st.inLibrary && g.last.called {
		q := &g.last.site.queue
		q.waits.add(m.answered - g.since.now)
		q.stack, m.answered = g.last, s.now
	}
}

// unlock handles the waking of g by a goroutine whose event before that had the stack before.
func (s *scheduler) unlock(g *goroutine, before *stack) {
	if g.wake.locking && before.inC {
		q := &g.last.site.queue
		q.waits.add(s.spent(g))
		q.stack, q.callee, q.unused = g.last, before.callee, q.unused+s.unused-g.since.unused
	}
}

func (s *scheduler) queues() (found []Finding) {
	for _, at := range s.sites.all {
		q := &at.queue
		if q.waits.n < fewestSlow || q.callee == "" && q.waits.percentile(75) < longQueue {
			continue
		}
		f := at.finding(Queue, &q.waits, "wait behind other calls")
		f.Lost, f.Count, f.Stack = q.waits.sum, q.waits.n, q.stack.frames
		f.Evidence = []string{fmt.Sprintf("%s waited while the thread ran others (%s).", count(f.Count, "call"), f.summary())}
		switch {
		case q.callee != "":
			f.estimateWithin(idleDoubt, q.unused)
			f.Title = "Callers queue for a mutex that is held during C calls"
			f.Evidence = []string{fmt.Sprintf("Ps stood idle for %s, during %s (%s).", duration(q.unused), count(f.Count, "wait"), f.summary())}
			if library := f.library(); library != "" {
				f.Evidence = append(f.Evidence, "The mutex is taken by "+library+".")
			}
			f.Remedy = "Give each goroutine its own context or connection of the C library, or keep a pool of them."
		case slices.ContainsFunc(f.Stack, func(f Frame) bool { return inTreadle(f) && strings.Contains(f.Function, "Pool") }):
			f.Title = "Callers queue for a Pool"
			f.Remedy = "Raise the pool's Max, if its calls wait or there are CPUs to spare. Or move work out of the calls."
		default:
			f.Title = "Callers queue for a Thread"
			f.Remedy = "Move the work that does not need this thread out of its calls. If any thread will do, use a treadle.Pool."
		}
		found = append(found, f)
	}
	return significant(found, max(waitFloor, scale(s.now, queueShare)))
}
