package doctor

import (
	"regexp"

	"golang.org/x/exp/trace"
)

// A trace shows a cgo call as a system call. A callback ends that span, and its
// return to C begins another with the very same frames, so a call with two
// callbacks looks like three calls. The callback's function shows only in the
// stacks of events inside it. Under TREADLE_TRACE the runtime also logs each
// callback, in this category.
const callbackCategory = "cgo callback"

// resumes reports whether g, which enters C with the stack st, returns from a callback.
//
// Without the log, the stack before may tell. If it has the same frames, its number
// does: with C on a stack the tracer unwinds it by another method, and numbers it apart
// from its twin. So each number keeps a verdict, which any other event corrects.
func (s *scheduler) resumes(g *goroutine, before, st *stack) bool {
	switch {
	case len(s.callbacks) > 0:
		return g.call.depth > st.depth
	case before == st:
	case before.path != st.path:
		st.resuming = before.depth > st.depth
	case before.id == trace.NoStack: // It is from an earlier generation.
		st.resuming = before.resuming
	default:
		st.resuming = !before.resuming
	}
	return st.resuming
}

// clippedFrames is how many innermost frames Go 1.22 drops from the stack of a call when C is on it.
const clippedFrames = 3

// unclip returns the stack that an entry stands for in a trace of Go 1.22, and whether it resumes a call.
func (g *goroutine) unclip(st *stack) (whole *stack, resumes bool) {
	switch {
	case st.depth > 0:
		return &stack{inC: true}, false // Its callee is gone, and often its site.
	case g.outer != nil && st.path == g.outer.tail:
		return g.outer, true
	case st.inC:
		g.outer = st
	}
	return st, false
}

// exportStub matches what cgo puts before the name of an exported function.
var exportStub = regexp.MustCompile(`^(.*\.)?_cgoexp_[0-9a-f]+_`)

// exportedName returns the name under which C calls the function with that stub.
func (t *siteTable) exportedName(stub string) string {
	return lookUp(t.exported, stub, func() string { return printable(exportStub.ReplaceAllString(stub, "")) })
}

// logCallback handles the record of a callback that g has begun.
func (s *scheduler) logCallback(g *goroutine, stub string) {
	name, at := s.sites.exportedName(stub), g.call.site
	if s.callbacks[name]++; g.call.foreign {
		at = s.sites.site(Frame{Function: name})
		g.call.callback = at
	} else {
		g.call.depth++
	}
	if at != nil {
		at.calls.exported[name]++
	}
}

// notice learns from a stack which callback the goroutine is in, if any.
func (c *callState) notice(st *stack) {
	if st.depth > 0 && st.site != nil {
		c.callback = st.site
	}
	if c.site != nil && !c.foreign && c.depth == st.depth-1 && st.exported != "" {
		c.site.calls.exported[st.exported] += 0
	}
}

// endCallback handles the return to C on a thread that C started.
func (s *scheduler) endCallback(g *goroutine) {
	at := g.call.callback
	if at == nil {
		at = s.sites.site(Frame{Function: "(a callback on a thread that C started)"})
	}
	c := &at.calls
	c.inC, c.foreign, c.callbacks = true, true, c.callbacks+1
	c.waited(g.call.owed)
	g.call, g.last = callState{site: at, inC: true, foreign: true, callback: g.call.callback}, s.sites.none
}

// calledBack counts the site's callbacks, and names those that are known.
func (c *callFigures) calledBack() string {
	if len(c.exported) == 0 {
		return count(c.callbacks, "callback")
	}
	return count(c.callbacks, "callback") + " to " + commonest(c.exported)
}
