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
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A need is a state that the functions of some holder use or end, and do not set up.
type need struct {
	state  string
	holder types.Object // a type with methods, a function with literals, or nil for the whole package
}

// findNeeds returns a step for each need of the functions that anyone may call.
func (c *checker) findNeeds() map[need]step {
	needs := make(map[need]step)
	for _, f := range filter(c.funcs, func(f *function) bool { return f.origin != nil && !c.inTest(f.Pos()) }) {
		var holder types.Object
		switch {
		case f.Parent() != nil && f.flow.escapes:
			holder = f.Parent().Object()
		case f.exported() && receiverType(f) != nil:
			holder = receiverType(f)
		}
		setUp := filter(f.steps(anyState, opens), func(s step) bool { return !s.Guessed })
		for _, s := range f.steps(anyState, closes, uses, expects, changes) {
			putsBack := f.Signature.Params().Len() == 0 && (f.Parent() != nil || undoingName.MatchString(f.Name()))
			if s.Role == changes && !putsBack || s.Role == expects && s.State != com || f.contains[s.State] && s.Role != closes ||
				slices.ContainsFunc(setUp, func(own step) bool { return own.State == s.State }) {
				continue
			}
			if holder != nil {
				needs[need{s.State, holder}] = s
			}
			if f.exposed() && s.Role != changes && !s.Guessed && !states[s.State].callersLock && !c.callersLock {
				needs[need{s.State, nil}] = s
			}
		}
	}
	return needs
}

var undoingName = regexp.MustCompile(`(?i)^(re(lease|store|set|vert)|close|stop|end|allow|exit|leave|un[a-z]+|dis)`)

// checkLeftToMethods reports a function that sets a state up and returns with no lock, although a method
// of its type, a function that it returns, or another of the package's, needs the state.
func (c *checker) checkLeftToMethods() {
	needs := c.findNeeds()
	for _, f := range c.funcs {
		inInit := f.isInit() && !c.fact.LocksMain
		if !f.exposed() && !inInit || f.summary.Locks.mayLock() || c.inTest(f.Pos()) {
			continue
		}
		for _, first := range f.steps(anyState, opens, changes) {
			if f.contains[first.State] || first.reported || first.source.in.isInit() && first.source.in != f || first.isBinding() || first.deferred() ||
				first.Role == changes && (!first.unlocked() || first.passesOn() && speaksOfThreads(c.commentsOn(f))) {
				continue
			}
			for _, holder := range holdersFor(f, c.resultType(f)) {
				last, ok := needs[need{first.State, holder}]
				if !ok || last.in == f || first.Guessed && last.Role != closes || last.Role == expects && first.Kinds != singleThreaded || !inInit && !c.blame(f, first.effect) {
					continue
				}
				name, _, _ := strings.Cut(f.Name(), "#") // as in init#1
				problem := fmt.Sprintf("%s, and %s returns with no lock, although %s on line %d must run on that thread: %s",
					describe(first.effect), name, last.name(), c.line(last.site), harm(first.effect))
				c.reportStep("thread-state", first, problem, "stay locked until then, or say in the doc comment that callers must lock the thread", nil)
			}
		}
	}
}

// holdersFor returns the holders whose needs f may be there to meet. Only the
// outermost function leaves a state to the whole package.
func holdersFor(f *function, result *types.TypeName) (all []types.Object) {
	if f.Object() != nil {
		all = append(all, f.Object())
	}
	for _, named := range filter([]*types.TypeName{receiverType(f), result}, func(named *types.TypeName) bool { return named != nil }) {
		all = append(all, named)
	}
	if (f.isInit() || f.origin.root == f && !f.origin.certain()) && f.steps(anyState, closes) == nil {
		all = append(all, nil)
	}
	return all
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
	owners, apartment := c.findOwners(), c.findApartment()
	for _, f := range c.funcs {
		if !f.exposed() || f.origin.root != f || c.inTest(f.Pos()) || !f.exported() && !f.origin.certain() {
			continue // One that is only stored is most likely a callback, which runs on the thread.
		}
		setUp := f.states(opens, needsLock)
		for _, s := range f.steps(anyState, uses, expects, closes) {
			if s.Role == closes && !s.Guessed && s.State != messages {
				s.Role = uses
			}
			owner := owners[ownership{s.State, s.Role}]
			if owner == nil && s.State == com && s.Role != closes && f.origin.place.detached() {
				owner = apartment
			}
			if owner == nil || s.Guessed && s.State == com && !f.origin.certain() || f.blamed[s.State] || !s.unlocked() || s.isBinding() || slices.Contains(setUp, s.State) || c.runsOnWindow(f, s.State) {
				continue
			}
			f.blamed[s.State] = true
			problem := fmt.Sprintf("%s, which %s sets up", describe(s.effect), owner.Name())
			if s.Role == expects && owner.contains[com] && owner.Parent() == nil && !c.onlyIn(owner, place.detached) {
				c.reportStep("thread-state", s, problem+" and ends again before it returns", "lock the thread and set it up here", nil)
			} else {
				c.reportStep("wrong-goroutine", s, problem+" on its own thread, but this runs "+f.origin.where(), sendToOwner, nil)
			}
		}
	}
}

