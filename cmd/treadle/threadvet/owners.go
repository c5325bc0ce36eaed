package threadvet

// A state that outlasts a call ties later calls to the same thread. No function
// has the whole sequence, so these checks look at the package:
//
//	func Open() *Session      { ole.CoInitialize(0); return new(Session) }
//	func (s *Session) Close() { ole.CoUninitialize() } // may run on another thread

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
)

// checkLeftToMethods reports a function that sets a state up and returns with no
// lock, although a method of its type, or a function that it returns, needs the state.
func (c *checker) checkLeftToMethods() {
	type need struct {
		state string
		of    types.Object // a type, or the function that has the literal
	}
	needs := make(map[need]step)
	for _, f := range c.funcs {
		of := types.Object(receiverType(f))
		if f.Parent() != nil && f.flow.escapes {
			of = f.Parent().Object()
		}
		for _, s := range f.steps(anyState, closes, uses, changes) {
			if (s.Role != changes || f.Parent() != nil) && !f.contains[s.State] && f.steps(s.State, opens) == nil && f.origin != nil && (f.exported() || f.Parent() != nil) {
				needs[need{s.State, of}] = s
			}
		}
	}
	for _, f := range c.funcs {
		if !f.exposed() || f.Object() == nil || f.summary.Locks.mayLock() || c.inTest(f.Pos()) {
			continue
		}
		for _, first := range f.steps(anyState, opens, changes) {
			if f.contains[first.State] || f.blamed[first.State] || first.reported || first.isBinding() || first.deferred() || first.Role == changes && !first.unlocked() {
				continue
			}
			for _, of := range []types.Object{f.Object(), receiverType(f), c.resultType(f)} {
				if last, ok := needs[need{first.State, of}]; ok && of != (*types.TypeName)(nil) && (!first.Guessed || last.Role == closes) && c.blame(f, first.effect) {
					problem := fmt.Sprintf("%s, and %s returns with no lock, although %s on line %d must run on that thread: %s", describe(first.effect), f.Name(), last.name(), c.line(last.site), harm(first.effect))
					c.reportStep("thread-state", first, problem, "stay locked until then, or say in the doc comment that callers must lock the thread", nil)
				}
			}
		}
	}
}

func receiverType(f *function) *types.TypeName {
	if recv := f.Signature.Recv(); recv != nil {
		return namedOf(recv.Type())
	}
	return nil
}

// checkPrivateStates reports a function that needs a state which its package
// sets up elsewhere, under a lock that the function's caller cannot hold.
func (c *checker) checkPrivateStates() {
	owners := c.findOwners()
	for _, f := range c.funcs {
		if !f.exposed() || f.origin.root != f || c.inTest(f.Pos()) || !f.exported() && !f.origin.certain() {
			continue // One that is only stored is most likely a callback, which runs on the thread.
		}
		setUp := f.states(opens, needsLock)
		for _, s := range f.steps(anyState, uses, expects) {
			owner := owners[ownership{s.State, s.Role}]
			if owner == nil || f.blamed[s.State] || !s.unlocked() || s.isBinding() || slices.Contains(setUp, s.State) {
				continue
			}
			f.blamed[s.State] = true
			problem := fmt.Sprintf("%s, which %s sets up", describe(s.effect), owner.Name())
			if s.Role == expects {
				c.reportStep("thread-state", s, problem+" and ends again before it returns", "lock the thread and set it up here", nil)
			} else {
				c.reportStep("wrong-goroutine", s, problem+" on a thread that it locks, but this runs on the caller's thread", sendToOwner, nil)
			}
		}
	}
}

// An ownership is a state, and the role of the steps that cannot do without its owner's thread.
type ownership struct {
	state string
	role  role
}

// findOwners finds the functions that set a state up under a lock of their own,
// and are not seen to run their caller's code there.
func (c *checker) findOwners() map[ownership]*function {
	owners := make(map[ownership]*function)
	for _, f := range slices.Backward(c.funcs) {
		if c.inTest(f.Pos()) || !f.does((*site).isLock) || slices.ContainsFunc(c.callbacks(f), func(r callback) bool { return r.Place.locked() }) {
			continue
		}
		ownGoroutine := c.onlyIn(f, place.detached)
		for _, s := range f.steps(anyState, opens) {
			if !states[s.State].private || !s.held() || !f.contains[s.State] && !ownGoroutine {
				continue
			}
			owners[ownership{s.State, uses}] = f
			// While a goroutine keeps the state up, the default of the process may do.
			if f.Parent() == nil && !ownGoroutine && s.State == com {
				owners[ownership{s.State, expects}] = f
			}
		}
	}
	return owners
}

// A function with such a name is the one that the thread itself runs.
var runsLoop = regexp.MustCompile(`^(Run|Main|Loop|Init)`)

// checkUnsent reports a function that does thread-bound work itself, although it runs on a
// goroutine and sends other such work away, or although most methods of its type send theirs.
func (c *checker) checkUnsent() {
	type habit struct {
		state string
		of    *types.TypeName
	}
	sending, direct := make(map[habit]int), make(map[habit]int)
	sends, onThread := make(map[*function][]string), make(map[*function]bool)
	for _, f := range c.funcs {
		if f.Parent() != nil && (f.flow.escapes || c.onlyIn(f, func(p place) bool { return p == unknown || p.locked() })) {
			sender := c.bySSA[f.Parent()]
			sends[sender] = append(sends[sender], f.states(needsMain, uses)...)
			for _, s := range f.sites {
				for _, t := range s.callees {
					onThread[t.fn] = true
				}
			}
		}
	}
	for _, f := range filter(c.funcs, (*function).exported) {
		for _, state := range slices.Compact(sends[f]) {
			sending[habit{state, receiverType(f)}]++
		}
		for _, state := range f.states(needsMain, uses) {
			direct[habit{state, receiverType(f)}]++
		}
	}
	for _, f := range c.funcs {
		if onThread[f] || c.asksForLock(f) || c.inTest(f.Pos()) || f.steps(anyState, startsMain, opens, closes) != nil || runsLoop.MatchString(f.Name()) {
			continue
		}
		for _, s := range f.steps(anyState, needsMain, uses) {
			h, why := habit{s.State, receiverType(f)}, ""
			switch {
			case f.blamed[s.State] || s.reported || !s.unlocked() || s.State == treadleThread || s.State == treadleInit:
				continue
			case s.source.in != f && slices.Contains(sends[s.source.in], s.State): // That function has the better line.
				continue
			case f.origin != nil && f.origin.place.detached() && slices.Contains(sends[f], s.State):
				why = fmt.Sprintf("%s does not run there", f.origin.place)
			case f.exported() && sending[h] >= minHabit && sending[h] > direct[h]:
				why = fmt.Sprintf("%s does not send the work there, as %d others do", f.Name(), sending[h])
			default:
				continue
			}
			f.blamed[s.State] = true
			c.reportStep("wrong-goroutine", s, s.name()+" must run on the library's thread, but "+why, sendToOwner, nil)
		}
	}
}
