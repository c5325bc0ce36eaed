// What the runtime learns about C functions, added to it by "treadle build".
//
//	this file                learning
//	treadle_calls_sleep.go   the change named sleep: a thread that will wait gives up its P first
//	treadle_calls_crowd.go   the change named crowd: calls that compute take turns
//	treadle_calls_quota.go   keeping the first within a CPU quota
//
// A stay is the time that a thread spends outside Go in one piece. Its key is the C function
// that it called, the callback that it returned from, or the system call. Nearly all stays are
// short, and their keys are in no table. They pay for one look at a table that seldom changes.
//
// Sysmon comes upon a stay in proportion to its length, and starts its clocks. If the rest of
// that stay is long, its key is watched: each stay is timed from then on, and votes on whether
// the function sleeps or computes. A key that does neither is soon dropped again.
//
// Safety. What is learnt is a hint, which threads update without a lock. A wrong one costs
// time, and is corrected by the next few stays. Two keys with one place in the table take it
// from each other.

package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

// Times are in nanoseconds.
const (
	// treadleKeyBits sizes the tables. Only pages that are used cost memory.
	treadleKeyBits = 12

	// treadleSleepTime is how long a thread must be off its CPU for a stay to count as a sleep. It is
	// about what passing a P to another thread costs, so a shorter time would do that at a loss.
	treadleSleepTime = 20e3

	// treadleComputeTime is the CPU time that makes a stay one that computes. If it is shorter,
	// taking turns costs more than it saves. If longer, more calls take a thread each.
	treadleComputeTime = 1e6

	// A long stay adds 2 to a score and a short one takes away 1, so a third must be long. The
	// function counts as sleeping from treadleSleepScore. A higher one is slower to follow a
	// change, and a lower one takes a thread that the kernel set aside for one that slept.
	treadleSleepScore = 10
	treadleMaxScore   = 16

	// treadleSampleEvery is how many stays of a function that is known to sleep share one
	// reading of the CPU time, which takes two system calls.
	treadleSampleEvery = 16
)

// treadleKeys holds the keys that are watched, and treadleFuncs what is known of them.
var (
	treadleKeys  [1 << treadleKeyBits]atomic.Uintptr
	treadleFuncs [1 << treadleKeyBits]treadleFunc
)

type treadleFunc struct {
	key      atomic.Uintptr // stays when the key is dropped
	score    atomic.Int32   // for a stay that is worth acting on
	computes atomic.Int32   // how many in a row have computed, up to treadleCrowdAfter; or -1 if the last slept
	cpu      atomic.Int64   // about the most that those have used of late
	treadleExemption
}

// treadleStay is a field of m. It belongs to the thread, except that sysmon starts the clocks.
type treadleStay struct {
	key       uintptr
	began     int64       // or 0 if the stay is not timed
	beganCPU  int64       // or -1 if that is not
	watched   bool        // cgocall must call treadleBeginStay
	caught    bool        // it is timed from somewhere in its middle
	admitted  bool        // it counts in treadleCrowd.running
	releasing atomic.Bool // the thread is handing off its P
}

// treadleTrampoline is the function through which purego or Windows calls all others, once it is known.
var treadleTrampoline atomic.Uintptr

// treadleKeyOf looks through a trampoline, whose argument starts with the function to call.
//
//go:nosplit
func treadleKeyOf(fn, arg unsafe.Pointer) uintptr {
	if uintptr(fn) == treadleTrampoline.Load() {
		return *(*uintptr)(arg)
	}
	return uintptr(fn)
}

func treadleIsTrampoline(key uintptr) bool {
	f := findfunc(key)
	if !f.valid() || f.entry() != key {
		return false
	}
	// Purego's has had several names, all of this form, and is private to its file.
	name := funcname(f)
	file, _ := funcline1(f, key, false)
	return stringslite.HasPrefix(name, "syscall") && stringslite.HasSuffix(name, "X") && stringslite.Index(file, "/purego") >= 0
}

//go:nosplit
func treadlePlace(key uintptr) uint32 { return uint32(key) * 0x9e3779b1 >> (32 - treadleKeyBits) }

//go:nosplit
func treadleIsWatched(key uintptr) bool { return treadleKeys[treadlePlace(key)].Load() == key }

// treadleBeforeStay is called by cgocall, still in Go, for a key that is watched.
//
//go:nosplit
func treadleBeforeStay(key uintptr) {
	if treadleIsCrowded(key) {
		treadleAdmit() // which may come back on another thread
	}
	stay := &getg().m.treadleStay
	stay.key, stay.watched = key, true
}

// BeginStay is called by a thread that has just left Go, other than by cgocall.
//
//go:nosplit
func (Treadle) BeginStay(key uintptr) {
	if getg().m.treadleStay.key = key; treadleIsWatched(key) {
		systemstack(treadleBeginStay)
	}
}

