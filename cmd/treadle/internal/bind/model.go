package bind

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// A file is everything that one input declares, in the order it was written.
type file struct {
	*input
	home      string // the import path of the output, or failing that its package name
	typedefs  []*typedef
	types     []*named
	aliases   []*alias
	funcs     []*function
	constants []*constant
	errorType *naming // if any function has a check

	skipped  []source // what patterns matched in vain; the text says why
	doubts   []source // the functions that may be unsafe; the text says what to do
	warnings faults
}

// A source is a line of C and the line of the input that it stands for.
type source struct {
	line int
	text string
	item string // what the line is about, if bind chose that and can do without it
}

type kind int

const (
	kindVoid kind = iota // or another type that Go knows only through an unsafe.Pointer
	kindInteger
	kindFloatOrBool
	kindNamed // a struct or union
	kindPointer
	kindFuncPointer
)

// A ctype is a C type. Typedefs are resolved, except in its spelling.
type ctype struct {
	kind     kind
	c        string // its spelling, in a form that a name can follow
	isConst  bool
	stopsCgo bool   // cgo gives up on it, even behind a pointer
	isVoid   bool   // and not just of kindVoid
	scalar   scalar // for integers, floats and bools
	named    *named // for kindNamed, and for a handle: a typedef of void, or of a pointer to it
	elem     *ctype // for kindPointer, and for a typedef of an array
	length   int    // for a typedef of an array, whose kind is kindVoid

	// For a function or a pointer to one, callee reads its parameters. Only a
	// callback needs them, and those of others need not have Go types.
	callee   func() *function
	releases bool // it takes a void * and returns nothing
}

func (t *ctype) pointer() *ctype {
	if t.kind == kindVoid && t.callee != nil {
		return &ctype{kind: kindFuncPointer, c: declare(t.c, "*"), callee: t.callee, releases: t.releases}
	}
	return &ctype{kind: kindPointer, c: declare(t.c, "*"), elem: t}
}

func (t *ctype) isAddress() bool { return t.kind == kindPointer || t.kind == kindFuncPointer }

func (t *ctype) isVoidPointer() bool { return t.kind == kindPointer && t.elem.kind == kindVoid }

func (t *ctype) isHandle() bool { return t.isVoidPointer() && cmp.Or(t.named, t.elem.named) != nil }

// span returns that of the struct which t is or points to, or nil.
func (t *ctype) span() *span {
	if t.kind == kindPointer {
		t = t.elem
	}
	if t.named == nil {
		return nil
	}
	return t.named.span
}

// bareName returns the last word of t's spelling.
func (t *ctype) bareName() string { return t.c[strings.LastIndexByte(t.c, ' ')+1:] }

func (t *ctype) qualified(qualifier string) *ctype {
	q := *t
	q.isConst = t.isConst || qualifier == "const"
	if q.c = qualifier + " " + t.c; strings.Contains(t.c, "*") {
		q.c = declare(t.c, qualifier)
	}
	return &q
}

// isRelease reports whether t looks like the type of free.
func (t *ctype) isRelease() bool { return t.kind == kindFuncPointer && t.releases }

// pointsToBytes reports whether t points to one of C's byte-sized types or to void.
func (t *ctype) pointsToBytes() bool {
	return t.kind == kindPointer && (t.elem.isVoid || t.elem.scalar.goType == "byte")
}

// isOpaque reports whether t is a struct or union whose Go type is left to cgo.
func (t *ctype) isOpaque() bool { return t.kind == kindNamed && t.named.fields == nil }

// isCString reports whether t is const char *.
func (t *ctype) isCString() bool {
	return t.kind == kindPointer && t.elem.isConst && t.elem.scalar.c == "char"
}

// asParam spells a parameter of type t as a prototype would. The name may be empty.
func (t *ctype) asParam(name string) string {
	if inner, ok := strings.CutPrefix(t.c, typeofPrefix); ok && t.kind == kindFuncPointer {
		return strings.Replace(strings.TrimSuffix(inner, ")"), "(*)", "(*"+name+")", 1)
	}
	return strings.TrimSpace(declare(t.c, name))
}

// typeofPrefix starts the spelling of a function pointer, which no name could follow otherwise.
const typeofPrefix = "__typeof__("

// declare joins a type's spelling and a name in C's usual style.
func declare(spelling, name string) string {
	if strings.HasSuffix(spelling, "*") {
		return spelling + name
	}
	return spelling + " " + name
}

// A scalar is a number type that bind knows without being told.
type scalar struct {
	c      string // its name in C
	cgo    string // its name after "C."
	goType string
	twin   string // if the C type can be narrower than the Go type: the C type that never is
}

