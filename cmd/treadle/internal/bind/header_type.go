package bind

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"go/token"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// underlying strips t of typedefs and qualifiers.
func underlying(t dwarf.Type) dwarf.Type {
	if typedef, ok := unqualified(t).(*dwarf.TypedefType); ok {
		return underlying(typedef.Type)
	}
	return unqualified(t)
}

func unqualified(t dwarf.Type) dwarf.Type {
	if q, ok := t.(*dwarf.QualType); ok {
		return unqualified(q.Type)
	}
	return t
}

// pointee returns what t points to, or nil if it is no pointer.
func pointee(t dwarf.Type) dwarf.Type {
	if pointer, ok := underlying(t).(*dwarf.PtrType); ok {
		return pointer.Type
	}
	return nil
}

// functionType returns the type of a function or of a pointer to one, or nil.
func functionType(t dwarf.Type) *dwarf.FuncType {
	f, _ := underlying(cmp.Or(pointee(t), t)).(*dwarf.FuncType)
	return f
}

// tagOf returns "struct", "union" or "enum" if t is one, and its tag if it has one.
func tagOf(t dwarf.Type) (word, tag string) {
	switch t := t.(type) {
	case *dwarf.StructType:
		return t.Kind, t.StructName
	case *dwarf.EnumType:
		return "enum", t.EnumName
	}
	return "", ""
}

func isVoid(t dwarf.Type) bool {
	_, ok := underlying(t).(*dwarf.VoidType)
	return ok
}

// isInteger reports whether t is an integer type that Go has too.
func isInteger(t dwarf.Type) bool {
	switch t := underlying(t).(type) {
	case *dwarf.IntType, *dwarf.UintType, *dwarf.CharType, *dwarf.UcharType, *dwarf.BoolType, *dwarf.EnumType:
		return t.Size() > 0 && t.Size() <= 8
	}
	return false
}

// cgoCanName reports whether C.name means the C identifier.
func cgoCanName(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	return token.IsIdentifier(name) && name != "errno" && name != "malloc" &&
		(prefix == name || prefix != "sizeof" && !slices.Contains(tagWords, prefix))
}

// declaredFunction returns d's result and parameters.
func (b *builder) declaredFunction(d *declaration) *function {
	if d.kind == declaresFunctionMacro {
		fail("it is a macro; wrap it in a static inline function in a header of your own")
	}
	if d.typ == nil {
		fail("the compiler refuses any use of it")
	}
	for _, param := range d.params {
		refuseVaList(param)
	}
	f := b.convertFunction(functionType(d.typ), d.params)
	if f.fixed >= 0 {
		fail(`it is variadic; write a prototype that lists the arguments after the "..."`)
	}
	return f
}

// convertFunction takes from the text of the parameters what their types lack: names and brackets.
func (b *builder) convertFunction(t *dwarf.FuncType, text [][]string) *function {
	f := &function{result: param{typ: b.convert(unqualified(t.ReturnType)), slot: "r"}, fixed: -1}
	text = slices.Concat(text, make([][]string, len(t.ParamType)))
	for i, typ := range t.ParamType {
		if _, ok := typ.(*dwarf.DotDotDotType); ok {
			f.fixed = cmp.Or(i, -1) // As in cgo, "int f()" takes nothing.
			break
		}
		tokens := text[i]
		p := &param{slot: fmt.Sprint("p", i), typ: b.convert(unqualified(typ))}
		if at := declaredName(tokens, false); at >= 0 && plain(tokens[at], "") == tokens[at] {
			p.name = tokens[at]
		}
		switch n := arrayLength(tokens); {
		case b.isString(p.typ, "", ""):
			p.form = asCString
		case n > 1 && n <= maxArray && p.typ.kind == kindPointer && !p.typ.isVoidPointer():
			p.form, p.length = asArray, n
		case p.typ.span() != nil && !slices.Contains(tokens, "["):
			p.becomeSpan()
		}
		if i > 0 && f.params[i-1].form == asSpan && f.params[i-1].typ.kind == kindPointer && (p.isCount() || p.typ.kind == kindInteger && p.name == "") {
			f.params[i-1].doubted(f) // There may be several.
		}
		f.params = append(f.params, p)
	}
	return f
}

