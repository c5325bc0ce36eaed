package threadvet

// An effect starts at a call that a rule describes, and is passed from callee to
// caller for as long as it is the caller's business:
//
//	func enter(fd int) { unix.Setns(fd, 0) }   // passes on "changes namespaces"
//	func visit(a, b int) {                     // contains it, and is checked for the lock
//		enter(a)
//		defer enter(b)
//	}
//
// findEffects gives each site of a function its effects, the checks look at them,
// and summarize keeps the rest for the function's callers.

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// An effect is something that a call does to its thread, or needs from it.
type effect struct {
	Role    role
	State   string
	Kinds   int64    // which namespaces it concerns, as flags of clone(2)
	Path    []string // the calls that lead to it, ending with the one that a rule describes
	Final   bool     // it cannot be the undoing of an earlier change
	Guessed bool     // it may be innocent, and so counts only as half of a pair
	Locked  bool     // a function on the path holds the lock for it
	Fatal   bool     // if it fails, a function on the path does not return

	source *site // where it enters this package
}

func (e effect) name() string { return e.Path[len(e.Path)-1] }

// A step is an effect at a site.
type step struct {
	*site
	effect
}

// unlocked reports whether neither the function nor its callees lock for the step.
func (s step) unlocked() bool { return !s.Locked && !s.held() }

// anyState matches every state in steps and has.
const anyState = "*"

func (e effect) is(state string, roles ...role) bool {
	return (state == anyState || e.State == state) && slices.Contains(roles, e.Role)
}

// has reports whether s has an effect on a state with one of the roles.
func (s *site) has(state string, roles ...role) bool {
	return slices.ContainsFunc(s.effects, func(e effect) bool { return e.is(state, roles...) })
}

// steps returns f's effects on a state that have one of the roles.
func (f *function) steps(state string, roles ...role) (all []step) {
	for _, s := range f.sites {
		for _, e := range s.effects {
			if e.is(state, roles...) {
				all = append(all, step{s, e})
			}
		}
	}
	return all
}

// where returns the nodes of f that pass a test, as steps with no effect.
func (f *function) where(test func(*site) bool) (all []step) {
	for _, s := range filter(f.nodes, test) {
		all = append(all, step{site: s})
	}
	return all
}

func (f *function) does(test func(*site) bool) bool { return slices.ContainsFunc(f.sites, test) }

// states returns the states on which f has an effect with one of the roles.
func (f *function) states(roles ...role) (all []string) {
	for _, s := range f.steps(anyState, roles...) {
		all = append(all, s.State)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *checker) findEffects(s *site) {
	if store, ok := s.Instruction.(*ssa.Store); ok {
		if name := fieldName(store.Addr); !isZero(store.Val) {
			s.effects = s.apply(c.rulesFor(name), name[strings.LastIndex(name, ".")+1:], nil)
		}
		return
	}
	if s.foreign != "" && !s.spawns() {
		args := s.call().Args
		if strings.HasPrefix(s.foreign, "SYS_") {
			args = args[1:] // The first is its number.
		}
		s.effects = s.apply(c.foreignRules(s.foreign, len(args) == 0), s.foreignLabel(), args)
	}
	for _, t := range c.runAt(s) {
		s.effects = append(s.effects, c.effectsOf(t, s)...)
	}
	// A thread that is kept for a child counts wherever it runs.
	for _, h := range c.handovers(s) {
		for _, e := range c.effectsOf(h.target, s) {
			if e.Role == startsChild {
				e.Locked = e.Locked || h.place.locked()
				s.effects = append(s.effects, e)
			}
		}
	}
	s.findProcEffects()
}

// effectsOf returns the effects of a call of t, which s makes or arranges.
func (c *checker) effectsOf(t target, s *site) []effect {
	if rules := c.rulesOf(t.obj); rules != nil {
		var args []ssa.Value
		if slices.Contains(s.callees, t) {
			args = s.call().Args
		}
		return s.apply(rules, c.label(t.obj), args)
	}
	effects := c.imported(t).Effects
	if t.fn != nil {
		c.analyze(t.fn)
		effects = t.fn.summary.Effects
	}
	effects = slices.Clone(effects)
	if t.fn != nil && slices.Contains(s.callees, t) {
		for _, r := range t.fn.relays {
			effects = append(effects, s.apply(r.rules, r.label, r.given(t.fn, s.call().Args))...)
		}
	}
	for i := range effects {
		e := &effects[i]
		if t.obj != nil {
			e.Path = shorten(slices.Concat([]string{c.label(t.obj)}, e.Path))
		}
		if e.source == nil {
			e.source = s
		}
	}
	return effects
}

// apply returns the effects that the rules give to a call with these arguments.
func (s *site) apply(rules []rule, label string, args []ssa.Value) (effects []effect) {
	s.in.relay(relay{filter(rules, func(r rule) bool { return r.when != nil && !r.when(args) }), label, args})
	for _, r := range rules {
		if r.role <= unlocks || r.when != nil && !r.when(args) {
			continue
		}
		e := effect{Role: r.role, State: r.state, Kinds: r.kindsIn(args), Path: []string{label}, Final: r.final, Guessed: r.guessed, source: s}
		if r.via != "" {
			e.Path = append(e.Path, r.via)
		}
		effects = append(effects, e)
	}
	return effects
}

// summarize keeps one effect of each sort that concerns f's callers.
func (f *function) summarize() {
	returns := backward(f.where((*site).returns), nil)
	for _, s := range f.sites {
		for _, e := range s.effects {
			e.Locked = e.Locked || s.held()
			e.Fatal = e.Fatal || e.is(namespaces, changes) && s.failureIsFatal(returns)
			if f.passesOn(e) {
				f.pass(e)
			}
		}
	}
}

func (f *function) passesOn(e effect) bool {
	switch e.Role {
	case returnsID, returnsPath: // checkProcPaths follows these values.
		return false
	case readsByID:
		return !e.Locked
	case marksChild, callsC:
		return !f.contains[e.State]
	case readsError, changes, opens: // These outlast f's own lock.
		return !f.contains[e.State] && !f.blamed[e.State]
	case closes, uses, expects, needsLock:
		return !f.contains[e.State] && !f.blamed[e.State] && !e.Locked
	}
	return true
}

// pass adds e to f's summary, or merges it with one like it.
func (f *function) pass(e effect) {
	for i := range f.summary.Effects {
		if old := &f.summary.Effects[i]; old.is(e.State, e.Role) && old.Locked == e.Locked {
			old.Kinds |= e.Kinds
			old.Final = old.Final && e.Final
			return
		}
	}
	f.summary.Effects = append(f.summary.Effects, e)
}

// label returns a function's name as messages give it.
func (c *checker) label(fn *types.Func) string {
	if fn.Pkg() == nil || fn.Pkg() == c.Pkg {
		return memberName(fn)
	}
	return fn.Pkg().Name() + "." + memberName(fn)
}

func (s *site) foreignLabel() string {
	if fn := calledFunc(s.call()); fn != nil && madeByCgo(fn.Name()) {
		return s.foreign
	}
	return strings.Trim(strings.TrimPrefix(s.foreign, "C."), "()")
}
