package threadvet

import "golang.org/x/tools/go/ssa"

// depths is a set of values of the lock's depth, which is the number of calls of
// LockOSThread less those of UnlockOSThread. It has a member for each way to
// reach a point, including ways that the program's conditions rule out.
type depths uint8

// Depths beyond these are counted as these. Real code stays within one or two.
const minDepth, maxDepth = -3, 4

const (
	level    depths = 1 << -minDepth // depth 0
	deeper          = level << 1
	shallow         = level >> 1
	negative        = level - 1
	positive        = ^(level | negative)
)

func (d depths) moves() bool     { return d&^level != 0 }
func (d depths) mayLock() bool   { return d&positive != 0 }
func (d depths) mayUnlock() bool { return d&negative != 0 }

// only reports whether d has members, all of them in set.
func (d depths) only(set depths) bool { return d != 0 && d&^set == 0 }

// plus returns every sum of a member of d and one of e. An empty e adds nothing.
func (d depths) plus(e depths) (sum depths) {
	if !e.moves() {
		return d
	}
	for i := minDepth; i <= maxDepth; i++ {
		for j := minDepth; j <= maxDepth; j++ {
			if d&(1<<(i-minDepth)) != 0 && e&(1<<(j-minDepth)) != 0 {
				sum |= 1 << (min(max(i+j, minDepth), maxDepth) - minDepth)
			}
		}
	}
	return sum
}

// held reports whether the function may hold the lock at s. A lock that is
// taken under a condition is trusted to be taken when it is needed.
func (s *site) held() bool { return s.before.mayLock() }

func (s *site) takesLock() bool { return s.delta.mayLock() }

// after returns the lock's depth after s.
func (s *site) after() depths {
	if s.deferred() {
		return s.before
	}
	return s.before.plus(s.delta)
}

// heldAcross reports whether the lock may be held all the way from a to b.
func heldAcross(a, b *site) bool {
	return (a.held() || a.takesLock()) && (b.deferred() || b.held() && a.hold == b.hold)
}

func (c *checker) countLocks() {
	for _, f := range c.funcs {
		c.trackLock(f)
	}
	for _, f := range c.funcs {
		if f.isInit() && f.summary.Locks.mayLock() {
			c.initLocksMain, c.fact.LocksMain = true, true
		}
		f.locks = f.does((*site).takesLock)
		c.fact.Locks = c.fact.Locks || f.locks
	}
}

// lockDelta returns what a call of t adds to the depth.
func (c *checker) lockDelta(t target) depths {
	for _, r := range c.rulesOf(t.obj) {
		switch r.role {
		case locks:
			return deeper
		case unlocks:
			return shallow
		}
	}
	if t.fn == nil {
		return c.imported(t).Locks
	}
	c.trackLock(t.fn)
	return t.fn.summary.Locks
}

// trackLock finds the depth at each of f's nodes. A recursive call
// is taken to leave the depth as it is.
func (c *checker) trackLock(f *function) {
	if f.locksBegun {
		return
	}
	f.locksBegun = true
	for _, s := range f.sites {
		s.delta = level
		for i, t := range c.runAt(s) {
			if d := level.plus(c.lockDelta(t)); i > 0 && i < len(s.callees) {
				s.delta |= d // one callee or another
			} else {
				s.delta = s.delta.plus(d)
			}
		}
	}
	undoesCallee := false
	for _, s := range filter(f.sites, (*site).undoesCallee) {
		s.delta, undoesCallee = shallow, true
	}

	var failed depths // A lock that is kept on failure is none that callers can count on.
	f.starts[0].before, f.starts[0].atExit = level, level
	for work := []*site{f.starts[0]}; len(work) > 0; work = work[1:] {
		s := work[0]
		now, atExit := s.after(), s.atExit.plus(s.delta)
		if ret, ok := s.Instruction.(*ssa.Return); ok && fails(ret) && atExit.mayLock() {
			failed |= atExit
		} else if ok {
			f.summary.Locks |= atExit
		}
		for _, next := range s.next {
			if now&^next.before != 0 || atExit&^next.atExit != 0 {
				next.before, next.atExit = next.before|now, next.atExit|atExit
				work = append(work, next)
			}
		}
	}
	if f.summary.Locks == 0 {
		f.summary.Locks = failed
	}
	if undoesCallee && f.summary.Locks&level != 0 && !f.does((*site).isLock) {
		f.summary.Locks = level // The other depths come from paths that the callee's error rules out.
	}
	for _, s := range f.nodes {
		s.markHold()
	}
}

// undoesCallee reports whether s calls the function that an earlier call returned with the lock held.
func (s *site) undoesCallee() bool {
	if !s.opaque() {
		return false
	}
	from := s.call().Value
	if result, ok := from.(*ssa.Extract); ok {
		from = result.Tuple
	}
	call, ok := from.(*ssa.Call)
	return ok && s.in.siteOf[call].takesLock()
}

// markHold marks the nodes that are joined to s by edges along which the lock may be held.
func (s *site) markHold() {
	for work := []*site{s}; len(work) > 0; work = work[1:] {
		if at := work[0]; at.hold == nil {
			at.hold = s
			if at.after().mayLock() {
				work = append(work, at.next...)
			}
			work = append(work, filter(at.prev, func(prev *site) bool { return prev.after().mayLock() })...)
		}
	}
}

func (s *site) isLock() bool   { return !s.spawns() && s.calls("runtime.LockOSThread") }
func (s *site) isUnlock() bool { return !s.spawns() && s.calls("runtime.UnlockOSThread") }