// convert returns bind's form of a type. One that has no Go type is of kindVoid,
// so that a pointer to it is an unsafe.Pointer.
func (b *builder) convert(t dwarf.Type) *ctype {
	switch t := t.(type) {
	case nil, *dwarf.VoidType:
		return &ctype{kind: kindVoid, c: "void", isVoid: true}
	case *dwarf.QualType:
		return b.convert(t.Type).qualified(t.Qual)
	case *dwarf.PtrType:
		pointer := b.convert(t.Type).pointer()
		if f, ok := t.Type.(*dwarf.FuncType); ok {
			pointer.c = b.spellFunction(f, "(*)")
		} else if _, tag := tagOf(t.Type); strings.HasSuffix(tag, "__va_list_tag") {
			pointer.c = "__builtin_va_list" // C has no other name for it.
		}
		return pointer
	case *dwarf.FuncType:
		releases := isVoid(t.ReturnType) && len(t.ParamType) == 1 && isVoid(pointee(t.ParamType[0]))
		return &ctype{kind: kindVoid, c: b.spellFunction(t, ""), releases: releases, callee: func() *function { return b.convertFunction(t, nil) }}
	case *dwarf.ArrayType:
		elem := b.convert(t.Type)
		return &ctype{kind: kindVoid, c: strings.Replace(fmt.Sprintf("%s%s[%d])", typeofPrefix, elem.c, t.Count), "[-1]", "[]", 1), elem: elem, length: int(t.Count)}
	case *dwarf.TypedefType:
		return b.convertOnce(t.Name, func() *ctype { return b.convertTypedef(t) })
	case *dwarf.StructType, *dwarf.EnumType:
		word, tag := tagOf(t)
		spelling := word + " " + tag
		if tag == "" {
			if spelling = b.header.names[t]; spelling == "" {
				fail("it uses a type that has no name")
			}
		}
		return b.convertOnce(spelling, func() *ctype { return b.convertRecordOrEnum(t, spelling) })
	case *dwarf.DotDotDotType:
		return &ctype{c: "..."}
	}
	name := numberWords.Replace(t.Common().Name)
	return cmp.Or(scalarType(name), scalarType(strings.TrimSuffix(name, " int")), &ctype{kind: kindVoid, c: name, stopsCgo: stopsCgo(t, make(map[dwarf.Type]bool))})
}

// numberWords turns the compilers' names of number types into the usual ones.
var numberWords = strings.NewReplacer("long long unsigned", "unsigned long long", "long unsigned", "unsigned long",
	"short unsigned", "unsigned short", "complex ", "_Complex ", "bool", "_Bool")

// convertOnce prefers what the input says of a type, or an earlier conversion.
func (b *builder) convertOnce(spelling string, convert func() *ctype) *ctype {
	if t := cmp.Or(b.known[spelling], scalarType(spelling)); t != nil {
		return t
	}
	t := convert()
	b.known[spelling], b.converted = t, append(b.converted, spelling)
	return t
}

// anyMemory matches the typedefs of void, or of a pointer to it, that are not handles: GLvoid, gpointer.
var anyMemory = regexp.MustCompile(`(?i)void|pointer|ptr|addr|data|buf`)

func (b *builder) convertTypedef(t *dwarf.TypedefType) *ctype {
	// The C library's private names for numbers differ between platforms.
	inner := t.Type
	for isInteger(inner) && strings.HasPrefix(inner.Common().Name, "__") && inner != underlying(inner) {
		inner = inner.(*dwarf.TypedefType).Type
	}
	if b.header.names[unqualified(inner)] == t.Name {
		return b.convertRecordOrEnum(unqualified(inner), t.Name)
	}
	var c ctype
	if attempt(func() { c = *b.convert(inner) }) != "" { // It leads to a type that has no name.
		if pointee(inner) != nil {
			c.kind, c.elem = kindPointer, b.convert(nil)
		}
	} else if c.kind != kindFuncPointer && (c.kind != kindVoid || c.isVoid) {
		b.typedefs = append(b.typedefs, &typedef{line: b.line, name: t.Name, typ: new(c)})
	}
	c.c = t.Name
	switch params := b.header.callbacks[t.Name]; {
	case c.callee != nil && params != nil:
		c.callee = func() *function { return b.convertFunction(functionType(t), params) }
	case c.kind == kindNamed && !c.named.aliased && c.named.isTagged(): // A struct takes the name of its first typedef.
		c.named.cName, c.named.aliased = t.Name, true
	case c.named != nil || b.restated[t.Name] != 0 || anyMemory.MatchString(t.Name):
	case c.isVoid:
		c.named = b.newType(&named{c: t.Name, handle: "struct{ _ [0]byte }"})
	case c.kind == kindPointer && c.elem.isVoid && c.elem.named == nil:
		c.named = b.newType(&named{c: t.Name, handle: "unsafe.Pointer"})
	}
	return &c
}

