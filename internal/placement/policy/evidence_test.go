package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
)

// second returns a sample of one second, from an OS that counts sleeps.
func second(events uint64, cpus, lockWait float64, switches, ioCalls, sleeps uint64) Sample {
	return Sample{End: time.Second, Events: events, Usage: Usage{
		CPU: time.Duration(cpus * 1e9), LockWait: time.Duration(lockWait * 1e9),
		Switches: switches, IOCalls: ioCalls, Sleeps: sleeps, HasSleeps: true,
	}}
}

// These were recorded on two CPUs, the servers under wrk.
var (
	mutexAlone      = second(40e6, 1.98, 0.09, 14e3, 5, 360)
	mutexBesideTwin = second(70e6, 1.00, 2.58, 3263, 3, 346)
	mutexOfTwo      = second(21e6, 1.25, 0.01, 5716, 5, 8679)
	mutexHeldLong   = second(193e3, 1.24, 56, 73867, 5, 19472)
	lockedRing      = second(19778, 0.74, 0, 19750, 7, 58166)
	goroutineRing   = second(4187e3, 1.09, 0, 4187e3, 5, 9002)
	parallelWorkers = second(298e3, 1.91, 0, 3252, 5, 247)
	server64        = second(54562, 1.18, 0.02, 308e3, 148e3, 6322)
	server1         = second(12251, 0.89, 0, 68797, 41758, 37494)
	serverLight     = second(3067, 0.19, 0, 19068, 9618, 4195)
	serverLoaded    = second(7485, 1.85, 0, 23767, 16643, 126)
	lockedServer64  = second(20879, 1.11, 0, 104e3, 43542, 40653)
)

func TestEvidence(t *testing.T) {
	events := func(s Sample, n uint64) Sample { s.Events = n; return s }
	counted := func(s Sample, n uint64) Sample { s.Usage.Handoffs, s.Usage.HasHandoffs = n, true; return s }
	noSleeps := func(s Sample) Sample { s.Usage.Sleeps, s.Usage.HasSleeps = 0, false; return s }
	one, cache := Step{"cpu", cpuset.Of(0)}, Step{"cache", cpuset.Of(0, 1, 2, 3)}
	for name, c := range map[string]struct {
		sample Sample
		step   Step
		want   string // for a batch job. Of these, any other program has only "threads".
	}{
		"a mutex":                         {mutexAlone, one, "small units"},
		"a mutex, counted coarsely":       {events(mutexAlone, 4000), one, "mutex"},
		"a mutex of two goroutines":       {counted(mutexOfTwo, 0), one, "small units"},
		"a mutex that is held long":       {counted(mutexHeldLong, 0), one, "mutex"},
		"a mutex in two processes":        {mutexBesideTwin, one, ""},
		"a ring of threads":               {lockedRing, one, "threads"},
		"a ring of threads, with --adapt": {counted(lockedRing, 19778), one, "threads"},
		"a ring of threads, on Windows":   {noSleeps(lockedRing), one, "threads"},
		"a ring of goroutines":            {goroutineRing, one, "goroutines"},
		"threads of C that sleep":         {second(1e4, 0.5, 0, 200, 5, 50e3), cache, ""},
		"parallel workers":                {parallelWorkers, one, ""},
		"workers that fit in a cache":     {parallelWorkers, cache, "one cache"},
		"workers that fill the machine":   {second(1e6, 15.8, 0, 3252, 5, 247), cache, ""},
		"a server":                        {server64, one, ""},
		"a server on a large machine":     {serverLoaded, cache, ""},
		"a server on Windows":             {noSleeps(server64), one, ""},
		"a server with 1 client":          {server1, one, ""},
		"a server with little to do":      {serverLight, one, ""},
		"a server that counts bytes":      {events(serverLoaded, 1e8), one, ""},
		"a server with locked workers":    {counted(lockedServer64, 20879), one, ""},
		"nothing known":                   {Sample{End: time.Second, Events: 1e6}, one, ""},
	} {
		for batch, want := range map[bool]string{true: c.want, false: map[string]string{"threads": "threads"}[c.want]} {
			if got := evidence(c.sample, c.step, batch); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s, with batch %v: the evidence is %q, want %q", name, batch, got, want)
			}
		}
	}
}

// lasting returns the usage of a sample of one second over another time.
func lasting(s Sample, d time.Duration) Usage {
	u, k := s.Usage, d.Seconds()
	u.CPU, u.LockWait = time.Duration(k*float64(u.CPU)), time.Duration(k*float64(u.LockWait))
	u.Stalled = time.Duration(k * float64(u.Stalled))
	u.Switches, u.IOCalls, u.Sleeps = uint64(k*float64(u.Switches)), uint64(k*float64(u.IOCalls)), uint64(k*float64(u.Sleeps))
	return u
}

func TestNoTrialWithoutEvidence(t *testing.T) {
	onEach(t, func(t *testing.T, s sim) {
		const at = 10 * time.Second
		looks := 0
		s.usage = func(now time.Duration, _ bool) Sample {
			// Until then there are only lone samples that look promising.
			if looks++; now >= at || looks%7 == 0 && now < at-time.Second {
				return lockedRing
			}
			return server64
		}
		s.noise = 0.3 // which passes for many new phases
		o := s.run(contended, at+time.Second)
		if first := o.firstAfter(0, func(e event) bool { return e.Kind == Try }); first < at || first > at+250*ms {
			t.Errorf("with evidence from %v, the first trial came at %v", at, first)
		}
		if e := o.events[0]; e.Kind != Keep || e.Reason != noEvidence || o.events[1].Kind != Try {
			t.Errorf("the lack of evidence should be told once: %v", o.events[:2])
		}
	})
}

func TestSinceSurvivesAFailedReading(t *testing.T) {
	if got := (Usage{}).Since(mutexAlone.Usage); got != (Usage{}) {
		t.Errorf("got %+v", got)
	}
}
