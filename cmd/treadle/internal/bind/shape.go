package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// aCallback stands for the name of one whose type is written out.
const aCallback = "the callback"

// outlinedFunction gives each parameter of a prototype the form that its marks and brackets ask for.
func (b *builder) outlinedFunction(o *outline, name string) *function {
	result := b.convertAndAlias(unqualified(b.answer(o.result)))
	f := &function{naming: naming{cName: name}, result: param{typ: result, slot: "r"}, fixed: o.fixed, bareDots: o.bareDots, stated: true}
	for i, piece := range o.params {
		if f.param(piece.name) != nil {
			fail("two parameters are named %s", piece.name)
		}
		p := &param{marks: piece.marks, name: piece.name, slot: fmt.Sprint("p", i)}
		f.params = append(f.params, p)
		b.shapeParam(p, piece, f.describe(p))
	}
	for _, p := range f.params {
		b.link(f, p)
	}
	return f
}

// decay sets the type that C passes for p, and returns the number in its brackets, or -1 if there are none.
func (b *builder) decay(p *param, piece *piece) (length int) {
	if piece.callee != nil {
		f := b.outlinedFunction(piece.callee, aCallback)
		p.typ = &ctype{kind: kindFuncPointer, c: typeofPrefix + f.signature("(*)", false) + ")", callee: func() *function { return f }}
		return -1
	}
	t := b.convertAndAlias(b.answer(piece.typ))
	switch {
	case piece.brackets != nil:
		p.typ, length = t.pointer(), arrayLength(piece.brackets)
		// The dot is how manual pages write a length: void buf[.count].
		size := slices.DeleteFunc(slices.Clone(inside(piece.brackets)), func(token string) bool { return token == "." || token == "const" })
		if len(inside(piece.brackets))+2 < len(piece.brackets) {
			fail("arrays of arrays are not supported")
		} else if len(size) == 1 && isName(size[0]) {
			p.bound = size[0]
		} else if len(size) > 0 && (length < 1 || length > maxArray) {
			fail("an array's length must be a parameter, or from 1 to %d; found %s", maxArray, strings.Join(size, " "))
		}
		return length
	case t.kind == kindVoid && t.elem != nil: // C takes an array or a function for a pointer.
		// GCC leaves the const of such a typedef out of its answer.
		if p.typ = t.elem.pointer(); slices.Contains(cTokens(piece.typ.text), "const") && !t.elem.isConst {
			p.typ = t.elem.qualified("const").pointer()
		}
		if t.length > 1 {
			return t.length
		}
	case t.kind == kindVoid && t.callee != nil:
		p.typ = t.pointer()
	default:
		p.typ = b.convert(unqualified(piece.typ.typ))
	}
	return -1
}

func (b *builder) shapeParam(p *param, piece *piece, what string) {
	length := b.decay(p, piece)
	if p.nullable {
		p.marker = cmp.Or(p.marker, "string")
	}
	switch t := p.typ; {
	case t.isVoid:
		fail("%s cannot be void", what)
	case p.value != "":
		if p.form = asFixed; p.marks != (marks{value: p.value}) {
			fail("%s has a fixed value, so no other word applies to it", what)
		}
	case p.out:
		shapeOut(p, length, what)
	case p.free != "":
		fail("free( ) is for a result or an out parameter, and %s is neither", what)
	case p.data != "":
		if p.form = asCallback; t.kind != kindFuncPointer {
			fail("callback( ) needs a pointer to a function, but %s is %s", what, t.c)
		}
	case length > 0:
		if p.form, p.length = asArray, length; p.marker != "" {
			fail("%s does not apply to %s, an array of fixed length", p.marker, what)
		}
	case p.bound == "NULL":
		if p.form = asStrings; t.elem.kind != kindPointer || t.elem.elem.scalar.c != "char" {
			fail("[NULL] is for a list of strings, but %s is %s", what, t.c)
		}
	case length < 0 && !p.kept && t.span() != nil && p.marker != "string":
		if p.marker == "" {
			p.becomeSpan()
		}
	case b.isString(t, p.marker, what):
		if p.form = asCString; p.bound != "" {
			if p.form = asString; !t.elem.isConst {
				fail("%s must be const to be a string, since C gets the string's own bytes", what)
			}
		}
	case p.bound != "":
		p.form = asSlice
	}
	switch {
	case p.kept && !p.isCallback() && (p.typ.kind != kindPointer || p.out):
		fail("kept is for a string, slice, pointer or callback that C is given, and %s is none", what)
	case p.in && p.form != asSpan:
		fail("in is for a struct that a slice line names, but %s is %s", what, p.typ.c)
	case p.nullable && p.form != asCString && p.form != asString && !p.copied:
		fail("nullable is for a string, and %s is none", what)
	}
}

