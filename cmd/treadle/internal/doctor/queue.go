package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A caller of a Thread or Pool is woken by the thread that ran its call. It was in
// the queue until that thread answered the caller before it.
const (
	queueShare = 0.25                   // of the trace
	longQueue  = 200 * time.Microsecond // for a quarter of the calls; less is a matter of hand-offs
)

// queueFigures describe the waits at a site for one of the library's threads.
type queueFigures struct {
	waits histogram
	stack []Frame // of the first wait
}

// answer handles the waking of g by a goroutine that runs on m, with the stack st.
func (s *scheduler) answer(g *goroutine, m *thread, st *stack) {
	if st == nil || m == nil || !st.inLibrary || g.last == nil || !g.last.inLibrary || !g.last.called {
		return
	}
	q := &g.last.site.queue
	if q.stack == nil {
		q.stack = framesOf(g.last.id)
	}
	q.waits.add(m.answered - g.since)
	m.answered = s.now
}

func (s *scheduler) queues() (found []Finding) {
	for _, at := range s.sites.all {
		q := &at.queue
		if q.waits.n < fewestSlow || q.waits.percentile(75) < longQueue {
			continue
		}
		f := at.finding(Queue, &q.waits, "wait behind other calls")
		f.Lost, f.Count, f.Stack = q.waits.sum, q.waits.n, q.stack
		f.Title = "Callers queue for a Thread"
		f.Remedy = "Move the work that does not need this thread out of its calls. If any thread will do, use a treadle.Pool."
		if slices.ContainsFunc(f.Stack, func(f Frame) bool { return inTreadle(f) && strings.Contains(f.Function, "Pool") }) {
			f.Title = "Callers queue for a Pool"
			f.Remedy = "Raise the pool's Max, if its calls wait or there are CPUs to spare. Or move work out of the calls."
		}
		f.Evidence = []string{fmt.Sprintf("%s waited while the thread ran others (%s).", count(f.Count, "call"), f.summary())}
		found = append(found, f)
	}
	return significant(found, max(waitFloor, scale(s.now, queueShare)))
}
