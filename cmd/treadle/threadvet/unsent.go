package threadvet

// A package that keeps a library on one thread sends its work there. A call that
// it makes directly runs on whichever thread the caller is on:
//
//	func (w *Window) Show() { onMain(func() { C.glfwShowWindow(w.p) }) }
//	func (w *Window) Hide() { C.glfwHideWindow(w.p) }
//
// The function that sends need not be understood. The package's habit says enough.

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
)

// A habit is what the exported methods of one type do about one state.
type habit struct {
	state string
	of    *types.TypeName // nil for functions
}

// findSenders returns the states whose work each function gives away in literals, and the functions that those call.
func (c *checker) findSenders() (sends map[*function][]string, onThread map[*function]bool) {
	sends, onThread = make(map[*function][]string), make(map[*function]bool)
	for _, f := range c.funcs {
		if f.Parent() == nil || !f.flow.escapes && !c.onlyIn(f, func(p place) bool { return p == unknown || p.locked() }) {
			continue
		}
		sender := c.bySSA[f.Parent()]
		for _, state := range f.states(needsMain, uses) {
			if !slices.Contains(sends[sender], state) {
				sends[sender] = append(sends[sender], state)
			}
		}
		for _, s := range f.sites {
			for _, t := range s.callees {
				onThread[t.fn] = true
			}
		}
	}
	return sends, onThread
}

// A function with such a name is the one that the thread itself runs.
var runsLoop = regexp.MustCompile(`^(Run|Main|Loop|Init)`)

// checkUnsent reports a function that does thread-bound work itself, although it runs on a
// goroutine and sends other such work away, or although most methods of its type send theirs.
func (c *checker) checkUnsent() {
	sends, onThread := c.findSenders()
	sending, direct := make(map[habit]int), make(map[habit]int)
	for _, f := range filter(c.funcs, (*function).exported) {
		for _, state := range sends[f] {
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
