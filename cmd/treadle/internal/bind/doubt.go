package bind

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// C's types do not say whether a function keeps a pointer, takes it back, or
// reads as much as another parameter says. Where a header gives cause for doubt,
// a name or a pattern gets a form that is safe either way, and a prototype is
// believed. Both get a warning, which says how to settle the matter.

// What names suggest.
var (
	countName  = regexp.MustCompile(`(?i)(^_*n|^_*num|len|length|size|sz|count|nmemb|n?_?bytes?|cap|capacity)$`)
	lengthName = regexp.MustCompile(`(?i)^(len|length|sz|n_?bytes?)$`)
	bufferName = regexp.MustCompile(`(?i)([^su]s|buf|buffer|array|data|list)$`)
	limitName  = regexp.MustCompile(`(?i)str[nl]|truncate`) // of a function whose number is only a limit
	freeName   = regexp.MustCompile(`(^|_)(free|dealloc|release|unref)|Free|Dealloc|Release|free$`)
	charName   = regexp.MustCompile(`(?i)char(_t)?$`)
)

func (b *builder) doubt(f *function) {
	warn := func(format string, args ...any) {
		b.doubts = append(b.doubts, source{b.line, fmt.Sprintf(format, args...), f.cName})
	}
	if f.bareDots {
		warn(`the wrapper passes nothing for "...", so C would read garbage if it looked there; ` +
			`list the arguments after the dots, or write "..., void" for none`)
	}
	answers := b.noescape.matching(&declaration{name: f.cName, direct: true})
	for _, s := range answers {
		b.used[s] = true
	}
	d := b.header.objects[f.cName]
	for i, p := range f.params {
		switch what := f.describe(p); {
		case p.form == asOut && !p.sized && !p.copied:
			t := p.typ.elem
			counted := bufferName.MatchString(p.name) && slices.ContainsFunc(f.params[max(0, i-1):min(len(f.params), i+2)], (*param).isCount)
			if counted || t.scalar.goType == "byte" || t.scalar.goType == "int8" {
				warn("out gives C room for only one %s in %s, which looks like a buffer; write its length, as in %[2]s[32], or %[2]s[1] for one", t.c, what)
			}
		case p.isCallback():
			for j, q := range p.callback.params {
				if c := p.callback; c.lengthAfter(j) != nil {
					warn("%s may be given text with a length and no NUL; write out its type with const char s[n], or with string before the parameter", what)
					q.doubted(c.function)
				}
			}
		case p.kept || p.marker != "" || !p.isLent():
		case p.form == asCString && d != nil && d.takesStringBack():
			warn("C seems to take a string back, and must not be given Go's copy of it; write raw before the parameter in a prototype, or string if it does not")
			p.doubted(f)
		case releaseFollows(f.params[i+1:]):
			warn("the release function suggests that C keeps an argument beyond the call; write kept( ) before that in a prototype, or string or raw if C never keeps it")
			p.doubted(f)
		case f.lengthAfter(i) != nil:
			n := f.params[i+1]
			warn("%s looks like the length of %s; write %[2]s[%[1]s] in a prototype, or string before the parameter if it is not", f.describe(n), what)
			if name := n.nameBeside(p); !f.stated && n.name != "" && !limitName.MatchString(f.cName) && (lengthName.MatchString(name) || name == "size" && name != n.name) {
				p.limit = n
			}
		}
	}
	if !f.stated && answers == nil && f.has((*param).isLent) {
		warn("does C keep a string or slice after the call, or want a pointer of its own back? " +
			"If so, write kept or raw before it in a prototype; for the others, write a noescape line")
	}
	switch r := &f.result; {
	case r.form != asCString || r.marker != "":
	case d != nil && b.header.freers[d.file] != "":
		warn("%s may have to free the result; write free(%[1]s) or raw before the function, or string if it does not", b.header.freers[d.file])
		r.doubted(f)
	case f.has(func(q *param) bool {
		return q.typ.kind == kindPointer && q.typ.elem.kind == kindInteger && !q.typ.elem.isConst && (q.form == asOut || q.form == asValue) &&
			(countName.MatchString(q.name) || q.typ.elem.scalar.c == "size_t")
	}):
		warn("C seems to give the length of the result, which as a string would end at its first NUL; " +
			"write length( ) before a prototype with that out parameter, or string if it holds no NUL")
		r.doubted(f)
	}
}

// doubted leaves p the pointer that it is in C, unless the input has stated f's type.
func (p *param) doubted(f *function) {
	if !f.stated {
		p.form, p.span, p.updated, p.inPlace = asValue, nil, false, false
	}
}

// isLent reports whether the wrapper gives C something for p that lasts only for the call.
func (p *param) isLent() bool {
	return !p.kept && (p.form == asCString || p.form == asString || p.form == asSlice || p.form == asSpan)
}

func (p *param) isCount() bool {
	return p.form == asValue && p.typ.kind == kindInteger && countName.MatchString(p.name)
}

// lengthAfter returns the parameter after the string i, if it looks like its length.
func (f *function) lengthAfter(i int) *param {
	if i+1 == len(f.params) || f.params[i].form != asCString || f.params[i].marker != "" {
		return nil
	}
	n := f.params[i+1]
	name := n.nameBeside(f.params[i])
	// A callback would read the text at once, so there any int is suspect.
	unnamed := n.name == "" && (n.typ.scalar.c == "size_t" || f.cName == "" && n.typ.scalar.c == "int")
	if n.form == asValue && n.typ.kind == kindInteger && (unnamed || name != "" && countName.FindString(name) == name || strings.HasSuffix(name, "len")) {
		return n
	}
	return nil
}

// nameBeside returns p's name less that of s: "len" for text_len.
func (p *param) nameBeside(s *param) string {
	return strings.Trim(strings.Replace(strings.ToLower(p.name), strings.ToLower(strings.Trim(s.name, "_")), "", min(1, len(s.name)/3)), "_")
}

// releaseFollows reports whether params have a function like free, with no other pointer before it.
func releaseFollows(params []*param) bool {
	i := slices.IndexFunc(params, func(q *param) bool { return q.typ.isAddress() })
	return i >= 0 && params[i].typ.isRelease() && params[i].form == asValue
}

// takesStringBack reports whether d is named like free, and ends with a pointer to
// const char. It goes by the header's text, so the answer is the same whatever else is bound.
func (d *declaration) takesStringBack() bool {
	if len(d.params) == 0 || !freeName.MatchString(d.name) {
		return false
	}
	last := d.params[len(d.params)-1]
	return slices.Contains(last, "const") && slices.Contains(last, "*") && slices.ContainsFunc(last, charName.MatchString)
}