// scalars holds them by their C names.
var scalars = func() map[string]scalar {
	m := make(map[string]scalar)
	cgoName := strings.NewReplacer("unsigned ", "u", "signed ", "s", " ", "")
	twins := map[string]string{"long": "intptr_t", "unsigned long": "uintptr_t", "off_t": "int64_t", "time_t": "int64_t"}
	for goType, names := range map[string][]string{
		"int8": {"signed char", "int8_t"}, "byte": {"char", "unsigned char", "uint8_t"},
		"int16": {"short", "int16_t"}, "uint16": {"unsigned short", "uint16_t"},
		"int32": {"int", "int32_t"}, "uint32": {"unsigned int", "uint32_t"},
		"int64": {"long long", "int64_t", "off_t", "time_t"}, "uint64": {"unsigned long long", "uint64_t"},
		"int": {"long", "ssize_t", "ptrdiff_t", "intptr_t"}, "uint": {"unsigned long", "size_t"},
		"uintptr": {"uintptr_t"}, "float32": {"float"}, "float64": {"double"}, "bool": {"_Bool"},
	} {
		for _, c := range names {
			m[c] = scalar{c, cgoName.Replace(c), goType, twins[c]}
		}
	}
	return m
}()

// scalarType returns the type that name stands for, or nil.
func scalarType(name string) *ctype {
	s, ok := scalars[name]
	if !ok {
		return nil
	}
	if s.goType == "byte" || strings.Contains(s.goType, "int") {
		return &ctype{kind: kindInteger, c: name, scalar: s}
	}
	return &ctype{kind: kindFloatOrBool, c: name, scalar: s}
}

// A named is a C type that gets a Go type of its own. If it has fields, that is
// a Go struct. If not, it is a handle, or whatever cgo makes of the C type.
type named struct {
	naming
	c       string            // "struct tm" or "FILE"
	record  *dwarf.StructType // nil for a handle
	handle  string            // the Go type from which a handle's is defined
	fields  []field
	span    *span
	listed  bool // the input lists its fields
	copied  bool // Go holds values of it, and not just pointers
	extern  bool // another file of the package declares the Go type
	aliased bool // a typedef has given it its name
}

// A span describes a struct of a pointer and its length, which Go sees as a slice.
type span struct {
	data, size      string // the fields' names
	pointer, length *ctype // and types
}

// An alias gives a Go name to a type by the name that the input uses for it.
type alias struct {
	naming
	typ    *ctype
	extern bool
}

// A constant is a macro or an enumerator. If it is neither real nor a pointer,
// cgo supplies its value.
type constant struct {
	naming
	real    string // its value, which cgo would round to six decimals
	pointer *ctype
}

// cgo returns the type's name as cgo spells it.
func (n *named) cgo() string { return "C." + strings.ReplaceAll(n.c, " ", "_") }

// isTagged reports whether the type is spelled with "struct" or "union".
func (n *named) isTagged() bool { return strings.Contains(n.c, " ") }

// naming is what all that gets a Go name has in common.
type naming struct {
	line   int
	doc    []string
	cName  string
	goName string // from "as", or else filled in by assignNames
	chosen bool   // by bind, for a pattern: a clash is no error
}

type field struct {
	name, goName string
	typ          *ctype
	length       int // if it is an array
}

// A typedef claims that name, in the headers, is typ. An enum claims to be an int.
type typedef struct {
	line   int
	name   string
	typ    *ctype
	isEnum bool
}

// options are the words before a prototype, a name or a pattern.
type options struct {
	cgo, leaf, batch, offload bool

	errno    bool
	failure  string // the result that makes errno count; if empty, any does
	optional bool

	// These are about the result.
	marker   string // raw or string
	nullable bool
	free     string // the function that frees it
	length   string // the parameter or function that gives its length
}

// usesCcall reports whether some wrapper goes through package ccall.
func (o *options) usesCcall() bool { return o.leaf || o.batch || o.offload }

// A check is what an error line says, in C: when a call has failed, and where its message is.
type check struct{ failure, message string }

type function struct {
	naming
	options
	check check

	result param
	params []*param
	fixed  int // how many params come before "...", or -1

	// If symbol is set, Go gives the shim the function's address. Go's linker
	// then drops the reference unless the program calls the function.
	symbol string

	stated   bool // the input spells out its type
	bareDots bool // which ends in "..."
}

// A form is the way that a parameter or result appears in Go.
type form int

