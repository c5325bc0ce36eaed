package threadvet

// A package may set a state up on a thread of its own. Neither its callers nor its
// other goroutines are on that thread, whatever lock they hold:
//
//	go func() { runtime.LockOSThread(); syscall.PtraceAttach(pid); serve() }()
//	syscall.PtraceCont(pid, 0) // fails with ESRCH

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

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
			binds := s.isBinding() || s.Guessed && s.State == com && !f.origin.certain() // as a wrapper of a COM method does
			if owner == nil || binds || f.blamed[s.State] || !s.unlocked() || slices.Contains(setUp, s.State) || c.runsOnWindow(f, s.State) {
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
	hiddenContext := false // A call that cannot be followed may make an OpenGL context current.
	for _, f := range c.funcs {
		for _, s := range f.steps(anyState, opens) {
			setUp[s.State] = setUp[s.State] || !s.Guessed
			hiddenContext = hiddenContext || s.State == glContext && (f.flow.escapes || f.calledUnseen)
		}
	}
	for _, f := range c.funcs {
		if !f.locks || !c.onlyIn(f, place.detached) {
			continue
		}
		own := make(map[string]bool)
		for _, s := range f.steps(anyState, opens, needsLock) {
			own[s.State] = own[s.State] || !s.Guessed || s.State != messages
		}
		hides := f.does((*site).hidesSetUp)
		starter := c.bySSA[f.flow.operands[0].instr.Parent()]
		for _, s := range f.steps(anyState, uses, closes) {
			elsewhere := setUp[s.State] && (states[s.State].private || s.State == glContext) && s.State != com
			if s.State == messages { // Any thread can have a queue, so only the starter's windows count.
				elsewhere = slices.ContainsFunc(starter.steps(messages, opens), func(s step) bool { return !s.Guessed && !s.Locked })
			}
			if elsewhere && s.held() && (!hides || s.State == glContext && !hiddenContext) && !s.Guessed && !own[s.State] && !f.blamed[s.State] {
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
