package threadvet

// A package that keeps a library on one thread sends its work there. A call that
// one of its goroutines makes directly runs on some other thread:
//
//	func frame() {
//		onMain(func() { C.glfwPollEvents() })
//		C.glfwHideWindow(w)
//	}
//
// The function that sends need not be understood. That the other work is sent says enough.

import (
	"fmt"
	"regexp"
	"slices"
)

// sentStates returns the states whose work f gives away in literals.
func (c *checker) sentStates(f *function) (all []string) {
	for _, fn := range f.AnonFuncs {
		if literal := c.bySSA[fn]; literal.flow.escapes || c.onlyIn(literal, func(p place) bool { return p == unknown || p.locked() }) {
			all = append(all, literal.states(needsMain, uses)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// findSendingHabits counts, for each type and state, the exported methods that send its work away.
func (c *checker) findSendingHabits(sends map[*function][]string) map[need]int {
	habits := make(map[need]int)
	for _, f := range filter(c.funcs, (*function).exported) {
		for _, state := range sends[f] {
			habits[need{state, receiverType(f)}]++
		}
	}
	return habits
}

// A function with such a name is the one that the thread itself runs.
var runsLoop = regexp.MustCompile(`^(Run|Main|Loop|Init)`)

// checkUnsent reports a function on an unlocked goroutine that does thread-bound work itself,
// although it sends other such work away, or although its callee's doc comment forbids that.
func (c *checker) checkUnsent() {
	sends := make(map[*function][]string)
	for _, f := range c.funcs {
		sends[f] = c.sentStates(f)
	}
	habits := c.findSendingHabits(sends)
	for _, f := range c.funcs {
		if f.origin == nil || c.asksForLock(f) || c.inTest(f.Pos()) || f.steps(anyState, startsMain, opens, closes) != nil || runsLoop.MatchString(f.Name()) {
			continue
		}
		for _, s := range f.steps(anyState, needsMain, uses) {
			unsent := slices.Contains(sends[f], s.State) && (s.source.in == f || !slices.Contains(sends[s.source.in], s.State))
			switch {
			case !f.origin.place.detached():
				unsent = f.exported() && f.origin.root == f && !c.usedInPackage(f) && habits[need{s.State, receiverType(f)}] >= minHabit
			case s.Guessed:
				unsent = s.source == s.site
			}
			if unsent && !f.blamed[s.State] && !s.reported && s.unlocked() && s.State != treadleThread && s.State != treadleInit {
				f.blamed[s.State] = true
				problem := fmt.Sprintf("%s must run on the library's thread, but this runs %s", s.name(), f.origin.where())
				c.reportStep("wrong-goroutine", s, problem, sendToOwner, nil)
			}
		}
	}
}
