package thread

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
)

var scheduler = struct {
	sync.Mutex
	samples [3]metrics.Sample
}{samples: [3]metrics.Sample{
	{Name: "/sched/goroutines/runnable:goroutines"},
	{Name: "/sched/goroutines/running:goroutines"},
	{Name: "/sched/gomaxprocs:threads"},
}}

// A load is the state of Go's scheduler at one moment.
type load struct {
	runnable int64 // goroutines that wait for a P
	running  int64 // goroutines that run Go code, the reader among them
	procs    int64
}

// readLoad takes the scheduler's lock, so it is for occasional use. It fails
// while another goroutine is in it.
func readLoad() (l load, ok bool) {
	if !scheduler.TryLock() {
		return l, false
	}
	defer scheduler.Unlock()
	s := &scheduler.samples
	metrics.Read(s[:])
	return load{int64(s[0].Value.Uint64()), int64(s[1].Value.Uint64()), int64(s[2].Value.Uint64())}, true
}

// probePasses is how often a probe goes through the global run queue. With fewer,
// the end of a time slice could let it through under load. With more, a busy
// server's own handlers would hold it up for too long.
const probePasses = 3

// A probe finds out whether goroutines that compute are waiting for a P. A load
// cannot tell them from many callers, and a trial of gathering would hold up
// calls for a time slice. A probe is a goroutine that nothing waits for. It queues
// where preempted goroutines do, and sees whether it gets through in half a slice.
type probe struct {
	start   func() // starts the goroutine; a test has its own
	began   int64  // the goroutine's while running is set
	next    int64  // no probe begins before this time
	running atomic.Bool
	quick   bool // the last one's result; the goroutine's while running is set
}

// loadHasGone reports whether a probe has been quick since the last call, and
// otherwise keeps one on its way. One goroutine calls it at a time.
func (p *probe) loadHasGone(now int64) bool {
	switch {
	case p.running.Load():
	case p.quick:
		// If gathering fails all the same, it is not to be tried without a pause.
		p.quick, p.next = false, now+timeSlice/2
		return true
	case now >= p.next:
		if p.start == nil {
			run := p.run // Bound once, so that later probes do not allocate.
			p.start = func() { go run() }
		}
		p.began = now
		p.running.Store(true)
		p.start()
	}
	return false
}

func (p *probe) run() {
	for range probePasses {
		runtime.Gosched()
	}
	p.end(rt.Nanotime())
}

func (p *probe) end(now int64) {
	p.quick = now-p.began < timeSlice/2
	p.running.Store(false)
}