const (
	asValue    form = iota // a number, struct or pointer
	asOut                  // a pointer that C fills in: a result
	asCString              // NUL-terminated: a string
	asString               // with a length: a string
	asSlice                // with a length: a slice
	asArray                // with a constant length: a pointer to an array
	asSpan                 // in a struct with its length: a slice
	asStrings              // ended by NULL: a slice of strings
	asFixed                // the input gives its value: hidden
	asLength               // the length of a slice or string: hidden
	asCallback             // a Go function
	asData                 // the void * that carries the handle of callbacks: hidden
	asRelease              // the function by which C ends the life of a kept argument: hidden
)

// marks are what a prototype says of a parameter, beyond C.
type marks struct {
	out, in, nullable bool
	kept              bool   // C uses it after the call
	release           string // until it calls this parameter
	marker            string // raw or string
	free              string // the function that frees an out string
	value             string // after "="
	data, accessor    string // callback(data, accessor)
}

type param struct {
	marks
	name, goName string
	slot         string // its field in the argument struct
	typ          *ctype
	form         form
	bound        string   // the name in its brackets
	length       int      // for asArray, and for asOut if it is an array
	limit        *param   // for asCString: what seems to be its length, and must not exceed it
	serves       []*param // for asLength, asData and asRelease, and for the owner of callbacks
	releasedBy   *param
	callback     *callback // for asCallback
	span         *span     // for asSpan, and for a result or asOut of such a struct
	updated      bool      // for asSpan: C may replace it, so Go passes a pointer to the slice

	sized   bool // for asOut: the input gives its length
	copied  bool // for asOut: C hands back a string, which is copied
	inPlace bool // for a result or a callback's parameter: Go reads it where C has it
	hidden  bool // it is a result that another makes needless
}

// A callback is the type of a Go function that C calls.
type callback struct {
	*function
	data    *param // the outer function's parameter that carries the handle, or the owner
	carrier *param // the parameter in which that comes back, unless an accessor finds it
	setter  string // C that makes the owner's address the data
}

// isInput reports whether the Go wrappers take p.
func (p *param) isInput() bool {
	return !slices.Contains([]form{asOut, asFixed, asLength, asData, asRelease}, p.form)
}

// isOwner reports whether callbacks are found by the address in p.
func (p *param) isOwner() bool { return p.form == asValue && p.serves != nil }

// carriesCallbacks reports whether p leads C's calls back to Go's functions.
func (p *param) carriesCallbacks() bool { return p.form == asData || p.isOwner() }

// isOptional reports whether Go has a pointer to p's string or slice, which is nil for NULL.
func (p *param) isOptional() bool { return p.nullable || p.updated }

func (p *param) returnsSpan() bool { return p.span != nil && (p.form != asSpan || p.updated) }

// needsRelease reports whether the caller must say when C is done with p.
func (p *param) needsRelease() bool { return p.kept && p.releasedBy == nil }

func (p *param) stopsCgo() bool {
	t := p.typ
	for t.elem != nil {
		t = t.elem
	}
	return t.stopsCgo
}

func (p *param) isCallback() bool { return p.form == asCallback }

func (p *param) isPinned() bool { return p.needsRelease() && !p.isCallback() }

// all lists f's parameters, and then its result.
func (f *function) all() []*param { return append(slices.Clip(f.params), &f.result) }

func (f *function) returnsError() bool { return f.errno || f.check.failure != "" }

// has reports whether one of f's parameters passes the test.
func (f *function) has(test func(*param) bool) bool { return slices.ContainsFunc(f.params, test) }

// has reports whether a parameter of any function passes the test.
func (f *file) has(test func(*param) bool) bool {
	return slices.ContainsFunc(f.funcs, func(fn *function) bool { return fn.has(test) })
}

func (f *function) param(name string) *param {
	for _, p := range f.params {
		if p.name == name && name != "" {
			return p
		}
	}
	return nil
}

// describe names one of f's parameters in a message.
func (f *function) describe(p *param) string {
	if p.name != "" {
		return p.name
	}
	return fmt.Sprint("parameter ", slices.Index(f.params, p)+1)
}

// signature spells the function's type around name, with or without the names of its parameters.
func (f *function) signature(name string, withNames bool) string {
	var list []string
	for _, p := range f.params {
		if withNames {
			list = append(list, p.typ.asParam(p.name))
		} else {
			list = append(list, p.typ.asParam(""))
		}
	}
	if f.fixed >= 0 {
		list = append(list[:f.fixed], "...")
	}
	return fmt.Sprintf("%s(%s)", declare(f.result.typ.c, name), cmp.Or(strings.Join(list, ", "), "void"))
}
