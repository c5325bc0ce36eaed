package doctor

import "regexp"

// A callback leaves no event of its own. Its function shows in the stack of any
// event inside it, which gives a name but no count. Under TREADLE_TRACE the
// runtime also logs each one, in this category.
const callbackCategory = "cgo callback"

// exportStub matches what cgo puts before the name of an exported function.
var exportStub = regexp.MustCompile(`^(.*\.)?_cgoexp_[0-9a-f]+_`)

// exportedName returns the name under which C calls the function with that stub.
func (t *siteTable) exportedName(stub string) string {
	name, ok := t.exported[stub]
	if !ok {
		name = printable(exportStub.ReplaceAllString(stub, ""))
		t.exported[stub] = name
	}
	return name
}

// logCallback handles the record of a callback that g has begun.
func (s *scheduler) logCallback(g *goroutine, stub string) {
	name := s.sites.exportedName(stub)
	s.callbacks[name]++
	at := g.call.site
	if g.call.foreign {
		at = s.sites.site(Frame{Function: name})
		g.call.callback = at
	}
	if at != nil {
		at.callFigures().exported[name]++
	}
}

// notice learns from a stack which callback the goroutine is in, if any.
func (c *callState) notice(st *stack) {
	if st.depth == 0 {
		return
	}
	if st.site != nil {
		c.callback = st.site
	}
	if c.site != nil && !c.foreign && c.depth == st.depth-1 && st.exported != "" {
		c.site.calls.exported[st.exported] += 0
	}
}
