package bind

import (
	"fmt"
	"slices"
	"strings"
)

// A cWriter collects the C side of the bindings: checks of every declaration
// against the headers, and for each function an argument struct and a shim.
type cWriter struct {
	*file
	lines []source
	line  int    // of the declaration being written
	item  string // its C name, if bind chose it
}

// about attributes the lines that follow to a declaration.
func (w *cWriter) about(n *naming, name string) {
	if w.line, w.item = n.line, ""; n.chosen {
		w.item = name
	}
}

// emitC returns the lines that follow the input's directives and ownIncludes.
func (f *file) emitC() []source {
	w := cWriter{file: f}
	// The input's own C, and the functions that it names, may be macros. Only their use can check them.
	w.printf("\n#pragma GCC diagnostic push")
	for _, mistake := range []string{"implicit-function-declaration", "int-conversion", "incompatible-pointer-types"} {
		w.printf(`#pragma GCC diagnostic error "-W%s"`, mistake)
	}
	for _, t := range f.typedefs {
		w.checkTypedef(t)
	}
	for _, t := range f.types {
		w.checkNamed(t)
	}
	for _, fn := range f.funcs {
		w.about(&fn.naming, fn.cName)
		w.checkFunction(fn)
		w.trampolines(fn)
		w.argsStruct(fn.argsTag(), append(fn.inputSlots(), fn.outputSlots()...))
		w.shim(fn)
		w.entries(fn)
	}
	for _, c := range f.constants {
		w.about(&c.naming, c.cName)
		if c.pointer != nil {
			w.printf("static inline void *treadle_value_%s(void) { return (void *)%s; }", c.goName, c.cName)
		} else if c.real != "" {
			// Clang compares floating-point constants here only under __builtin_constant_p.
			w.assert(fmt.Sprintf("__builtin_constant_p(%s) ? (double)(%[1]s) == (double)%s : 0", c.cName, c.real), "%s is not %s in the header", c.cName, c.real)
		}
	}
	w.about(&naming{}, "")
	w.printf("#pragma GCC diagnostic pop")
	for _, fn := range f.funcs {
		if fn.symbol != "" && (fn.fixed >= 0 || slices.ContainsFunc(fn.all(), (*param).stopsCgo)) {
			// cgo refuses such a function's type, and is shown another. It still takes the symbol from the name.
			w.printf("#undef %s\n#define %[1]s abort", fn.symbol)
		}
	}
	return append(w.helperLines(), w.lines...)
}

func (w *cWriter) printf(format string, args ...any) {
	for text := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		w.lines = append(w.lines, source{w.line, text, w.item})
	}
}

// assert writes a check for the compiler. The message leaves out the line
// number so that adding a line to the input changes only its own part of the output.
func (w *cWriter) assert(condition, format string, args ...any) {
	w.printf("_Static_assert(%s,\n\t\"%s: %s\");", condition, plain(w.name, ".-"), fmt.Sprintf(format, args...))
}

func sameType(a, b string) string { return fmt.Sprintf("__builtin_types_compatible_p(%s, %s)", a, b) }

func (w *cWriter) checkTypedef(t *typedef) {
	w.line = t.line
	// An integer may be spelled differently on each platform: long here, long long there.
	integer := fmt.Sprintf("sizeof(%s) == sizeof(%s) && (%[1]s)2.5 == 2", t.name, t.typ.c)
	switch {
	case t.isEnum:
		w.assert(integer, "%s is not an enum of the size of %s in the header", t.name, t.typ.c)
	case t.typ.kind == kindInteger:
		w.assert(fmt.Sprintf("%s && ((%s)-1 > 0) == ((%s)-1 > 0)", integer, t.name, t.typ.c), "%s is not %s in the header", t.name, t.typ.c)
	default:
		w.assert(sameType(t.name, t.typ.c), "%s is not %s in the header", t.name, t.typ.c)
	}
}

func (w *cWriter) checkNamed(t *named) {
	w.about(&naming{line: t.line, chosen: !t.listed}, t.c)
	if t.fields == nil {
		return
	}
	w.printf("")
	var values []string
	constants := []string{fmt.Sprintf("treadle_size_%s = sizeof(%s)", t.goName, t.c)}
	for i, f := range t.fields {
		spelling, value := f.typ.c, "v->"+f.name
		if f.length > 0 {
			spelling, value = fmt.Sprintf("%s[%d]", spelling, f.length), "{"+value+"[0]}"
		}
		w.assert(sameType(fmt.Sprintf("__typeof__(((%s *)0)->%s)", t.c, f.name), spelling), "field %s of %s is not %s in the header", f.name, t.c, spelling)
		if i > 0 {
			before := t.fields[i-1].name
			w.assert(fmt.Sprintf("offsetof(%s, %s) < offsetof(%[1]s, %[3]s)", t.c, before, f.name), "field %s of %s does not follow %s in the header", f.name, t.c, before)
		}
		w.checkShared(f.typ)
		values = append(values, value)
		constants = append(constants, fmt.Sprintf("treadle_offset%d_%s = offsetof(%s, %s)", i, t.goName, t.c, f.name))
	}
	w.checkAlignment(t)
	// Sizes and offsets cannot show a field that was left out where Go has padding.
	w.printf(`#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"
static inline %s treadle_every_field_%s(%[1]s *v) { %[1]s copy = {%[3]s}; return copy; }
#pragma GCC diagnostic pop`, t.c, t.goName, strings.Join(values, ", "))
	w.printf("enum {\n\t%s\n};", strings.Join(constants, ",\n\t"))
}

func (w *cWriter) checkAlignment(t *named) {
	w.assert(fmt.Sprintf("_Alignof(%s) <= 8", t.c), "%s needs more alignment than Go memory has", t.c)
}

// checkShared checks a type whose bytes both languages read, with no conversion between.
func (w *cWriter) checkShared(t *ctype) {
	for t.kind == kindPointer {
		t = t.elem
	}
	if s := t.scalar; s.twin != "" {
		w.assert(fmt.Sprintf("sizeof(%s) == sizeof(%s)", s.c, s.twin),
			"%s is narrower than Go's %s on this platform, so they cannot share memory", s.c, s.goType)
	}
}

func (w *cWriter) checkFunction(f *function) {
	w.printf("")
	// The star lets the name be a function or, as in loaders for OpenGL, a pointer to one.
	w.assert(sameType("__typeof__(*"+f.cName+")", f.signature("", false)), "the header does not declare %s", f.signature(f.cName, false))
	w.checkParams(f)
}

func (w *cWriter) checkParams(f *function) {
	for _, p := range f.all() {
		if p.length > 0 && p.form == asOut {
			w.checkShared(p.carried())
		}
		switch t := p.carried(); {
		case t.kind == kindPointer:
			w.checkShared(t)
		case t.isOpaque():
			w.checkAlignment(t.named)
		}
	}
}
