// The change named crowd, added to the runtime by "treadle build".
//
// Go starts a thread for each C call that runs long. If those compute, they only take the CPUs
// from each other and from the rest of the program. Here, calls to a function that always
// computes are admitted about as many at a time as there are CPUs. The others wait as goroutines.
//
// Progress. A call may be waiting for one that has not been admitted, by spinning or otherwise.
// So sysmon admits more whenever the CPUs are not in use, and all of them if no call has ended
// for a while. Calls that give up and try again do end, so it also lets in an ever larger batch at
// ever longer intervals. It ticks for as long as any waits. A goroutine that is locked to its thread, which
// includes any in a callback, never waits, and a call stops counting when it calls back.
//
// A function that is sometimes short must not queue. It is exempt for a time after each such call,
// and for much longer if that call proved a mistake. To keep the one mistake cheap, goroutines that
// have never been admitted have a queue of their own, which gets every other turn.
//
// Safety. A goroutine waits before it leaves Go, where its stack may move. It may do so already, at
// the start of the function that cgo generates for the call. No system call ever waits here.

package runtime

import "internal/runtime/atomic"

// Times are in nanoseconds.
const (
	// treadleCrowdAfter is how many stays in a row must compute before a function's calls take turns.
	// With more, a crowd has started more threads by then.
	treadleCrowdAfter = 3

	// A call counts as short beside others that are treadleMuchShorter times as long. That is the most
	// by which a queue can make it slower than a fair share of the CPUs would.
	treadleMuchShorter = 4

	// treadleFirstExemption is how long a short call first exempts its function. Each mistake makes
	// that treadleBackOff times as long. If it is longer, a change of ways is followed later.
	treadleFirstExemption = 50e6
	treadleBackOff        = 16
	treadleMaxExemption   = 3600e9

	// No call has ended for a while if none has for treadleMinPatience and four times the usual call,
	// up to treadleMaxPatience. With more, calls that wait for each other are held up for longer.
	treadleMinPatience = 50e6
	treadleMaxPatience = 500e6

	// treadleTendPeriod is how often the use of the CPUs is checked, and treadleFullUse the percentage
	// that counts as full. With less, more threads are started for nothing.
	treadleTendPeriod = 20e6
	treadleFullUse    = 92
)

var treadleCrowdChange treadleChange

var treadleCrowd struct {
	lock          mutex
	running       int32 // calls that have been admitted
	extra         int32 // how many may be, beyond the CPUs
	queues        [2]gQueue
	turn          int // the queue that is next
	ended, waited uint64

	waiting atomic.Int32 // in both queues; written under the lock
	usual   atomic.Int64 // about the most CPU time that an admitted call has used of late
	dismiss atomic.Bool  // a function has proved short, and its calls may be waiting
	all     treadleExemption

	// These belong to sysmon.
	tendedAt, tendedCPU, endedAt int64
	queuedSince                  int64
	batch                        int32 // the next is due after so many seconds, and of that size
	endedThen                    uint64
}

func init() {
	lockInit(&treadleCrowd.lock, lockRankHchan) // A goroutine parks under it, as under a channel's.
	treadleCrowdChange.add("crowd", []treadleMetric{
		{name: "waited", unit: "calls", help: "C calls that waited for others to finish computing.", read: func() uint64 { return treadleCrowd.waited }},
	})
}

// A treadleExemption is a time during which calls do not wait.
type treadleExemption struct{ until, length atomic.Int64 }

func (e *treadleExemption) extend(now int64, mistake bool) {
	length := max(e.length.Load(), treadleFirstExemption)
	if mistake {
		length = min(length*treadleBackOff, treadleMaxExemption)
		e.length.Store(length)
	}
	if e.until.Load() < now+length/2 { // which keeps writes rare
		e.until.Store(now + length)
	}
}

// exempt notes a stay that did not compute, after so many that did.
func (f *treadleFunc) exempt(now int64, computes int32) {
	mistake := computes == treadleCrowdAfter && now >= f.until.Load() && treadleCrowd.waiting.Load() > 0
	if f.extend(now, mistake); mistake {
		treadleCrowd.dismiss.Store(true)
	}
}

// treadleNoteLongest keeps a maximum that fades over some ten calls.
func treadleNoteLongest(longest *atomic.Int64, cpu int64) {
	longest.Store(max(cpu, longest.Load()/8*7))
}

