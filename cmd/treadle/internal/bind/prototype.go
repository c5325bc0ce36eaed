package bind

import (
	"slices"
	"strings"
)

// A prototype is a function's line that spells out its type. Bind only cuts it
// into a result and parameters; the compiler says what each piece means.
type prototype struct {
	naming
	options
	tokens []string
	marks  map[string]marks // by the token that stands for them
	*outline
}

// An outline is a function's type, in pieces.
type outline struct {
	result   *query
	params   []*piece
	fixed    int // how many params come before "...", or -1
	bareDots bool
}

// A piece is a parameter of an outline.
type piece struct {
	marks
	name     string
	typ      *query   // less its brackets
	brackets []string // with the brackets themselves
	callee   *outline // instead of typ, for a callback whose type is written out
}

// isDecoration reports whether the token could be a macro such as SQLITE_API or
// __THROW that these headers lack. Dropping one is safe: the compiler checks what remains.
func (h *header) isDecoration(token string) bool {
	return isName(token) && (strings.HasPrefix(token, "__") || token == strings.ToUpper(token)) && !h.isType(token)
}

func (h *header) isType(token string) bool {
	return h.typeFiles[token] != "" || slices.Contains(otherTypeWords, token) || slices.Contains(typeofWords, token)
}

// cut finds the pieces of a prototype whose macros have been expanded.
func (h *header) cut(proto *prototype) {
	tokens := slices.DeleteFunc(withoutAttributes(proto.tokens), func(token string) bool { return slices.Contains(idleWords, token) })
	var result []string
	c := statement{tokens: tokens}
	for isTag := false; proto.cName == ""; {
		switch token := c.next(); {
		case token == "":
			fail("expected a result type, the function's name and its parameters")
		case token == "(" && c.peek(1) == ")" && c.peek(2) == "(": // Parentheses keep macros off a name.
			proto.cName, _ = c.next(), c.next()
		case !isTag && isIdentifier(token) && !h.isType(token) && c.peek(0) == "(" && (c.peek(2) != ")" || c.peek(3) != "("):
			proto.cName = token
		case isTag || !h.isDecoration(token):
			result, isTag = append(result, token), slices.Contains(tagWords, token)
		}
	}
	params := c.group()
	for c.peek(0) == ")" { // In "T (*name(params))(others)", the result is a "T (*)(others)".
		result = slices.Concat(result, []string{c.next()}, c.group())
	}
	for h.isDecoration(c.peek(0)) {
		c.next()
		c.group()
	}
	if len(c.tokens) > 0 {
		fail("unexpected %s after the declaration", c.found())
	}
	if result == nil {
		fail("expected a type that the headers declare before %s", proto.cName)
	}
	proto.outline = h.cutFunction(proto, result, params)
}

func (h *header) cutFunction(proto *prototype, result, params []string) *outline {
	o := &outline{result: h.ask("", result...), fixed: -1}
	parts := splitList(inside(params))
	if len(parts) > maxParams {
		fail("more than %d parameters", maxParams)
	}
	for i, part := range parts {
		switch last := i == len(parts)-1; {
		case slices.Equal(part, []string{"..."}) && i > 0 && o.fixed < 0:
			o.fixed, o.bareDots = i, last
		case !slices.Equal(part, []string{"void"}) || !last || i != o.fixed+1:
			o.params = append(o.params, h.cutParam(proto, part))
		}
	}
	return o
}

func (h *header) cutParam(proto *prototype, tokens []string) *piece {
	p := &piece{marks: proto.marks[tokens[0]]}
	p.value = proto.marks[tokens[len(tokens)-1]].value
	if p.marks != (marks{value: p.value}) {
		tokens = tokens[1:]
	}
	if p.value != "" {
		tokens = tokens[:len(tokens)-1]
	}
	refuseVaList(tokens)
	if at := declaredName(tokens, false); at >= 0 {
		p.name, tokens = tokens[at], slices.Concat(tokens[:at], tokens[at+1:])
	}
	switch open := slices.IndexFunc(tokens, func(token string) bool { return nesting(token) > 0 }); {
	case open >= 0 && tokens[open] == "[":
		p.brackets, tokens = tokens[open:], tokens[:open]
	case open >= 0 && p.data != "":
		c := statement{tokens: tokens[open:]}
		if stars := strings.Join(c.group(), ""); (stars == "(*)" || stars == "(*const)") && c.peek(0) == "(" {
			p.callee = h.cutFunction(proto, tokens[:open], c.group())
			return p
		}
	}
	p.typ = h.ask("", tokens...)
	return p
}

// refuseVaList goes by the name, since on most platforms the type that C passes looks like any other.
func refuseVaList(param []string) {
	if slices.ContainsFunc(param, func(token string) bool { return strings.HasSuffix(token, "va_list") }) && !slices.Contains(param, "(") {
		refuseType("va_list")
	}
}

func refuseType(name string) {
	fail("%s has no Go type; wrap the function in a header of your own", name)
}
