package threadvet

// Namespaces, credentials, a COM apartment and much else belong to a thread. A
// goroutine that sets them up without the lock can lose them at any moment, and
// leaves them to whichever goroutine runs there next:
//
//	unix.Setns(target, unix.CLONE_NEWNET)
//	defer unix.Setns(host, unix.CLONE_NEWNET) // may run on another thread
//
// A thin binding, which does one step and no more, is not at fault, since its
// caller has to hold the lock anyway. The fault lies with the function that goes
// on to a second step, or else with the goroutine that nobody has locked.

import (
	"fmt"
	"go/types"
	"slices"
)

// checkSequences reports a function that sets a state up, and puts it back or
// relies on it, with no lock across the two.
func (c *checker) checkSequences(f *function, state string) {
	sequences := f.restores(state)
	// A function that returns a session or a window ends that itself only if it fails.
	whole := sequences != nil && (!states[state].outlasts || c.resultType(f) == nil)
	f.contains[state] = f.contains[state] || whole
	if sequences = append(sequences, f.reliances(state)...); !whole {
		sequences = append(sequences, f.followUps(state)...)
	}
	before := earlier(f.steps(state, opens))
	shown := make(map[string]bool) // Each way to set the state up may need a lock of its own.
	for _, seq := range sequences {
		first := seq.first
		another := len(shown) > 0 && !shown[first.name()] && first.Role == opens && !first.Guessed && !before.has(first.site)
		// A change that a callee has made under its own lock is a matter for checkDirtyUnlock.
		if first.Locked && first.Role == changes || heldAcross(first.site, seq.last.site) || !another && !c.blame(f, first.effect) {
			continue
		}
		shown[first.name()] = true
		problem := fmt.Sprintf("%s with no lock held until %s: %s", describe(first.effect), c.calleeName(seq.last), harm(first.effect))
		c.reportStep("thread-state", first, problem, mendFor(first.effect), fixFor(f, first.effect, whole))
	}
}

// resultType returns the type of f's first result, if the package declares it.
func (c *checker) resultType(f *function) *types.TypeName {
	if results := f.Signature.Results(); results.Len() > 0 && pkgOf(results.At(0).Type()) == c.Pkg {
		return namedOf(results.At(0).Type())
	}
	return nil
}

func mendFor(e effect) string {
	if e.Role == changes {
		return "call runtime.LockOSThread first, and unlock only once the change is undone"
	}
	return lockAround
}

// fixFor locks the whole function, if that is certain to be right. When a changed
// thread may be unlocked is for the author to say.
func fixFor(f *function, e effect, whole bool) *edit {
	if e.Role != changes && e.Role != needsLock && (whole || f.origin.certain() && f.origin.root == f) {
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
			continue // checkMain reports the cause.
		}
		used := f.states(uses, expects, closes)
		for _, s := range f.steps(anyState, changes, needsLock, opens, uses, closes) {
			if f.blamed[s.State] || s.reported || !s.unlocked() || s.State == treadleThread || !f.origin.certain() && s.Role != changes && s.Role != needsLock {
				continue
			}
			if s.Role == opens && !slices.Contains(used, s.State) || s.Guessed && s.Role != needsLock || c.runsOnWindow(f, s.State) {
				continue
			}
			f.blamed[s.State] = true
			setsUp := slices.ContainsFunc(f.steps(s.State, opens, changes), func(s step) bool { return !s.Guessed })
			if (s.Role == uses || s.Role == closes) && f.origin.place.detached() && !setsUp {
				c.reportStep("wrong-goroutine", s, fmt.Sprintf("%s, but %s runs on any thread", describe(s.effect), f.origin.place), sendToOwner, nil)
				continue
			}
			problem := fmt.Sprintf("%s, but the goroutine is not locked to its thread: %s", describe(s.effect), harm(s.effect))
			c.reportStep("thread-state", s, problem, mendFor(s.effect), fixFor(f, s.effect, false))
		}
	}
}
