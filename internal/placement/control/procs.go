package control

import (
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/treadle/treadle/internal/placement/topology"
)

// procs keeps GOMAXPROCS at its value while the process is narrow, where the
// runtime would lower it to match the mask. It is for a runtime without --adapt.
//
// Any call that sets the value ends the runtime's automatic updates, and the runtime
// does not tell whether they were on. They are taken to be on if the value is
// the one that the runtime would choose, and the environment did not ask for it.
// Turning them on again could undo a call by the program, and stops the world, so
// that waits for the end. Until then, procs makes the updates.
type procs struct {
	last      int  // the value when we last looked
	automatic bool // the runtime chose it
	held      bool // we have set it, so the runtime no longer does

	// The runtime's choice at present, and the one before, which it may still
	// have: it takes a second or more to follow a change.
	usual, former int

	quota   float64
	quotaAt time.Time
}

// quotaPeriod is how often the quota is read. That takes several files, so less
// would cost more, and more would follow a new quota later.
const quotaPeriod = 5 * time.Second

func newProcs(cpus int) *procs {
	p := &procs{last: runtime.GOMAXPROCS(0)}
	p.readQuota()
	p.usual = p.defaultFor(cpus)
	asked, _ := strconv.Atoi(os.Getenv("GOMAXPROCS"))
	// The runtime takes a second to notice that the process has been pinned.
	p.automatic = p.last != asked && (p.last == p.usual || p.last == p.defaultFor(runtime.NumCPU()))
	return p
}

// readQuota reads the limit, in CPUs, that the runtime heeds: that of the
// process's own cgroup, and neither an ancestor's nor a Windows job's.
func (p *procs) readQuota() {
	if p.quotaAt = time.Now(); runtime.GOOS == "linux" {
		if quota, err := topology.OwnQuota(os.DirFS("/")); err == nil {
			p.quota = quota
		}
	}
}

// defaultFor returns the runtime's choice; see [runtime.GOMAXPROCS].
func (p *procs) defaultFor(cpus int) int {
	if p.quota == 0 || p.quota >= float64(cpus) {
		return cpus
	}
	return min(cpus, max(2, int(math.Ceil(p.quota))))
}

// follow does for so many allowed CPUs what the runtime would, if we have stopped it.
func (p *procs) follow(cpus int) {
	// If the value has changed, the runtime may know of a new quota.
	if p.automatic && (runtime.GOMAXPROCS(0) != p.last || p.held && time.Since(p.quotaAt) >= quotaPeriod) {
		p.readQuota()
	}
	if usual := p.defaultFor(cpus); usual != p.usual {
		p.usual, p.former = usual, p.usual
	}
	if p.notice(); p.held && p.automatic && p.last != p.usual {
		p.set(p.usual)
	}
}

// notice adopts a value that the program or the runtime has set meanwhile.
func (p *procs) notice() {
	n := runtime.GOMAXPROCS(0)
	if n != p.last && (p.held || n != p.usual && n != p.former) {
		p.automatic = false
	}
	if p.last = n; n == p.usual {
		p.former = 0
	}
}

// hold stops the runtime's updates. Call it before the mask narrows.
func (p *procs) hold() {
	if p.notice(); !p.held {
		p.held = true
		p.set(p.last)
	}
}

// set gives way if the program has set a value since we last looked.
func (p *procs) set(n int) {
	if was := runtime.GOMAXPROCS(n); was != p.last {
		n, p.automatic = was, false
		runtime.GOMAXPROCS(n)
	}
	p.last = n
}

// restore hands GOMAXPROCS back. The masks must be wide already.
func (p *procs) restore() {
	if p.notice(); p.held && p.automatic {
		runtime.SetDefaultGOMAXPROCS()
		p.last, p.held = runtime.GOMAXPROCS(0), false
	}
}
