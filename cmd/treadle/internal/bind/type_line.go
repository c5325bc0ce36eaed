package bind

import (
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// A typeLine names a type, or restates a typedef or a struct. The compiler reads
// a restatement in a scope of its own, where it hides the header's version. Go
// gets the input's version, and the output asserts that the two agree.
type typeLine struct {
	naming
	text       string
	tokens     []string
	extern     bool
	data, size string // the fields that a slice line names

	names     []string // the types that it is about
	hasFields bool     // it lists those of the first
	query     *query   // a struct with a pointer to each
}

// parseTypeLine reads a typedef, a struct, "type name" or "slice name data[size]", and then [as GoName].
func (p *parser) parseTypeLine() {
	l := &typeLine{naming: naming{line: p.line, doc: p.doc}, extern: p.accept("extern")}
	isSlice, n := !p.accept("type") && p.accept("slice"), len(p.tokens)
	if n > 2 && p.peek(n-2) == "as" {
		n -= 2
	}
	if isSlice {
		if n -= 4; n < 1 || p.peek(n+1) != "[" || p.peek(n+3) != "]" {
			fail("expected a struct and its two fields, as in: slice MDB_val mv_data[mv_size]")
		}
		l.data, l.size = p.peek(n), p.peek(n+2)
	}
	if l.tokens = p.tokens[:n]; n == 0 {
		fail("expected a type; found the end of the line")
	}
	if l.text = p.text(n); isSlice {
		p.text(4)
	}
	l.goName = p.parseAs()
	p.typeLines = append(p.typeLines, l)
}

// askAbout finds the names in a line whose macros have been expanded.
func (h *header) askAbout(l *typeLine) {
	brace, scope := slices.Index(l.tokens, "{"), l.text
	if brace >= 2 && slices.Contains(tagWords, l.tokens[brace-2]) {
		l.names = []string{l.tokens[brace-2] + " " + l.tokens[brace-1]}
	}
	if l.tokens[0] == "typedef" {
		l.names = append(l.names, typedefNames(l.tokens)...)
	} else if brace < 0 {
		l.names, scope = []string{strings.Join(l.tokens, " ")}, ""
	}
	if l.names == nil {
		fail("this %s needs a name", l.tokens[0])
	}
	// The values of an enum do not matter, and cgo makes a union an array of bytes.
	if l.hasFields = slices.Contains(l.tokens[:max(0, brace)], "struct"); brace >= 0 && !l.hasFields {
		scope = ""
	}
	var fields strings.Builder
	for i, name := range l.names {
		fmt.Fprintf(&fields, "__typeof__(%s) *p%d; ", name, i)
	}
	l.query = h.ask(scope, "struct {", fields.String(), "}")
}

// addTypeLine must come before any other use of the line's types.
func (b *builder) addTypeLine(l *typeLine) {
	var t *ctype
	for i, field := range b.answer(l.query).(*dwarf.StructType).Field {
		name, typ := l.names[i], pointee(field.Type)
		if l.tokens[0] == "typedef" || l.hasFields {
			if line := b.restated[name]; line != 0 {
				fail("%s is already declared on line %d", name, line)
			}
			b.restated[name] = l.line
		}
		if typedef, ok := typ.(*dwarf.TypedefType); ok && b.restated[name] == l.line {
			b.known[name] = b.convertTypedef(typedef)
		}
		if t = b.convertAndAlias(typ); i == 0 && l.hasFields && t.kind == kindNamed {
			t.named.record, t.named.listed, t.named.line = underlying(typ).(*dwarf.StructType), true, l.line
		}
	}
	if l.data != "" {
		b.addSpan(t, l.data, l.size)
	}
	a := b.aliased[l.names[0]]
	if a != nil {
		a.extern = a.extern || l.extern
	}
	switch n := t.named; {
	case n != nil:
		if n.extern = n.extern || l.extern; l.doc != nil {
			n.doc = l.doc
		}
		if l.goName != "" {
			n.goName, n.line = l.goName, l.line
		}
	case a != nil:
		a.goName, a.doc = l.goName, l.doc
	case l.goName != "" || l.extern:
		fail("%s gets no Go type of its own, so as and extern do not apply", t.c)
	}
}

func (b *builder) addSpan(t *ctype, data, size string) {
	s := &span{data: data, size: size}
	if t.kind == kindNamed && t.named.record.Kind == "struct" && len(t.named.record.Field) == 2 {
		for _, field := range t.named.record.Field {
			if c := b.convert(field.Type); field.Name == data && c.kind == kindPointer {
				s.pointer = c
			} else if field.Name == size && c.kind == kindInteger && field.BitSize == 0 {
				s.length = c
			}
		}
	}
	if s.pointer == nil || s.length == nil {
		fail("%s must be a struct of just a pointer %s and an integer %s", t.c, data, size)
	}
	b.checkCopy(s.pointer.elem)
	t.named.span = s
}

// convertAndAlias converts a type that the input spells, and gives Go the name that it uses.
func (b *builder) convertAndAlias(t dwarf.Type) *ctype {
	c, base := b.convert(t), unqualified(t)
	for base == underlying(base) && pointee(base) != nil {
		base = unqualified(pointee(base))
	}
	_, name := tagOf(base) // Another function may bring a typedef that renames a struct.
	if typedef, ok := base.(*dwarf.TypedefType); ok {
		name = typedef.Name
	} else if isInteger(base) {
		return c
	}
	if name != "" && b.restated[name] == 0 && scalarType(name) == nil && b.aliased[name] == nil && b.convert(base).kind != kindVoid {
		b.aliased[name] = &alias{naming: naming{line: b.line, cName: name}, typ: b.convert(base)}
		b.aliases = append(b.aliases, b.aliased[name])
	}
	return c
}
