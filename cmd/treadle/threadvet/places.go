package threadvet

// This file finds where a function value is run: in place, on a locked thread, or on another goroutine.

import (
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

func (c *checker) siteAt(o operand) *site { return c.bySSA[o.instr.Parent()].siteOf[o.instr] }

// placeOf returns where the function value at o is run, seen from o.
func (c *checker) placeOf(o operand) place {
	s := c.siteAt(o)
	p := unknown
	switch store, isStore := o.instr.(*ssa.Store); {
	case isStore:
		return placeIn(c.rulesFor(fieldName(store.Addr)))
	case o.arg == calleeOperand:
		p = inline
	case len(s.callees) == 1:
		p = c.placeOfParam(s.callees[0], o.arg)
	}
	if p == unknown && o.arg != calleeOperand && isLoopBody(arguments(s.call())[o.arg]) {
		p = inline
	}
	if p == inline && s.spawns() {
		return inGoroutine
	}
	return p
}

// isLoopBody reports whether v is the body of a loop over a function.
func isLoopBody(v ssa.Value) bool {
	closure, ok := v.(*ssa.MakeClosure)
	return ok && closure.Fn.(*ssa.Function).Synthetic == "range-over-func yield"
}

func placeIn(rules []rule) place {
	for _, r := range rules {
		if r.runs != unknown {
			return r.runs
		}
	}
	return unknown
}

var startsGoroutine = regexp.MustCompile(`^(Safe)?Go(Safe|With\w+)?$`)

func (c *checker) placeOfParam(t target, param int) place {
	if p := placeIn(c.rulesOf(t.obj)); p != unknown {
		return p
	}
	var runs []callback
	if t.fn != nil {
		runs = c.callbacks(t.fn)
	} else {
		runs = c.imported(t).Runs
	}
	for _, r := range runs {
		if r.Param == param {
			return r.Place
		}
	}
	// A package that has nothing to do with threads has no facts, but a name can say enough.
	if t.fn == nil && t.obj != nil && t.obj.Pkg() != nil && t.obj.Pkg() != c.Pkg && startsGoroutine.MatchString(t.obj.Name()) && !c.ImportPackageFact(t.obj.Pkg(), new(packageFact)) {
		return inGoroutine
	}
	return unknown
}

// imported returns the fact about a function of another package.
func (c *checker) imported(t target) (s summary) {
	if t.obj != nil && t.obj.Pkg() != nil && t.obj.Pkg() != c.Pkg {
		c.ImportObjectFact(t.obj, &s)
	}
	return s
}

// paramFlow returns where a parameter goes.
func (c *checker) paramFlow(f *function, param int) flow {
	w := flowWalker{checker: c}
	if i := len(f.Params) - f.Signature.Params().Len() + param; i < len(f.Params) {
		w.value(f.Params[i])
	}
	return w.flow
}

// callbacks returns where f runs those of its parameters that it is seen to run.
func (c *checker) callbacks(f *function) []callback {
	if !f.runsBegun {
		f.runsBegun = true
		for i := range f.Signature.Params().Len() {
			if isFunc(f.Signature.Params().At(i).Type()) {
				if p := c.placeWithin(f, c.paramFlow(f, i), nil); p != unknown {
					f.summary.Runs = append(f.summary.Runs, callback{Param: i, Place: p})
				}
			}
		}
	}
	return f.summary.Runs
}

// placeWithin returns where a value that flows within f is run, seen from f's
// caller. The literals in outer are those that the search has come through.
func (c *checker) placeWithin(f *function, fl flow, outer []*function) place {
	var places []place
	for _, o := range fl.operands {
		s, p := c.siteAt(o), c.placeOf(o)
		c.trackLock(s.in)
		switch {
		case p != inline:
		case s.held() && s.in != f && c.startsOnly(s.in):
			p = onWorker
		case s.held():
			p = onLocked
		case slices.Contains(outer, s.in):
			continue
		case s.in != f:
			p = c.placeWithin(f, s.in.flow, append(outer, s.in))
		}
		if p.locked() {
			return p
		}
		places = append(places, p)
	}
	if places = slices.Compact(places); fl.escapes || len(places) != 1 {
		return unknown
	}
	return places[0]
}

// startsOnly reports whether f is only ever started with a go statement.
func (c *checker) startsOnly(f *function) bool {
	return len(f.flow.operands) > 0 && !f.flow.escapes && !f.exported() &&
		!slices.ContainsFunc(f.flow.operands, func(o operand) bool { return o.arg != calleeOperand || !c.siteAt(o).spawns() })
}

// runAt returns the functions that a site runs before it ends: its callees,
// and the arguments that those call.
func (c *checker) runAt(s *site) []target {
	if s.call() == nil || s.spawns() {
		return nil
	}
	all := slices.Clip(s.callees)
	for i := range arguments(s.call()) {
		o := operand{s.Instruction, i}
		if given := c.targets[o]; given != nil && c.placeOf(o) == inline {
			all = append(all, given...)
		}
	}
	return all
}

// A handover is a function that a site has run elsewhere.
type handover struct {
	target
	operand
	place place
}

func (c *checker) handovers(s *site) (all []handover) {
	n := 1
	if call := s.call(); call != nil {
		n = len(arguments(call))
	}
	for i := calleeOperand; i < n; i++ {
		o := operand{s.Instruction, i}
		targets := c.targets[o]
		if i == calleeOperand {
			targets = s.callees
		}
		for _, t := range targets {
			if p := c.placeOf(o); p != inline && p != unknown {
				all = append(all, handover{t, o, p})
			}
		}
	}
	return all
}