// EndStay is called by one that is about to come back from a system call.
//
//go:nosplit
func (Treadle) EndStay() {
	if getg().m.treadleStay.began != 0 {
		systemstack(treadleEndStay)
	}
}

// treadleLeave is EndStay for one in C. It reports whether the thread must call treadleAdmitNext.
//
//go:nosplit
func treadleLeave(mp *m) (admitted bool) {
	systemstack(treadleEndStay)
	admitted, mp.treadleStay.admitted = mp.treadleStay.admitted, false
	return admitted
}

// treadleBeginStay starts the clocks for a key that is watched, and acts on what is known of it.
//
//go:nowritebarrierrec
func treadleBeginStay() {
	mp := getg().m
	stay := &mp.treadleStay
	stay.watched, stay.caught = false, false
	f := &treadleFuncs[treadlePlace(stay.key)]
	score, sleeps := f.score.Load(), f.computes.Load() < 0
	if stay.admitted || sleeps && score >= treadleSleepScore && treadleSleepChange.on && !treadleQuota.overdrawn.Load() {
		treadleRelease(mp)
	}
	if stay.beganCPU = -1; !sleeps || score < treadleMaxScore || cheaprandn(treadleSampleEvery) == 0 {
		stay.beganCPU = treadleThreadCPU(mp)
	}
	stay.began = nanotime()
}

// treadleCatch starts the clocks of another thread, which cannot leave its call meanwhile.
// If that has just passed EndStay, its next stay seems long, and is watched for nothing.
func treadleCatch(mp *m) {
	if stay := &mp.treadleStay; treadleCanLearn() && stay.began == 0 && mp != getg().m {
		stay.caught, stay.beganCPU, stay.began = true, treadleThreadCPU(mp), nanotime()
	}
}

func init() {
	why := treadleSeccompRisk
	if GOOS != "linux" {
		why = "it needs Linux"
	}
	treadleSleepChange.unfit, treadleCrowdChange.unfit = why, why
}

// treadleCanLearn needs the CPU time of a thread. Without that, sleeping cannot be told from computing.
func treadleCanLearn() bool {
	return GOOS == "linux" && (treadleSleepChange.on || treadleCrowdChange.on) && !treadleFiltered.Load()
}

//go:nowritebarrierrec
func treadleEndStay() {
	mp, now := getg().m, nanotime()
	treadleLearn(mp, now)
	if mp.p == 0 {
		treadleAwaitP(now)
	}
}

// treadleLearn stops the clocks, and casts the stay's vote.
func treadleLearn(mp *m, now int64) {
	stay := &mp.treadleStay
	key, took := stay.key, now-stay.began
	stay.began = 0
	place := treadlePlace(key)
	if !treadleCanLearn() {
		treadleKeys[place].CompareAndSwap(key, 0)
		return
	}
	cpu := took
	if took >= treadleSleepTime {
		if cpu = treadleThreadCPUSince(mp, stay.beganCPU); cpu < 0 {
			return
		}
	}
	computed := cpu >= treadleComputeTime
	slept := !computed && took-cpu >= treadleSleepTime

	f := &treadleFuncs[place]
	if !treadleIsWatched(key) {
		if key == 0 || !computed && !slept {
			return
		}
		if treadleIsTrampoline(key) {
			treadleTrampoline.Store(key)
			return
		}
		if f.key.Load() != key {
			*f = treadleFunc{}
			f.key.Store(key)
		}
		f.score.Store(0)
		treadleKeys[place].Store(key)
	}

	score, computes := min(f.score.Load()+2, treadleMaxScore), f.computes.Load()
	switch {
	case computed:
		if !stay.caught && cpu*treadleMuchShorter < f.cpu.Load() {
			f.exempt(now, computes)
		}
		computes = min(max(computes, 0)+1, treadleCrowdAfter)
		if treadleNoteLongest(&f.cpu, cpu); stay.admitted {
			treadleNoteLongest(&treadleCrowd.usual, cpu)
		}
	case slept:
		f.exempt(now, computes)
		computes = -1
	default:
		f.exempt(now, computes)
		score, computes = f.score.Load()-1, min(computes, 0)
	}
	// Many threads may be in this function, so only a change is written.
	if score != f.score.Load() || computes != f.computes.Load() {
		f.score.Store(score)
		f.computes.Store(computes)
	}
	if score <= 0 {
		treadleKeys[place].CompareAndSwap(key, 0)
	}
}

// treadleThreadCPUSince returns -1 if either reading is missing.
func treadleThreadCPUSince(mp *m, began int64) int64 {
	if began < 0 {
		return -1
	}
	return max(treadleThreadCPU(mp)-began, -1)
}