// checkFreshThreads reports a goroutine that locks a thread of its own, and relies
// there on a state that its package sets up only elsewhere.
func (c *checker) checkFreshThreads() {
	setUp := make(map[string]bool)
	for _, f := range c.funcs {
		for _, s := range f.steps(anyState, opens) {
			setUp[s.State] = setUp[s.State] || !s.Guessed
		}
	}
	for _, f := range c.funcs {
		if !f.locks || !c.onlyIn(f, place.detached) || f.does((*site).hidesSetUp) {
			continue
		}
		own := make(map[string]bool)
		for _, s := range f.steps(anyState, opens, needsLock) {
			own[s.State] = own[s.State] || !s.Guessed || s.State != messages
		}
		starter := c.bySSA[f.flow.operands[0].instr.Parent()]
		for _, s := range f.steps(anyState, uses, closes) {
			elsewhere := setUp[s.State] && (states[s.State].private || s.State == glContext) && s.State != com
			if s.State == messages { // Any thread can have a queue, so only the starter's windows count.
				elsewhere = slices.ContainsFunc(starter.steps(messages, opens), func(s step) bool { return !s.Guessed && !s.Locked })
			}
			if elsewhere && s.held() && !s.Guessed && !own[s.State] && !f.blamed[s.State] {
				f.blamed[s.State] = true
				c.reportStep("wrong-goroutine", s, describe(s.effect)+", but this goroutine locks a thread of its own, and does not set that up there", sendToOwner, nil)
			}
		}
	}
}

// hidesSetUp reports whether s may set up a state that its effects do not show.
func (s *site) hidesSetUp() bool {
	return !s.deferred() && (s.dynamic() || s.has("", startsChild) || slices.ContainsFunc(s.callees, func(t target) bool {
		if t.fn != nil {
			return t.fn.maySetUp && !s.has(messages, closes) // A message loop shows what it does.
		}
		return s.call().IsInvoke() && t.obj.Pkg() != nil && !isStandard(t.obj.Pkg().Path())
	}))
}

// runsOnWindow reports whether the state is a message queue, and f part of a toolkit or a method of a type
// that holds another package's window. Such functions are called on the thread that made the window.
func (c *checker) runsOnWindow(f *function, state string) bool {
	if state != messages || receiverType(f) == nil || f.origin.certain() {
		return false
	}
	if c.toolkit {
		return true
	}
	holder, ok := receiverType(f).Type().Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(holder.Fields()), func(field *types.Var) bool {
		return slices.ContainsFunc(typeutil.IntuitiveMethodSet(field.Type(), nil), func(method *types.Selection) bool {
			effects := c.imported(target{obj: method.Obj().(*types.Func)}).Effects
			return slices.ContainsFunc(effects, func(e effect) bool { return e.is(messages, uses) })
		})
	})
}

// findApartment returns a function that sets up a single-threaded COM apartment, unless the package sets up another kind too.
func (c *checker) findApartment() (found *function) {
	for _, f := range filter(c.funcs, func(f *function) bool { return !c.inTest(f.Pos()) }) {
		for _, s := range filter(f.steps(com, opens), func(s step) bool { return s.source == s.site }) {
			if s.Kinds != singleThreaded {
				return nil
			}
			found = f
		}
	}
	return found
}

// findToolkit reports whether the package locks a thread, and makes too many kinds of window to be a program's own.
func (c *checker) findToolkit() bool {
	makers := filter(c.funcs, func(f *function) bool {
		return f.does(func(s *site) bool {
			return s.call() != nil && calledFunc(s.call()) != nil && strings.HasPrefix(calledFunc(s.call()).Name(), "CreateWindow")
		})
	})
	return c.fact.Locks && len(makers) >= minHabit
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
			if s.State == com && (f.Parent() == nil && !ownGoroutine || s.Kinds == singleThreaded) {
				owners[ownership{s.State, expects}] = f
			}
		}
	}
	return owners
}
