package thread

import (
	"runtime"
	"sync/atomic"

	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/sys"
)

// A spin lasts for as long as a hand-off would take, at most. policy.go says
// when there is one at all. Times are in nanoseconds.
const (
	// stealTime is how long another P may take to steal a goroutine, and so how
	// long the thread spins after waking a caller. If it were shorter, no run of
	// spins could begin. If longer, each trial would cost more.
	stealTime = 150_000

	// maxSpinCredit bounds the account. With less, one interruption would end a run
	// of spins. With more, spinning would go on for longer once it had ceased to pay.
	maxSpinCredit = 8 * stealTime

	// runLength is how many short sleeps in a row show a run of calls. With
	// fewer, a pair of calls would start a spin; with more, bursts start slowly.
	runLength = 2

	// handoffSamples is over how many wake-ups a hand-off is averaged. With fewer, one
	// slow wake-up would make spins long. With more, they would follow a change later.
	handoffSamples = 8

	// firstSpinCredit is what the account begins with. With less, the first run of calls
	// could not afford a spin. With more, a thread that never gains would waste more.
	firstSpinCredit = 2 * stealTime

	// pollsPerRound is how often a spin polls between readings of the clock. With
	// fewer, most calls would read it. With more, a spin would overrun its limit.
	pollsPerRound = 32

	// yieldAfter is when a spin starts to offer its CPU to other threads, of
	// which the one that it waits for may be one. Any sooner, and short calls
	// would pay for a system call. Any later, and a shared CPU would stand idle.
	yieldAfter = 500

	// roundCost is the most that a round of a spin takes by itself. The rest of
	// its time went to other threads, and was not wasted. If this were lower, the
	// account would be charged too little; if higher, for the work of others.
	roundCost = 2_500

	// cpuSlice is how long a yield has to last to show that another thread
	// computes on this CPU. Shorter would take the program's own clients for that,
	// and longer would miss the kernel's time slices.
	cpuSlice = 1_000_000

	// A poster that waits for room looks at the ring roomPolls times, and goes on
	// only if the thread has freed roomSlots between two looks. With fewer polls it
	// would park for a short delay, and with fewer slots come back for each one.
	roomPolls = 6
	roomSlots = 8
)

// A spinner decides for a thread and its callers whether to spin. Callers use
// checkTurn, forResult and forRoom, and the thread the other methods.
type spinner struct {
	// Written by the thread: how long callers are to spin. It is 0 unless the
	// thread has spun since it last slept.
	callerLimit atomic.Int64
	_           [rt.CacheLine]byte

	// Written by callers, now and then.
	callersSpun atomic.Int64 // time that has yet to be booked
	runnable    atomic.Int64 // goroutines that waited for a P, at the last look
	yieldFrom   atomic.Int64 // until this time, spins keep their CPU
	_           [rt.CacheLine]byte

	// Written by the thread alone.
	credit  int64
	won     atomic.Uint64
	handoff int64 // what one costs here, on average
	reward  int64 // what one side earns by not parking
	run     int   // short sleeps in a row
	off     bool  // Config.NoSpin
	woke    bool  // a caller has been woken since the last spin
	posted  bool  // the last entry was a post

	readLoad func() (load, bool) // a test has its own; callers use it only while the thread spins
}

func (s *spinner) reset(off bool) {
	s.off, s.handoff, s.credit, s.readLoad = off, minHandoff, firstSpinCredit, readLoad
	s.setSpinning(false)
}

func (s *spinner) spinning() bool { return s.callerLimit.Load() != 0 }

// setSpinning writes only a change, since every caller has the line in its cache.
func (s *spinner) setSpinning(on bool) {
	switch {
	case on == s.spinning():
	case on:
		s.callerLimit.Store(s.handoff)
	default:
		s.callerLimit.Store(0)
	}
}

func (s *spinner) earn(ns int64) {
	if s.credit = max(-smallDeficit, min(s.credit+ns, maxSpinCredit)); s.credit < 0 {
		s.setSpinning(false)
	}
}

// deliver gives a call that has ended back to its caller.
func (s *spinner) deliver(c *call) {
	if c.turn.over {
		pauseRound() // The caller means to park, and would carry on if its call ended first.
	}
	s.served(c.finish())
}

// served books the caller's side of a finished call.
func (s *spinner) served(woke bool) {
	s.woke = s.woke || woke
	if s.callersSpun.Load() != 0 {
		s.earn(-s.callersSpun.Swap(0))
	}
	if !woke && s.spinning() {
		s.earn(s.reward)
	}
}

// ran books an entry. A stream of posts may never let the thread go idle, yet
// it saves a hand-off for each ringful.
func (s *spinner) ran(post bool) {
	if s.posted = post; post && s.spinning() {
		s.earn(s.handoff / QueueLimit)
	}
}

