package threadvet

// Namespaces, credentials, a COM apartment and much else belong to a thread. A
// goroutine that sets them up without the lock can lose them at any moment, and
// leaves them to whichever goroutine runs there next:
//
//	unix.Setns(target, unix.CLONE_NEWNET)
//	defer unix.Setns(host, unix.CLONE_NEWNET) // may run on another thread
//
// A function that does one half only, as a thin binding does, is not at fault,
// since its caller has to hold the lock anyway. The fault lies with the function
// that has both halves, or else with the goroutine that nobody has locked.

import (
	"fmt"
	"slices"
)

// checkSequences reports a function that sets a state up, and puts it back or
// relies on it, with no lock across the two.
func (c *checker) checkSequences(f *function, state string) {
	if results := f.Signature.Results(); states[state].outlasts && results.Len() > 0 && pkgOf(results.At(0).Type()) == c.Pkg {
		return // It gives its caller a session or a window, and ends that itself only if it fails.
	}
	restores := f.restores(state)
	f.contains[state] = f.contains[state] || restores != nil
	for _, seq := range slices.Concat(restores, c.reliances(f, state)) {
		if first := seq.first; !first.Locked && !heldAcross(first.site, seq.last.site) && c.blame(f, first.effect) {
			c.report(finding{
				check:   "thread-state",
				pos:     first.pos(),
				problem: fmt.Sprintf("%s with no lock held until %s: %s", describe(first.effect), seq.last.Path[0], harm(first.effect)),
				mend:    mendFor(first.effect),
				path:    c.pathTo(first),
				fix:     fixFor(f, first.effect),
			})
		}
	}
}

func mendFor(e effect) string {
	if e.Role == changes {
		return "call runtime.LockOSThread first, and unlock only once the change is undone"
	}
	return lockAround
}

// fixFor locks the whole function, if that is certain to be right. When a changed
// thread may be unlocked is for the author to say.
func fixFor(f *function, e effect) *edit {
	if e.Role != changes && e.Role != needsLock {
		return lockFunction(f, true)
	}
	if f.origin != nil && f.origin.root == f && f.origin.place == inGoroutine && len(f.flow.operands) == 1 && f.Parent() != nil {
		return lockFunction(f, false) // The thread ends with the goroutine.
	}
	return nil
}

// checkUnlockedOrigins reports what is left to a goroutine that holds no lock.
func (c *checker) checkUnlockedOrigins() {
	for _, f := range c.funcs {
		if f.origin == nil || f.origin.root != f || !c.lastToLock(f) {
			continue
		}
		if c.isMain(f) && f.steps(anyState, needsMain, startsMain) != nil {
			continue // checkMainLock reports the cause.
		}
		used := f.states(uses, expects, closes)
		for _, s := range f.steps(anyState, changes, needsLock, opens, uses, closes) {
			if f.blamed[s.State] || !s.unlocked() || s.State == treadleThread || !f.origin.certain() && s.Role != changes {
				continue
			}
			if s.Role == opens && !slices.Contains(used, s.State) || s.Guessed && s.Role != needsLock {
				continue
			}
			f.blamed[s.State] = true
			found := finding{
				check:   "thread-state",
				pos:     s.pos(),
				problem: fmt.Sprintf("%s, but the goroutine is not locked to its thread: %s", describe(s.effect), harm(s.effect)),
				mend:    mendFor(s.effect),
				path:    c.pathTo(s),
			}
			if (s.Role == uses || s.Role == closes) && f.origin.place.detached() && f.steps(s.State, opens, changes) == nil {
				found.check = "wrong-goroutine"
				found.problem = fmt.Sprintf("%s, but %s runs on any thread", describe(s.effect), f.origin.place)
				found.mend = sendToOwner
			} else {
				found.fix = fixFor(f, s.effect)
			}
			c.report(found)
		}
	}
	c.checkPrivateStates()
}

// checkPrivateStates reports an exported function that needs a state which its
// package sets up elsewhere, under a lock that the function's caller cannot hold.
func (c *checker) checkPrivateStates() {
	type need struct {
		state string
		role  role
	}
	owners := make(map[need]*function)
	for _, f := range c.funcs {
		if !f.exported() || f.origin == nil || f.origin.root != f || f.origin.certain() || c.inTest(f.Pos()) || c.usedInPackage(f) {
			continue
		}
		setUp := f.states(opens, closes, needsLock)
		for _, s := range f.steps(anyState, uses, expects) {
			if !states[s.State].private || f.blamed[s.State] || !s.unlocked() || slices.Contains(setUp, s.State) {
				continue
			}
			owner, ok := owners[need{s.State, s.Role}]
			if !ok {
				owner = c.ownerOf(s.effect)
				owners[need{s.State, s.Role}] = owner
			}
			if owner == nil {
				continue
			}
			f.blamed[s.State] = true
			found := finding{
				check:   "wrong-goroutine",
				pos:     s.pos(),
				problem: fmt.Sprintf("%s, which %s sets up on a thread that it locks, but this runs on the caller's thread", describe(s.effect), owner.Name()),
				mend:    sendToOwner,
				path:    c.pathTo(s),
			}
			if s.Role == expects {
				found.check = "thread-state"
				found.problem = fmt.Sprintf("%s, which %s sets up and ends again before it returns", describe(s.effect), owner.Name())
				found.mend = "lock the thread and set it up here"
			}
			c.report(found)
		}
	}
}

func (c *checker) usedInPackage(f *function) bool {
	return f.flow.escapes || slices.ContainsFunc(f.flow.operands, func(o operand) bool { return !c.inTest(o.instr.Parent().Pos()) })
}

// ownerOf returns a function that has the whole life of e's state under its lock,
// and is not seen to run its caller's code there.
func (c *checker) ownerOf(e effect) *function {
	for _, f := range c.funcs {
		if !f.contains[e.State] || c.inTest(f.Pos()) || slices.ContainsFunc(c.callbacks(f), func(r callback) bool { return r.Place.locked() }) {
			continue
		}
		// While a goroutine keeps the state up, the default of the process may do.
		if e.Role == expects && (f.Parent() != nil || c.onlyIn(f, place.detached) || f.steps(e.State, expects) != nil) {
			continue
		}
		if slices.ContainsFunc(f.steps(e.State, opens), step.held) {
			return f
		}
	}
	return nil
}
