package bind

import (
	"path"
	"slices"
	"strings"
)

// A selector is a name or a pattern, which stands for declarations in the headers.
type selector struct {
	line    int
	doc     []string
	pattern string
	takes   takes
	options options // for takesFunctions
	check   check   // for takesErrors
	goName  string
}

type takes int

const (
	takesFunctions takes = iota
	takesConstants
	takesErrors
	takesNoescape
	takesNothing // a skip line, which overrules vaguer patterns of functions and of constants
)

func (s *selector) isName() bool { return !strings.ContainsAny(s.pattern, "*?[") }

// exactness ranks the patterns that match one name.
func (s *selector) exactness() int {
	return len(s.pattern) - strings.Count(s.pattern, "*") - strings.Count(s.pattern, "?")
}

// parseSelectors reads: names and patterns [as GoName].
func (p *parser) parseSelectors(s selector) {
	s.line, s.doc = p.line, p.doc
	var patterns []string
	for len(p.tokens) > 0 && (p.peek(0) != "as" || patterns == nil) {
		if p.accept(",") {
			continue
		}
		var word strings.Builder
		for more := true; more; more = len(p.tokens) > 0 && p.peek(0) != "," && p.touchesLast() {
			word.WriteString(p.next())
		}
		pattern := word.String()
		if _, err := path.Match(pattern, ""); err != nil || plain(pattern, "*?[]^-") != pattern {
			fail("%+.40q is neither a name nor a pattern such as sqlite3_*", pattern)
		}
		patterns = append(patterns, pattern)
	}
	if patterns == nil {
		fail("expected a name, a pattern or a prototype; found %s", p.found())
	}
	s.goName = p.parseAs()
	for _, s.pattern = range patterns {
		if s.goName != "" && (len(patterns) > 1 || !s.isName()) {
			fail(`"as" gives one Go name, so it needs one name before it`)
		}
		if !s.isName() {
			if p.patterns++; p.patterns > maxPatterns {
				fail("more than %d patterns", maxPatterns)
			}
		}
		p.selectors = append(p.selectors, new(s))
	}
}

// A selection finds the selectors of one kind that apply to a declaration.
type selection struct {
	names    map[string][]*selector
	patterns []*selector
}

func newSelection(all []*selector, kinds ...takes) selection {
	s := selection{names: make(map[string][]*selector)}
	for _, sel := range all {
		switch {
		case !slices.Contains(kinds, sel.takes):
		case sel.isName():
			s.names[sel.pattern] = append(s.names[sel.pattern], sel)
		default:
			s.patterns = append(s.patterns, sel)
		}
	}
	return s
}

// matching returns the selectors that match d, the most exact last. An
// enumerator also goes by the names of its enum, and in an error line a function by its result type.
func (s selection) matching(d *declaration) (found []*selector) {
	names := append(slices.Clip(d.enums), d.name)
	for _, sel := range s.patterns {
		if sel.pattern == "*" && !d.direct || d.predefined {
			continue
		}
		if matched, _ := path.Match(sel.pattern, d.name); matched { // The pattern has been checked.
			found = append(found, sel)
		}
	}
	slices.SortStableFunc(found, func(a, b *selector) int { return a.exactness() - b.exactness() })
	for _, name := range names {
		found = append(found, s.names[name]...)
	}
	return found
}

// deciding returns those of matching's results that bind d: all that name it, or else the last.
func deciding(matching []*selector, d *declaration) []*selector {
	first := slices.IndexFunc(matching, func(s *selector) bool { return s.pattern == d.name })
	if first < 0 {
		first = max(0, len(matching)-1)
	}
	if slices.ContainsFunc(matching[first:], func(s *selector) bool { return s.takes == takesNothing }) {
		return nil
	}
	return matching[first:]
}

// resolveSelectors adds what the names and patterns stand for.
func (b *builder) resolveSelectors() {
	prototypes := make(map[string][]*function)
	for _, f := range b.funcs {
		prototypes[f.cName] = append(prototypes[f.cName], f)
	}
	functions, constants := newSelection(b.selectors, takesFunctions, takesNothing), newSelection(b.selectors, takesConstants, takesNothing)
	for _, d := range b.header.declarations {
		isFunction := d.isFunction()
		if !isFunction && !d.isConstant() {
			continue
		}
		matching := constants.matching(d)
		if isFunction {
			matching = functions.matching(d)
		}
		for _, s := range matching {
			b.used[s] = true
		}
		// Tuning a function with batch or offload does not take its plain wrapper away.
		keepsCgo := slices.ContainsFunc(matching, func(s *selector) bool { return s.options.cgo && s.goName == "" }) &&
			!slices.ContainsFunc(matching, func(s *selector) bool { return s.takes == takesNothing })
		for _, f := range prototypes[d.name] {
			f.cgo = f.cgo || keepsCgo && !slices.ContainsFunc(prototypes[d.name], func(g *function) bool { return g.goName == f.goName && (g.cgo || g.leaf) })
		}
		for _, s := range deciding(matching, d) {
			if prototypes[d.name] == nil || s.goName != "" {
				b.take(s, d, keepsCgo)
			}
		}
	}
	allBound := b.faults == nil // If not, a line about bound functions may have missed its own.
	for _, s := range b.selectors {
		if !b.used[s] && s.takes != takesNothing && (allBound || s.takes == takesFunctions || s.takes == takesConstants) {
			b.faults.add(s.line, "%s", b.header.whyNone(s))
		}
	}
	if b.faults == nil && len(b.funcs)+len(b.constants) == 0 {
		b.faults = summary("skipped", b.skipped)
		b.faults.add(b.selectors[0].line, "nothing is left to bind")
	}
}

// take binds d. What cannot be bound is an error if s names it, and is otherwise skipped.
func (b *builder) take(s *selector, d *declaration, keepsCgo bool) {
	b.line = s.line
	n := naming{line: s.line, doc: s.doc, cName: d.name, chosen: s.pattern != d.name}
	if !n.chosen {
		n.goName = s.goName
	}
	types, typedefs, mark := len(b.types), len(b.typedefs), len(b.converted)
	why := attempt(func() {
		switch why := b.header.refused[d.name]; {
		case why != "":
			fail("%s", why)
		case s.takes == takesConstants:
			b.addConstant(n, d)
		default:
			f := b.declaredFunction(d)
			f.naming, f.options = n, s.options
			f.cgo = f.cgo || keepsCgo && !f.leaf
			f.optional = f.optional && (!n.chosen || b.header.isPlainSymbol(d.name))
			b.addFunction(f)
		}
	})
	switch {
	case why == "":
		return
	case n.chosen:
		b.skipped = append(b.skipped, source{s.line, why, d.name})
	default:
		b.faults.add(s.line, "%s: %s", d.name, why)
	}
	// The types that only this declaration needed go with it.
	for _, spelling := range b.converted[mark:] {
		delete(b.known, spelling)
	}
	b.types, b.typedefs, b.converted = b.types[:types], b.typedefs[:typedefs], b.converted[:mark]
}