func (b *builder) newType(n *named) *named {
	n.naming = naming{line: b.line, cName: n.c[strings.IndexByte(n.c, ' ')+1:], chosen: true}
	b.types = append(b.types, n)
	return n
}

func (b *builder) convertRecordOrEnum(t dwarf.Type, spelling string) *ctype {
	if enum, ok := t.(*dwarf.EnumType); ok && isInteger(t) {
		bits := 8 * t.Size()
		integer := fmt.Sprintf("int%d_t", bits)
		if bits < 64 && slices.ContainsFunc(enum.Val, func(v *dwarf.EnumValue) bool { return v.Val >= 1<<(bits-1) }) {
			integer = "u" + integer
		}
		b.typedefs = append(b.typedefs, &typedef{line: b.line, name: spelling, typ: scalarType(integer), isEnum: true})
		return &ctype{kind: kindInteger, c: spelling, scalar: scalars[integer]}
	}
	record, _ := t.(*dwarf.StructType)
	stops := stopsCgo(t, make(map[dwarf.Type]bool))
	if record == nil || stops || strings.Contains(spelling, "va_list") || !token.IsIdentifier(strings.ReplaceAll(spelling, " ", "_")) {
		return &ctype{kind: kindVoid, c: spelling, stopsCgo: stops}
	}
	return &ctype{kind: kindNamed, c: spelling, named: b.newType(&named{c: spelling, record: record})}
}

// stopsCgo reports whether t leads to a type on which cgo gives up.
func stopsCgo(t dwarf.Type, seen map[dwarf.Type]bool) bool {
	if t = underlying(t); seen[t] {
		return false
	}
	seen[t] = true
	switch t := t.(type) {
	case *dwarf.PtrType:
		return stopsCgo(t.Type, seen)
	case *dwarf.ArrayType:
		return stopsCgo(t.Type, seen)
	case *dwarf.StructType:
		return t.Kind != "union" && slices.ContainsFunc(t.Field, func(f *dwarf.StructField) bool { return stopsCgo(f.Type, seen) })
	case *dwarf.FloatType:
		return t.Size() != 4 && t.Size() != 8
	case *dwarf.ComplexType:
		return t.Size() != 8 && t.Size() != 16
	case *dwarf.UnsupportedType:
		return true
	}
	return false
}

// spellFunction writes a function's type in a form that a name can follow. The
// types in it go to a builder of their own, since Go needs none of them.
func (b *builder) spellFunction(t *dwarf.FuncType, declarator string) string {
	if b.speller == nil {
		b.speller = &builder{header: b.header, known: make(map[string]*ctype)}
		b.speller.speller = b.speller
	}
	var params []string
	for _, param := range t.ParamType {
		params = append(params, b.speller.convert(unqualified(param)).c)
	}
	list := strings.TrimPrefix(cmp.Or(strings.Join(params, ", "), "void"), "...") // Dots alone stand for "int f()".
	return fmt.Sprintf("%s%s(%s))", typeofPrefix, declare(b.speller.convert(t.ReturnType).c, declarator), list)
}

// firstValidAddress is the least pointer, nil aside, that Go lets a stack hold.
const firstValidAddress = 4096

func (b *builder) addConstant(n naming, d *declaration) {
	c := &constant{naming: n}
	switch t := underlying(d.typ).(type) {
	case nil:
		fail("it is not a constant")
	case *dwarf.FloatType:
		if math.IsInf(d.real, 0) || math.IsNaN(d.real) {
			fail("Go has no constant for %v", d.real)
		}
		if c.real = strconv.FormatFloat(d.real, 'g', -1, 64); !strings.ContainsAny(c.real, ".e") {
			c.real += ".0"
		}
	case *dwarf.PtrType:
		if d.address > 0 && d.address < firstValidAddress {
			fail("Go cannot hold the pointer %#x", d.address)
		}
		c.pointer = b.convert(unqualified(d.typ))
	case *dwarf.ArrayType:
		if t.Type.Size() != 1 || !slices.ContainsFunc(d.expansion, func(token string) bool { return token[0] == '"' }) {
			fail("it is an array, but not a string of char")
		}
	default:
		if !isInteger(t) {
			fail("it is not a number, string or pointer that Go has a type for")
		}
	}
	if c.real == "" && c.pointer == nil && !cgoCanName(d.name) {
		fail("cgo cannot name it")
	}
	b.constants = append(b.constants, c)
}
