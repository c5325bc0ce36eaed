// Channel counters, added to the runtime by "treadle build".
//
// Counting takes no lock and no atomic instruction of its own. A channel's
// counts are guarded by its lock. Totals are kept per P, and are written only by
// the M that holds the P and cannot be preempted; a reader may see them late.
//
// No list of channels exists. A channel remembers the window in which it was
// last touched, and reports itself to its P at its first touch in a new window
// and again when it becomes hot.

package runtime

import "internal/runtime/atomic"

// treadleChan is a field of hchan. It holds no pointers.
type treadleChan struct {
	window   uint32 // of the last touch
	left     uint32 // touches until it is hot; wraps round afterwards
	site     uint32 // index in treadleSites.table, or 0 when sites are not recorded
	excluded bool   // in this window
	muted    bool   // it shows no progress and never votes; set before it is shared
}

// treadleP is a field of p. Ps are never freed, so no count is lost when
// GOMAXPROCS falls.
type treadleP struct {
	treadleCounts
	sites *[treadleMaxSites]treadleSiteCounts // off the heap; nil until needed
}

// treadleCounts are words so that reading them cannot tear. They may wrap.
type treadleCounts struct {
	ops     uintptr // sends, receives and successful selects
	touched uintptr // first touches of a channel in a window
	hot     uintptr // channels that passed the threshold in a window
	touches uintptr // takings of a channel's lock, while sites are recorded

	handoffs uintptr // times that the P was given to a locked goroutine's thread
}

// treadleWindow is read at every touch, so it has cache lines to itself.
var treadleWindow struct {
	_         [128]byte
	number    atomic.Uint32
	threshold atomic.Uint32
	opener    atomic.Uint64 // the goroutine that opened it
	_         [128]byte
}

// treadleTotals widens the sums over all Ps. It is guarded by allpLock.
var treadleTotals struct {
	last         treadleCounts
	ops, touches uint64
	handoffs     uint64
	touched, hot uintptr // in the open window
}

// treadleCount counts an operation on c. The caller must not be preemptible, which
// holding a channel's lock ensures.
func treadleCount(c *hchan) {
	if !c.treadle.muted {
		getg().m.p.ptr().treadle.ops++
	}
}

// treadleCountHandoff counts a hand-off to a locked goroutine's thread. The
// scheduler calls it while it still holds the P.
//
//go:nosplit
func treadleCountHandoff() { getg().m.p.ptr().treadle.handoffs++ }

// treadleSelected counts a select that chose case i, unless that is the
// default: a loop that polls makes no progress.
func treadleSelected(cases []scase, i int) {
	if i >= 0 {
		mp := acquirem()
		treadleCount(cases[i].c)
		releasem(mp)
	}
}

// quiet counts a taking of the channel's lock, which the caller holds. If it
// returns false the caller must call note. As one function, the two would not
// be inlined.
func (c *treadleChan) quiet() bool {
	c.left--
	return c.left != 0 && c.window^treadleWindow.number.Load()|c.site == 0
}

func (c *treadleChan) note() {
	counts := &getg().m.p.ptr().treadle
	if window := treadleWindow.number.Load(); c.window != window {
		c.window, c.left = window, treadleWindow.threshold.Load()
		// The channels on which a controller waits out the window get no vote.
		c.excluded = c.muted || getg().goid == treadleWindow.opener.Load() && getg().goid != 0
		if !c.excluded {
			counts.touched++
		}
	}
	if c.left == 0 && !c.excluded {
		counts.hot++
	}
	if c.site != 0 {
		counts.touches++
		counts.site(c.site).touches++
	}
}

// treadleCollect brings treadleTotals up to date. The caller holds allpLock.
func treadleCollect() {
	var sum treadleCounts
	for _, pp := range allp[:cap(allp)] {
		if pp != nil {
			sum.ops += atomic.Loaduintptr(&pp.treadle.ops)
			sum.touched += atomic.Loaduintptr(&pp.treadle.touched)
			sum.hot += atomic.Loaduintptr(&pp.treadle.hot)
			sum.touches += atomic.Loaduintptr(&pp.treadle.touches)
			sum.handoffs += atomic.Loaduintptr(&pp.treadle.handoffs)
		}
	}
	t := &treadleTotals
	t.ops += uint64(sum.ops - t.last.ops)
	t.touches += uint64(sum.touches - t.last.touches)
	t.handoffs += uint64(sum.handoffs - t.last.handoffs)
	t.touched += sum.touched - t.last.touched
	t.hot += sum.hot - t.last.hot
	t.last = sum
}

// Counts returns the operations so far, and the touches of channels that were
// made while sites were recorded.
func (Treadle) Counts() (ops, touches uint64) {
	lock(&allpLock)
	treadleCollect()
	ops, touches = treadleTotals.ops, treadleTotals.touches
	unlock(&allpLock)
	return ops, touches
}

// The methods of Frame are found, and described, by package chanstat.

func (Frame) TreadleOps() uint64 {
	ops, _ := Treadle{}.Counts()
	return ops
}

func (Frame) TreadleHandoffs() uint64 {
	lock(&allpLock)
	treadleCollect()
	n := treadleTotals.handoffs
	unlock(&allpLock)
	return n
}

func (Frame) TreadleVote(threshold int) (touched, hot int) {
	lock(&allpLock)
	treadleCollect()
	t := &treadleTotals
	// A channel may be counted as touched just before a window ends, and as
	// hot just after.
	touched, hot = int(t.touched), int(min(t.hot, t.touched))
	t.touched, t.hot = 0, 0
	treadleWindow.threshold.Store(uint32(min(max(threshold, 0), 1<<31-1)))
	treadleWindow.opener.Store(getg().goid)
	treadleWindow.number.Add(1)
	unlock(&allpLock)
	return touched, hot
}

func (Frame) TreadleMute(channel any) {
	(*hchan)(efaceOf(&channel).data).treadle.muted = true
}

var treadleShared any

func (Frame) TreadleShared() *any { return &treadleShared }
