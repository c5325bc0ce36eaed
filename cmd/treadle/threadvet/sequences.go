package threadvet

// This file finds the steps of one function that belong together, and so must run on one thread.

import (
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A sequence is a step that sets a state, and a later one that undoes it or relies on it.
type sequence struct{ first, last step }

// restores returns the sequences that put a state back. A second change does so
// if it is deferred, if the old state was read beforehand, or if it resets the first.
func (f *function) restores(state string) (all []sequence) {
	firsts := earlier(filter(f.steps(state, changes, opens), func(s step) bool { return !s.deferred() }))
	saved := earlier(f.steps(state, reads, readsByID))
	resets := f.resets(state)
	for _, last := range f.steps(state, changes, closes) {
		first, ok := firsts[last.site]
		switch {
		case !ok || last.Final:
		case last.Role == closes, first.Role == changes && (last.deferred() || saved.has(first.site) || first.has(state, reads, readsByID)):
			all = append(all, sequence{first, last})
		case resets.has(last.site):
			all = append(all, sequence{resets[last.site], last})
		}
	}
	return all
}

// resets finds each change that repeats an earlier call with one other
// argument, after some work that the earlier one was for.
func (f *function) resets(state string) nearest {
	all := f.steps(state, changes)
	inputs := inputsOf(all)
	byName := make(map[string][]step)
	for _, s := range all {
		byName[s.name()] = append(byName[s.name()], s)
	}
	found := make(nearest)
	for _, same := range byName {
		if len(same) < 2 {
			continue
		}
		before := forward(same, nil)
		work := f.where(func(s *site) bool {
			return before.has(s) && !inputs[s.Instruction] && !s.has(state, changes) && s.doesWork()
		})
		afterWork := forward(work, func(s *site) bool {
			return slices.ContainsFunc(s.effects, func(e effect) bool { return e.name() == same[0].name() })
		})
		for _, last := range same {
			if first, ok := before[last.site]; ok && afterWork.has(last.site) && slices.Equal(first.Path, last.Path) && differences(first.call(), last.call()) <= 1 {
				found[last.site] = first
			}
		}
	}
	return found
}

var logsText = regexp.MustCompile(`^(?i:debug|info|warn|error|print|log|fatal|panic|trace|wrap|with)`)

// doesWork reports whether s is a call that does more than log or tidy up.
func (s *site) doesWork() bool {
	if _, ok := s.Instruction.(*ssa.Call); !ok {
		return false
	}
	if fn := calledFunc(s.call()); fn != nil {
		return !logsText.MatchString(fn.Name()) && fn.Name() != "Close" && (fn.Pkg() == nil || fn.Pkg().Path() != "fmt" && fn.Pkg().Path() != "runtime")
	}
	_, builtin := s.call().Value.(*ssa.Builtin)
	return !builtin
}

// differences counts the arguments in which two calls differ.
func differences(a, b *ssa.CallCommon) (n int) {
	for i := range min(len(a.Args), len(b.Args)) {
		x, y := unwrap(a.Args[i]), unwrap(b.Args[i])
		if _, constant := x.(*ssa.Const); x != y && (!constant || x.String() != y.String()) {
			n++
		}
	}
	return n
}

// reliances returns the sequences that set a state and go on to need it.
func (c *checker) reliances(f *function, state string) (all []sequence) {
	firsts := earlier(f.steps(state, changes, opens))
	for _, last := range slices.Concat(f.steps(state, uses, expects, inherits), f.steps("", replacesSelf, startsChild)) {
		first, ok := firsts[last.site]
		if !ok || last.Role == inherits && first.Kinds&last.Kinds == 0 {
			continue
		}
		// What outlasts the function takes a caller's lock, which a package that knows of locks may count on.
		outlasts := (first.Role == changes || states[state].outlasts) && last.Role != replacesSelf
		// A new program inherits a change, but nothing that was only set up.
		inherited := last.State == state || first.Role == changes || state == deathSignal && last.Role == replacesSelf
		if inherited && (!outlasts || !c.fact.Locks) {
			all = append(all, sequence{first, last})
		}
	}
	return all
}
