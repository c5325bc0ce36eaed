// Which C calls are leaves, added to the runtime by "treadle build".
//
// For each C function, cgo generates a Go function of nearly the same name that
// calls cgocall. So the first call from a site can be matched against the user's
// patterns by name, and no package need be compiled differently.
//
// A leaf that runs long gains nothing, so it is reported and put back on the
// normal path. But any call seems long if the kernel sets its thread aside, and
// sysmon is likely to catch just those. A first call may wait for a page of code.
// So it takes several strikes close together, or a call that is longer still.

package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

const (
	// treadleSiteBits sizes the table, which is kept half empty. Calls from any
	// more sites take the normal path. Only pages that are used cost memory.
	treadleSiteBits = 14

	// treadleLongCall is the stay in C, in nanoseconds, that earns a strike. It earns
	// one more for each treadleLongerAtFirst until the site has proved short, and for
	// each treadleLongerLater from then on. If these are shorter, a loaded machine
	// demotes innocent functions; if longer, guilty ones go unreported.
	treadleLongCall      = 1e6
	treadleLongerAtFirst = 5e6
	treadleLongerLater   = 100e6
	treadleStrikes       = 3

	// treadleWatchCalls is how many calls are timed, at first and after a strike.
	// If all are short, the strikes are forgotten. More make a false report likelier.
	treadleWatchCalls = 16

	treadleNotLeaf = -1
)

// A treadleLeafSite is a place that calls cgocall. It changes under treadleLeaves.lock.
type treadleLeafSite struct {
	pc      atomic.Uintptr // set once, and last
	watch   atomic.Int32   // how many more calls to time, so 0 once it is trusted; or treadleNotLeaf
	strikes int16
	proved  bool // watch has reached 0
}

var treadleLeaves struct {
	_        [128]byte
	on       bool // constant after init, as are the patterns
	patterns []string
	_        [128]byte

	lock    mutex
	used    atomic.Uint32 // sites in the table
	named   uint64        // those that a pattern matched
	demoted uint64        // functions that ran long
}

var (
	treadleLeafSites [1 << treadleSiteBits]treadleLeafSite // open addressing; nothing is removed
	treadleOtherSite treadleLeafSite                       // stands for those that found no room
)

// Leaves makes leaves of the C functions that match the patterns. Call it once,
// during init, before any call to C.
func (Treadle) Leaves(patterns ...string) {
	l := &treadleLeaves
	treadleOtherSite.watch.Store(treadleNotLeaf)
	l.patterns, l.on = patterns, treadleLeafChange.on
}

var treadleLeafChange treadleChange

func init() {
	treadleLeafChange.add("leaf", []treadleMetric{
		{name: "calls", unit: "calls", help: "C calls that took the short path.",
			ofP: func(pp *p) uint64 { return pp.treadleLeafCalls }},
		{name: "functions", unit: "functions", help: "C functions that a pattern matched.",
			read: func() uint64 { return treadleLeaves.named }},
		{name: "demoted", unit: "functions", help: "Those of them that ran long.",
			read: func() uint64 { return treadleLeaves.demoted }},
	})
}

//go:nosplit
func treadleSiteIndex(pc uintptr) uint32 { return uint32(pc) * 0x9e3779b1 >> (32 - treadleSiteBits) }

// treadleSiteHas reports whether pc's site has this value of watch. It says false
// for a site that is not in the first place that it could be.
//
//go:nosplit
func treadleSiteHas(pc uintptr, watch int32) bool {
	site := &treadleLeafSites[treadleSiteIndex(pc)]
	return site.pc.Load() == pc && site.watch.Load() == watch
}

// treadleSiteAt returns pc's site, which it adds if need be. The goroutine's
// stack must not grow, since some callers of cgocall keep untyped pointers there.
//
//go:nosplit
func treadleSiteAt(pc uintptr) (site *treadleLeafSite) {
	if site = &treadleLeafSites[treadleSiteIndex(pc)]; site.pc.Load() == pc {
		return site
	}
	var found uintptr // No write barrier is allowed here.
	systemstack(func() { found = uintptr(unsafe.Pointer(treadleFindSite(pc))) })
	return (*treadleLeafSite)(unsafe.Pointer(found))
}

func treadleFindSite(pc uintptr) *treadleLeafSite {
	l := &treadleLeaves
	for i := treadleSiteIndex(pc); ; i++ {
		site := &treadleLeafSites[i%uint32(len(treadleLeafSites))]
		if site.pc.Load() == 0 {
			if int(l.used.Load()) >= len(treadleLeafSites)/2 {
				return &treadleOtherSite
			}
			lock(&l.lock)
			if site.pc.Load() == 0 {
				site.begin(pc)
			}
			unlock(&l.lock)
		}
		if site.pc.Load() == pc {
			return site
		}
	}
}

func (site *treadleLeafSite) begin(pc uintptr) {
	l := &treadleLeaves
	site.watch.Store(treadleNotLeaf)
	if name := treadleCName(pc); name != "" {
		for _, pattern := range l.patterns {
			if treadleMatch(pattern, name) {
				site.watch.Store(treadleWatchCalls)
				l.named++
				break
			}
		}
	}
	l.used.Add(1)
	site.pc.Store(pc)
}

// treadleCName returns the name of the C function that is called at pc, or "".
func treadleCName(pc uintptr) string {
	name := funcname(findfunc(pc))
	if stringslite.HasSuffix(name, "._cgo_cmalloc") {
		return "malloc"
	}
	if _, c, ok := stringslite.Cut(name, "._Cfunc_"); ok {
		return c
	}
	_, c, _ := stringslite.Cut(name, "._C2func_") // the form that returns errno
	return c
}

// treadleMatch is path.Match for patterns whose only special characters are * and ?.
func treadleMatch(pattern, name string) bool {
	p, n := 0, 0
	star, rest := -1, 0 // the last star, and where the name goes on after it
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, rest = p, n
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == name[n]):
			p, n = p+1, n+1
		case star >= 0:
			rest++
			p, n = star+1, rest
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// noteStay takes note of a call that was in C for at least ns nanoseconds.
func (site *treadleLeafSite) noteStay(ns int64) {
	if ns < treadleLongCall && site.watch.Load() <= 0 {
		return
	}
	lock(&treadleLeaves.lock)
	report := false
	switch watch := site.watch.Load(); {
	case watch == treadleNotLeaf:
	case ns >= treadleLongCall:
		site.watch.Store(treadleWatchCalls)
		more := ns / treadleLongerAtFirst
		if site.proved {
			more = ns / treadleLongerLater
		}
		site.strikes += 1 + int16(min(more, treadleStrikes))
		report = site.strikes >= treadleStrikes && site.demote()
	case watch > 0 && site.watch.Add(-1) == 0:
		site.strikes, site.proved = 0, true
	}
	unlock(&treadleLeaves.lock)
	if report {
		print("treadle: the leaf function ", treadleCName(site.pc.Load()), " ran for ", ns/1e6,
			" ms, so it is called the normal way from now on\n")
	}
}

// demote puts a site on the normal path, and reports whether it is the first for
// its function, which several packages may call.
func (site *treadleLeafSite) demote() bool {
	site.watch.Store(treadleNotLeaf)
	name := treadleCName(site.pc.Load())
	for i := range treadleLeafSites {
		if other := &treadleLeafSites[i]; other != site && other.strikes >= treadleStrikes && treadleCName(other.pc.Load()) == name {
			return false
		}
	}
	treadleLeaves.demoted++
	return true
}