// becomeSpan makes p a slice, which C may replace unless something says that it does not.
func (p *param) becomeSpan() {
	p.form, p.span = asSpan, p.typ.span()
	p.updated = p.typ.kind == kindPointer && !p.typ.elem.isConst && !p.in
}

func shapeOut(p *param, length int, what string) {
	t := p.typ
	if t.kind != kindPointer || t.elem.kind == kindVoid || t.elem.isConst || length == 0 {
		fail("out needs a pointer to one value that C may write, or an array of fixed length, but %s is neither", what)
	}
	if t.elem.c == "char" && length < 0 {
		fail("out would give C room for one char; for a buffer, write char %s[n] with its length parameter", cmp.Or(p.name, "buf"))
	}
	if length > maxOutArray {
		fail("an out array may have %d elements; without out, %s is a pointer to an array", maxOutArray, what)
	}
	if p.form, p.sized = asOut, length > 0; length > 1 {
		p.length = length
	} else {
		p.span = t.span()
	}
	if p.marker == "string" || p.free != "" {
		if p.copied = true; !t.elem.pointsToBytes() || p.length > 0 {
			fail("%s must be a pointer to a char * to give a string, but is %s", what, t.c)
		}
	}
}

// isString reports whether a value of type t with that marker is a Go string.
func (b *builder) isString(t *ctype, marker, what string) bool {
	if marker == "" {
		// A library that names such a pointer often wants that very pointer back.
		return t.isCString() && (strings.Contains(t.c, "*") || b.restated[t.c] != 0)
	}
	if !t.pointsToBytes() {
		fail("%s applies to a pointer to char or void, but %s is %s", marker, what, t.c)
	}
	return marker == "string"
}

// shapeResult decides whether f's result is copied into a string or a slice.
func (b *builder) shapeResult(f *function) {
	r := &f.result
	if r.marker, r.nullable = f.marker, f.nullable; r.typ.kind == kindNamed && r.typ.span() != nil && f.marker != "string" && !f.nullable {
		r.span = r.typ.span()
	}
	if f.marker == "" && (f.nullable || f.free != "" && r.typ.kind == kindPointer && r.typ.elem.scalar.c == "char") {
		r.marker = "string"
	}
	switch isString := r.span == nil && b.isString(r.typ, r.marker, "the result"); {
	case f.nullable && !isString:
		fail("nullable is for a string, and the result is none")
	case f.length != "":
		if r.typ.kind != kindPointer {
			fail("length( ) needs a pointer result, not %s", r.typ.c)
		}
		if r.form = asSlice; isString {
			r.form = asString
		}
		if n := f.param(f.length); n != nil {
			if n.hidden = n.form == asOut; n.carried().kind != kindInteger || n.length > 0 {
				fail("the length %s must be an integer or an out parameter for one, not %s", f.length, n.typ.c)
			}
		}
	case isString:
		r.form = asCString
		// Such a result is often a position in the text, and would be read past its end.
		for _, p := range f.params {
			if r.marker == "" && p.typ.isCString() && (p.form == asString || p.form == asSlice) {
				fail("the result may point into %s, which has no NUL; write raw before the result's type, or string if it never does", f.describe(p))
			}
		}
	case f.free != "":
		fail("free( ) is for a result that Go copies, but this is %s; add string or length( )", r.typ.c)
	}
}

// link ties p to the other parameters of f that it names.
func (b *builder) link(f *function, p *param) {
	if p.form == asStrings && f.cName != aCallback {
		fail("[NULL] is only for the parameters of a callback")
	} else if p.bound != "" && p.form != asStrings {
		if f.param(p.bound) == nil {
			fail("the length [%s] is neither a number nor a parameter of %s", p.bound, f.cName)
		}
		f.serving(p, p.bound, asLength, func(t *ctype) bool { return t.kind == kindInteger }, "length", "an integer")
	}
	if p.release != "" {
		p.releasedBy = f.serving(p, p.release, asRelease, (*ctype).isRelease, "release function", "a void (*)(void *)")
		if !p.isCallback() && p.form != asCString && (!p.typ.elem.isConst || p.form == asValue) {
			fail("kept(%s) gives C a copy, so %s must be a string, or a const slice or array", p.release, f.describe(p))
		}
		if first := p.releasedBy.serves[0]; first.data != p.data {
			fail("%s cannot release both %s and %s", p.release, f.describe(first), f.describe(p))
		}
	}
	if p.isCallback() {
		b.shapeCallback(f, p)
	}
}

// serving gives the parameter of that name a form in which it works for p.
func (f *function) serving(p *param, name string, as form, fits func(*ctype) bool, role, want string) *param {
	other := f.param(name)
	switch {
	case other == nil:
		fail("the %s %s is not a parameter of %s", role, name, f.cName)
	case !fits(other.typ) || other.kept && as != asValue || other.form != asValue && other.form != as:
		fail("the %s %s must be %s, not %s", role, name, want, other.typ.c)
	}
	other.form, other.serves = as, append(other.serves, p)
	return other
}
