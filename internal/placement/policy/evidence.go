package policy

import "time"

// No trial is made without evidence that the narrower step could win. Fewer CPUs
// can be faster only by saving what it costs to pass work, or data, between CPUs.
//
// Progress says nothing of the program's other work: requests, timers, returns
// from C. That stays prompt only if it finds a free P, and a CPU that changes
// hands every few microseconds. Threads that take turns leave it both. Goroutines
// that run in parallel leave it neither, since on fewer CPUs they stop blocking and
// use whole time slices. So only a batch job may be narrowed for their sake. For
// the same reason a narrow process keeps all its Ps.

// Usage is what the process used, as counted since some moment.
type Usage struct {
	CPU      time.Duration
	LockWait time.Duration // that goroutines spent blocked on mutexes
	Stalled  time.Duration // that goroutines waited to run, in waits of MinStall or more
	Switches uint64        // from one goroutine to another
	IOCalls  uint64        // reads and writes
	Threads  int           // at present

	// Handoffs, of a P to a locked goroutine's thread, are counted only with
	// --adapt, and Sleeps, of a thread in the kernel, not by every OS.
	Handoffs, Sleeps       uint64
	HasHandoffs, HasSleeps bool
}

// Since returns what was used after an earlier reading. A count that could not
// be read this time is zero, and gives zero.
func (u Usage) Since(old Usage) Usage {
	u.CPU, u.LockWait, u.Stalled = max(u.CPU-old.CPU, 0), max(u.LockWait-old.LockWait, 0), max(u.Stalled-old.Stalled, 0)
	u.Switches -= min(u.Switches, old.Switches)
	u.IOCalls -= min(u.IOCalls, old.IOCalls)
	u.Handoffs -= min(u.Handoffs, old.Handoffs)
	u.Sleeps -= min(u.Sleeps, old.Sleeps)
	return u
}

// If a least value below is raised, or a greatest lowered, gains are missed.
// The other way, programs that cannot gain pay for trials.
const (
	// Hand-offs a second, for each busy CPU. At about 20 µs each, this many take
	// as much of the time as a trial must gain.
	minHandoffs = 2500

	// Goroutine switches for each second of CPU time. A server that does nothing
	// but answer makes about a third as many.
	minSwitches = 1e6

	// The most CPU time, in seconds, that an event may take for one cache line's
	// move between CPUs, about 100 ns, to be as much of it as a trial must gain.
	maxEventCost = 2e-6

	// Time blocked on mutexes, as a share of CPU time. It is small since most of
	// the waiting for a briefly held mutex is spinning, which nothing counts.
	minLockWait = 0.01

	// CPUs' worth of time that shows goroutines to be running at once. Two busy
	// processes on two CPUs each get up to 1.33 for a while, and 1 in the end.
	minParallel = 1.4

	// Sleeps a second that show the same of goroutines that mostly block, and so
	// use less. The runtime's own threads sleep about 300 times.
	minSleeps = 2000

	// The most reads and writes a second, beyond which the process is taken for a server.
	// Its progress is set by its clients, who would feel a trial.
	serverIOCalls = 1000

	// The most threads. Each adds about 5 µs to a move, and so to the shortest trial.
	maxThreads = 500

	// The least CPUs' worth of time by which switches are judged, since a coarse
	// clock may show none.
	minCPUs = 0.1
)

// evidence returns the reason to think that the process, as it was in s, could
// be faster on a narrower step, or "" if there is none.
func evidence(s Sample, narrower Step, batch bool) string {
	u, cpus := s.Usage, s.cpus()
	switch {
	case u.Threads > maxThreads:
		return ""
	case s.takesTurns():
		return "threads often hand work to each other"
	case !batch, s.serves():
		return ""
	case s.onlySwitches():
		return "goroutines do little but hand work to each other"
	case cpus < minParallel && s.perSecond(u.Sleeps) < minSleeps:
		return ""
	case cpus <= maxEventCost*s.Rate():
		return "very small units of work run in parallel"
	case u.LockWait.Seconds() >= minLockWait*u.CPU.Seconds():
		return "goroutines contend for a mutex"
	case (narrower.Name == "cache" || narrower.Name == "node") && minParallel <= cpus && cpus <= float64(narrower.CPUs.Len()):
		return "the work would fit in one " + narrower.Name
	}
	return ""
}

func (s Sample) cpus() float64 { return s.Usage.CPU.Seconds() / s.seconds() }
func (s Sample) serves() bool  { return s.perSecond(s.Usage.IOCalls) >= serverIOCalls }

func (s Sample) onlySwitches() bool {
	return s.perSecond(s.Usage.Switches) >= minSwitches*max(s.cpus(), minCPUs)
}

// takesTurns reports whether the process is busy with threads that wake each other.
func (s Sample) takesTurns() bool {
	return s.perSecond(s.Usage.handoffs()) >= minHandoffs*max(s.cpus(), 1) && !s.serves() && !s.onlySwitches()
}

// handoffs returns their number, or else an estimate. Each is a switch, and
// with the way back it puts two threads to sleep.
func (u Usage) handoffs() uint64 {
	switch {
	case u.HasHandoffs:
		return u.Handoffs
	case u.HasSleeps:
		return min(u.Switches, u.Sleeps/2)
	}
	return u.Switches
}
