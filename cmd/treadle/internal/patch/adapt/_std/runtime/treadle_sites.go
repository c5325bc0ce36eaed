// Touches by the line that made the channel, added to the runtime by "treadle
// build". They are recorded only if a report was asked for.

package runtime

import (
	"internal/runtime/atomic"
	"internal/stringslite"
	"unsafe"
)

const (
	treadleMaxSites = 4096
	treadleOverflow = 1  // the index for every site that finds no room; 0 is for none
	treadleProbes   = 64 // how far a site may lie from its hash
)

// treadleSites is a hash table from which nothing is removed.
var treadleSites struct {
	table [treadleMaxSites]struct {
		pc   atomic.Uintptr
		kind atomic.Uint32
	}
}

// The kinds of site. Zero is for one that nobody has looked at yet.
const (
	treadleOwn       = 1 + iota
	treadleForCaller // makes channels for its callers, as time.After does
	treadleRuntime   // makes them for itself, on whichever goroutine it is on
)

type treadleSiteCounts struct{ channels, touches uint64 }

// site returns this P's counts for site i. The caller must not be preemptible.
func (p *treadleP) site(i uint32) *treadleSiteCounts {
	if p.sites == nil {
		p.sites = (*[treadleMaxSites]treadleSiteCounts)(persistentalloc(unsafe.Sizeof(*p.sites), 8, &memstats.other_sys))
	}
	return &p.sites[i]
}

// treadleMade records that makechan, called from pc, made c.
func treadleMade(c *hchan, pc uintptr) {
	site, kind := treadleSite(pc)
	if kind == treadleForCaller {
		var pcs [8]uintptr
		for _, pc := range pcs[:callers(2, pcs[:])] {
			if i, kind := treadleSite(pc); kind == treadleOwn {
				site = i
				break
			}
		}
	}
	c.treadle.site = site
	mp := acquirem()
	mp.p.ptr().treadle.site(site).channels++
	releasem(mp)
}

// treadleSite finds or adds the site whose return address is pc.
func treadleSite(pc uintptr) (index, kind uint32) {
	hash := uint32(pc) * 0x9e3779b1 >> 16
	for probe := range uint32(treadleProbes) {
		i := treadleOverflow + 1 + (hash+probe)%(treadleMaxSites-treadleOverflow-1)
		s := &treadleSites.table[i]
		if s.pc.Load() == 0 {
			s.pc.CompareAndSwap(0, pc)
		}
		if s.pc.Load() == pc {
			if s.kind.Load() == 0 {
				s.kind.Store(treadleKind(pc))
			}
			return i, s.kind.Load()
		}
	}
	return treadleOverflow, treadleOwn
}

func treadleKind(pc uintptr) uint32 {
	name := FuncForPC(pc - 1).Name()
	for _, prefix := range [...]string{"runtime.makechan64", "reflect.", "time.", "context."} {
		if stringslite.HasPrefix(name, prefix) {
			return treadleForCaller
		}
	}
	if stringslite.HasPrefix(name, "runtime.") {
		return treadleRuntime
	}
	return treadleOwn
}

// Sites calls f for each return address from which channels were made, and with
// zero for those that the table had no room for.
func (Treadle) Sites(f func(pc uintptr, channels, touches uint64)) {
	for i := range treadleSites.table {
		var sum treadleSiteCounts
		lock(&allpLock)
		for _, pp := range allp[:cap(allp)] {
			if pp != nil && pp.treadle.sites != nil {
				sum.channels += pp.treadle.sites[i].channels
				sum.touches += pp.treadle.sites[i].touches
			}
		}
		unlock(&allpLock)
		if sum.channels > 0 {
			f(treadleSites.table[i].pc.Load(), sum.channels, sum.touches)
		}
	}
}
