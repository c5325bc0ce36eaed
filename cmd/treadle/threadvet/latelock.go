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
		c.report(finding{
			check:   "late-lock",
			pos:     early.pos(),
			problem: fmt.Sprintf("%s before the lock on line %d, which may lock another thread", describe(early.effect), c.line(lockAfter[early.site].site)),
			mend:    "call runtime.LockOSThread first",
			path:    c.pathTo(early),
		})
	}
}

const lockInInit = "call runtime.LockOSThread in an init function"

var (
	promisesMainThread = regexp.MustCompile(`(?i)\block\w*\b[^.]*\bmain\s+(OS\s+)?thread\b`)
	mentionsInit       = regexp.MustCompile(`\binit\b`)
)

func (c *checker) checkMainLocks() {
	keeps := make(map[*function]bool) // those that lock, go on to work, and never unlock
	for _, f := range c.funcs {
		keeps[f] = len(f.sites) > 1 && f.does((*site).isLock) && !f.does((*site).isUnlock)
	}
	for _, f := range c.funcs {
		c.checkMainLock(f, keeps)
	}
}

// checkMainLock reports a program that needs the main thread and does not lock
// it in time, and a library function that claims to lock it.
func (c *checker) checkMainLock(f *function, keeps map[*function]bool) {
	if c.isMain(f) && !c.fact.LocksMain {
		if needs := f.steps(anyState, needsMain, startsMain); needs != nil {
			s := needs[0]
			problem := "nothing keeps func main there"
			if !s.unlocked() {
				problem = "func main may have left it before it takes the lock"
			}
			c.report(finding{
				check:   "late-lock",
				pos:     s.pos(),
				problem: fmt.Sprintf("%s must run on the main thread, and %s", s.name(), problem),
				mend:    lockInInit,
				path:    c.pathTo(s),
				fix:     addInit(f),
			})
		}
		return
	}
	// What the package imports may differ between systems, so only its own init counts.
	doc := f.doc().Text()
	if c.initLocksMain || !f.exported() || !promisesMainThread.MatchString(doc) || mentionsInit.MatchString(doc) {
		return
	}
	for _, s := range f.sites {
		if s.isLock() && keeps[f] || slices.ContainsFunc(s.callees, func(t target) bool { return keeps[t.fn] }) {
			c.report(finding{
				check:   "late-lock",
				pos:     s.pos(),
				problem: fmt.Sprintf("%s is documented to lock the main thread, but func main may have left that thread before it gets here", f.Name()),
				mend:    lockInInit,
			})
			return
		}
	}
}
