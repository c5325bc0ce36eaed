package threadvet

// LockOSThread keeps the goroutine on whichever thread it has reached by then.
// What was done before may have been done to another:
//
//	ole.CoInitialize(0)
//	runtime.LockOSThread()
//
// In the same way, func main starts on the main thread only to leave it at any
// time. Only a lock in an init function keeps it there.

import (
	"fmt"
	"regexp"
	"slices"
)

func (c *checker) checkLateLock(f *function, state string) {
	if f.origin == nil {
		return
	}
	needed := later(f.steps(state, changes, uses, expects, closes))
	locks := f.where(func(s *site) bool { return s.isLock() && !s.deferred() && !s.held() && needed.has(s) })
	lockAfter, lockBefore := backward(locks, nil), forward(locks, nil)
	for _, early := range f.steps(state, changes, opens, readsByID) {
		if !early.unlocked() || early.deferred() || early.Guessed || !lockAfter.has(early.site) || lockBefore.has(early.site) ||
			f.blamed[state] || early.Role == readsByID && f.blamed[procEntry] {
			continue
		}
		f.blamed[state] = early.Role != readsByID
		problem := fmt.Sprintf("%s before the lock on line %d, which may lock another thread", describe(early.effect), c.line(lockAfter[early.site].site))
		c.reportStep("late-lock", early, problem, "call runtime.LockOSThread first", nil)
	}
}

const lockInInit = "call runtime.LockOSThread in an init function"

var (
	promisesMainThread = regexp.MustCompile(`(?i)\block\w*\b[^.]*\bmain\s+(OS\s+)?thread\b`)
	namesMainThread    = regexp.MustCompile(`(?i)\b(main|first|startup|initial)\s+(OS\s+)?thread\b`)
	leavesMainToOthers = regexp.MustCompile(`\b(called|caller|not|never)\b`)
	mentionsInit       = regexp.MustCompile(`\binit\b`)
)

// checkMainLocks reports code that counts on the main thread, and does not lock it in time.
func (c *checker) checkMainLocks() {
	for _, f := range c.funcs {
		switch offMain := c.offMain(f); {
		case c.isMain(f) && !c.fact.LocksMain && f.steps(anyState, needsMain, startsMain) != nil:
			c.checkMain(f)
		case len(offMain) > 0:
			s, mend := offMain[0], lockInInit
			if s.State == labels {
				mend = "use /proc/thread-self, under runtime.LockOSThread"
			}
			c.reportStep("late-lock", s, s.name()+" must run on the main thread, and nothing keeps "+f.Name()+" there", mend, nil)
		case f.isInit(), c.initLocksMain, c.Pkg.Name() == "main" && c.fact.LocksMain, c.inTest(f.Pos()):
		default: // A library's imports may differ between systems, so only its own init counts.
			c.checkPromise(f)
		}
	}
}

func (c *checker) checkMain(f *function) {
	first, why := f.steps(anyState, needsMain, startsMain)[0], "nothing keeps func main there"
	if !first.unlocked() {
		why = "func main may have left it before it takes the lock"
	}
	c.reportStep("late-lock", first, first.name()+" must run on the main thread, and "+why, lockInInit, addInit(f))
}

// offMain returns the steps that need the main thread, in a function whose callers cannot be seen. That is a fault in
// a program, as in one of its subcommands. In a library it is one only for a file in /proc, since no caller would guess it.
func (c *checker) offMain(f *function) []step {
	if !f.hasUnseenCallers() || c.fact.LocksMain || c.inTest(f.Pos()) {
		return nil
	}
	return filter(f.steps(anyState, needsMain, startsMain), func(s step) bool {
		return !s.Guessed && !f.blamed[s.State] && !s.ofTreadle() && (c.Pkg.Name() == "main" || s.State == labels && !speaksOfThreads(c.commentsOn(f)))
	})
}

// checkPromise reports a function that goes on to work under a lock which is for the main
// thread, as a comment says or the work shows.
func (c *checker) checkPromise(f *function) {
	locks := f.where((*site).takesLock)
	if locks == nil || len(f.sites) == 1 && locks[0].isLock() || f.Syntax() == nil {
		return
	}
	doc, above := f.doc().Text(), c.commentsIn(f.Syntax().Pos(), locks[0].pos())
	promised := f.exported() && f.summary.Locks.mayLock() && promisesMainThread.MatchString(doc)
	shown := namesMainThread.MatchString(above) || f.exposed() && !f.origin.certain() && slices.ContainsFunc(f.steps(anyState, startsMain), step.held)
	meant := promised || shown && locks[0].isLock() && !leavesMainToOthers.MatchString(doc+above)
	if meant && !mentionsInit.MatchString(doc+above) && (f.origin == nil || !f.origin.place.detached()) {
		problem := f.Name() + " means to lock the main thread, but func main may have left that thread before it gets here"
		c.reportStep("late-lock", locks[0], problem, lockInInit, nil)
	}
}