// slept books a sleep of the thread.
func (s *spinner) slept(ns int64) {
	if ns < closeGap {
		s.earn(trialCredit(ns))
		s.run = min(s.run+1, runLength)
	} else {
		s.run = 0
	}
}

// woken books how long the thread took to wake.
func (s *spinner) woken(ns int64) {
	s.handoff += (max(minHandoff, min(handoffWakeUps*ns, maxHandoff)) - s.handoff) / handoffSamples
}

// allowance returns for how long the idle thread may spin now, which may be 0.
func (s *spinner) allowance() int64 {
	limit := s.handoff
	if s.woke {
		limit, s.woke = stealTime, false
	}
	ok := !s.off && s.credit >= limit && (s.spinning() || s.run >= runLength && runtime.GOMAXPROCS(0) > 1)
	if ok && !s.spinning() {
		s.recountRunnable()
	}
	if s.setSpinning(ok); !ok {
		return 0
	}
	// The runnable goroutines would have shared the hand-off that a spin avoids.
	s.reward = s.handoff / (2 * max(1, s.runnable.Load()))
	return limit
}

// recountRunnable comes before a trial. Callers count only while they spin, and
// goroutines that have gone since would make the trial look like a loss.
func (s *spinner) recountRunnable() {
	if last := s.runnable.Load(); last > 1 {
		if l, ok := s.readLoad(); ok {
			s.runnable.Store(min(last, l.runnable))
		}
	}
}

// spun books a spin of the thread.
func (s *spinner) spun(ns int64, won bool) {
	if won {
		s.won.Add(1)
		s.earn(s.reward - ns)
		return
	}
	s.earn(-ns)
	s.setSpinning(false)
	s.run = 0
}

// forWork reports whether the thread spun and found q ready.
func (s *spinner) forWork(q *queue) bool {
	if q.woke.Load() {
		q.woke.Store(false)
		s.woke = true
	}
	limit := s.allowance()
	if limit == 0 {
		return false
	}
	if s.posted {
		// Polling right behind a poster would take each slot's cache line away
		// while it still writes there.
		pauseRound()
	}
	ns, won := s.spin(limit, q.ready)
	s.spun(ns, won)
	return won
}

// forResult reports whether the caller spun and saw c finish.
func (s *spinner) forResult(c *call) bool {
	limit := s.callerLimit.Load()
	if limit == 0 || c.turn.over {
		return false
	}
	ns, won := s.spin(limit, func() bool { return c.is(finished) })
	if ns > 0 {
		s.callersSpun.Add(ns)
		c.turn.spun(ns)
	}
	return won
}

// forRoom reports whether the caller spun and got f into the ring.
func (s *spinner) forRoom(q *queue, f func()) bool {
	if !s.spinning() || q.flags.Load() != 0 || q.quota.isSet() {
		return false
	}
	head := q.head.Load()
	for range roomPolls {
		pauseRound() // Looking more often would take the head's cache line from the thread.
		pauseRound()
		if moved := q.head.Load() - head; moved > 0 {
			return moved >= roomSlots && q.tryPost(f)
		}
	}
	return false
}

// spin polls done, and returns what that cost. It gives up once that is limit,
// or after stealTime. It does not read the clock in the first round, which is
// where a run of calls spends its time. The count of rounds is a bound too,
// since the clock may stand still.
func (s *spinner) spin(limit int64, done func() bool) (cost int64, ok bool) {
	var began, last int64
	for round := int64(0); cost < limit && last-began < stealTime && round < limit/pollsPerRound; round++ {
		for range pollsPerRound {
			if done() {
				return cost, true
			}
			rt.Pause()
		}
		yield := cost >= yieldAfter && last >= s.yieldFrom.Load()
		if yield {
			sys.YieldCPU()
		}
		now := rt.Nanotime()
		if round == 0 {
			began = now
		} else {
			cost += s.priceRound(last, now, yield)
		}
		last = now
	}
	return cost, done()
}

// priceRound returns the cost of one round of a spin.
func (s *spinner) priceRound(began, ended int64, yielded bool) int64 {
	switch took := ended - began; {
	case took < stealTime:
		return min(took, roundCost)
	case yielded && took >= cpuSlice:
		// The yield is at fault, and pays by being left out. Spinning may still pay.
		// A yield of over a time slice means that the process was stopped.
		s.yieldFrom.Store(ended + min(took, timeSlice)*trialShare)
		return roundCost
	default:
		return took // A sleeper would have had the CPU back sooner.
	}
}

// pauseRound waits for as long as a round of a spin, and touches no memory.
func pauseRound() {
	for range pollsPerRound {
		rt.Pause()
	}
}