// treadleIsCrowded reports whether a call to a watched function must be admitted.
//
//go:nosplit
func treadleIsCrowded(key uintptr) bool {
	f, gp := &treadleFuncs[treadlePlace(key)], getg()
	return f.computes.Load() == treadleCrowdAfter && treadleCrowdChange.on &&
		(treadleCrowd.waiting.Load() == 0 || f.cpu.Load()*treadleMuchShorter >= treadleCrowd.usual.Load()) &&
		gp == gp.m.curg && gp.lockedm == 0 && canPreemptM(gp.m) && nanotime() >= max(f.until.Load(), treadleCrowd.all.until.Load())
}

// treadleCPUs is how many threads can compute at once. A GOMAXPROCS that the user set does not limit C.
func treadleCPUs() int32 {
	if sched.customGOMAXPROCS {
		return numCPUStartup
	}
	return gomaxprocs
}

// treadleAdmit returns when the caller may go on into C.
//
//go:yeswritebarrierrec
func treadleAdmit() {
	c, gp := &treadleCrowd, getg()
	lock(&c.lock)
	if c.waiting.Load() == 0 && c.running < treadleCPUs()+c.extra {
		c.running++
		unlock(&c.lock)
	} else {
		c.queues[bool2int(gp.treadleAdmitted)].pushBack(gp)
		c.waiting.Add(1)
		c.waited++
		if sched.sysmonwait.Load() {
			systemstack(entersyscallWakeSysmon)
		}
		goparkunlock(&c.lock, waitReasonSemacquire, traceBlockSync, 1)
	}
	gp.treadleAdmitted = true
	gp.m.treadleStay.admitted = true
}

// treadleAdmitNext is called, back in Go, by a goroutine whose call had been admitted.
//
//go:yeswritebarrierrec
func treadleAdmitNext() {
	c := &treadleCrowd
	lock(&c.lock)
	c.running--
	c.ended++
	next := treadleTakeWaiters(treadleCPUs() + c.extra - c.running)
	unlock(&c.lock)
	for !next.empty() {
		goready(next.pop(), 1)
	}
}

// treadleTakeWaiters admits up to n. The caller holds the lock, and makes them runnable.
func treadleTakeWaiters(n int32) (list gList) {
	for c := &treadleCrowd; n > 0 && c.waiting.Load() > 0; c.turn ^= 1 {
		if gp := c.queues[c.turn].pop(); gp != nil {
			list.push(gp)
			c.waiting.Add(-1)
			c.running++
			n--
		}
	}
	return list
}

// treadleTendCrowd is called at each tick of sysmon, and reports whether any call is waiting.
func treadleTendCrowd(now int64) bool {
	c := &treadleCrowd
	if c.waiting.Load() == 0 {
		c.tendedAt = 0
		return false
	}
	if c.tendedAt != 0 && now-c.tendedAt < treadleTendPeriod && !c.dismiss.Load() {
		return true
	}
	cpus, cpu := treadleCPUs(), treadleProcessCPU()
	lock(&c.lock)
	if c.tendedAt == 0 || c.ended != c.endedThen {
		c.endedAt, c.endedThen = now, c.ended
	}
	switch {
	case c.tendedAt == 0:
		c.queuedSince, c.batch = now, 4
	case (cpu-c.tendedCPU)*100 < (now-c.tendedAt)*int64(cpus)*treadleFullUse:
		c.extra += 1 + (cpus+c.extra)/4
	case c.extra > 0:
		c.extra--
	}
	c.extra = min(c.extra, c.running+c.waiting.Load())
	c.tendedAt, c.tendedCPU = now, cpu

	room := cpus + c.extra - c.running
	if now-c.queuedSince > int64(c.batch)*1e9 {
		room, c.batch = max(room, c.batch), 2*c.batch
	}
	stuck := now-c.endedAt > min(treadleMinPatience+4*c.usual.Load(), treadleMaxPatience)
	if stuck {
		c.all.extend(now, true)
	}
	if stuck || c.dismiss.Load() {
		c.dismiss.Store(false)
		room = c.waiting.Load()
	}
	admitted := treadleTakeWaiters(room)
	unlock(&c.lock)

	incidlelocked(-1) // as when sysmon polls the network
	injectglist(&admitted)
	incidlelocked(1)
	return true
}
