package bind

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/tools/imports"
)

// allImports is all that the output may use, since users keep it for good.
const allImports = `
import ("context"; "errors"; "runtime"; "strings"; "sync"; "syscall"; "unsafe"

"github.com/treadle/treadle/ccall"; "github.com/treadle/treadle/handle")
`

// A goWriter collects the Go side of the bindings.
type goWriter struct {
	*file
	body    strings.Builder
	from    string            // what goes before the name of a slot to read it
	helpers map[string]string // the code of those in use, by name
}

func (f *file) emitGo(pkg string) ([]byte, error) {
	w := goWriter{file: f, from: "args.", helpers: make(map[string]string)}
	for _, t := range f.types {
		w.namedType(t)
	}
	for _, a := range f.aliases {
		if !a.extern {
			w.printf("\n// %s is C's %s.\n", a.goName, a.cName)
			w.userDoc(a.doc)
			w.printf("type %s = %s\n", a.goName, goType(a.typ))
		}
	}
	w.declareConstants()
	for _, fn := range f.funcs {
		w.wrappers(fn)
	}
	for _, name := range slices.Sorted(maps.Keys(w.helpers)) {
		w.printf("%s\n", w.helpers[name])
	}
	if f.skipped != nil {
		w.printf("\n// The patterns also matched these:\n//\n")
		for _, s := range f.skipped {
			w.printf("//\t%s: %s\n", s.item, strings.Map(printable, s.text))
		}
	}

	lines := slices.Concat(f.directives, ownIncludes, f.emitC())
	if f.has((*param).isCallback) {
		// cgo compiles the preambles of all files that export functions again, as one
		// text in which this macro is defined. Definitions would clash there.
		lines = slices.Concat([]source{{text: "#ifndef GO_CGO_EXPORT_PROLOGUE_H"}}, lines, []source{{text: "#endif"}})
	}
	// This removes the imports that are not used.
	return imports.Process("", []byte(f.preamble(pkg, lines)+allImports+w.body.String()), nil)
}

// preamble returns the start of the output, up to the import of "C".
func (f *input) preamble(pkg string, lines []source) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (format %d) from %s. DO NOT EDIT.\n", headerStart, Format, plain(f.name, ".-"))
	if f.constraint != "" {
		fmt.Fprintf(&out, "\n%s%s\n", buildPrefix, f.constraint)
	}
	fmt.Fprintf(&out, "\npackage %s\n\n", pkg)
	// Line comments, because nothing in a line of the user's can end one.
	for _, line := range lines {
		fmt.Fprintf(&out, "// %s\n", line.text)
	}
	return out.String() + "import \"C\"\n"
}

// declareConstants writes a group for each line of the input.
func (w *goWriter) declareConstants() {
	groups := make(map[int][]*constant)
	for _, c := range w.constants {
		groups[c.line] = append(groups[c.line], c)
	}
	for _, line := range slices.Sorted(maps.Keys(groups)) {
		lists := make(map[string][]string)
		for _, c := range groups[line] {
			if c.pointer != nil {
				lists["var"] = append(lists["var"], fmt.Sprintf("%s = (%s)(C.treadle_value_%[1]s())", c.goName, goType(c.pointer)))
			} else {
				lists["const"] = append(lists["const"], c.goName+" = "+cmp.Or(c.real, "C."+c.cName))
			}
		}
		for _, keyword := range slices.Sorted(maps.Keys(lists)) {
			w.printf("\n// These are constants in C.\n")
			w.userDoc(groups[line][0].doc)
			w.printf("%s (\n%s\n)\n", keyword, strings.Join(lists[keyword], "\n"))
		}
	}
}

func (w *goWriter) printf(format string, args ...any) { fmt.Fprintf(&w.body, format, args...) }

// userDoc writes the user's comment as a further paragraph of a doc comment.
func (w *goWriter) userDoc(lines []string) {
	if len(lines) > 0 {
		w.printf("//\n")
	}
	for _, line := range lines {
		// Indentation is dropped because gofmt would take it for lists and code, and rearrange them.
		line = strings.TrimSpace(strings.Map(printable, line))
		// gofmt and vet read these as directives even after a space.
		if strings.HasPrefix(line, "+build") || strings.HasPrefix(line, "go:") {
			line = strconv.Quote(line)
		}
		w.printf("// %s\n", line)
	}
}

func printable(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	if !unicode.IsPrint(r) {
		return unicode.ReplacementChar
	}
	return r
}

func (w *goWriter) namedType(t *named) {
	if !t.extern {
		w.printf("\n// %s is C's %s.\n", t.goName, t.c)
		w.userDoc(t.doc)
		w.printf("type %s %s\n", t.goName, definition(t))
	}
	if t.fields == nil {
		if t.copied { // Go rounds up the size of a packed struct, which would move whatever follows it.
			w.printf("\n// An error here means that Go gives %s another size than C does. Use it only through a pointer.\n", t.c)
			w.printf("var _ [C.sizeof_%s]byte = [unsafe.Sizeof(*new(%s))]byte{}\n", strings.TrimPrefix(t.cgo(), "C."), t.cgo())
		}
		return
	}
	w.printf("\n// An error here means that Go cannot lay out %s as C does on this platform.\nvar (\n", t.c)
	w.printf("_ [C.treadle_size_%s]byte = [unsafe.Sizeof(%[1]s{})]byte{}\n", t.goName)
	for i, f := range t.fields {
		w.printf("_ [C.treadle_offset%d_%s]byte = [unsafe.Offsetof(%[2]s{}.%s)]byte{}\n", i, t.goName, f.goName)
	}
	w.printf(")\n")
}

func definition(t *named) string {
	if t.fields == nil {
		return cmp.Or(t.handle, t.cgo())
	}
	var fields strings.Builder
	for _, f := range t.fields {
		fmt.Fprintf(&fields, "%s %s%s\n", f.goName, brackets(f.length), goType(f.typ))
	}
	return fmt.Sprintf("struct {\n%s}", &fields)
}

func goType(t *ctype) string {
	switch {
	case t.kind == kindNamed, t.kind == kindPointer && t.named != nil:
		return t.named.goName
	case t.isVoidPointer() && t.elem.named != nil:
		return "*" + t.elem.named.goName
	case t.kind == kindFuncPointer, t.isVoidPointer():
		return "unsafe.Pointer"
	case t.kind == kindPointer:
		return "*" + goType(t.elem)
	case t.kind == kindVoid: // an element of void buf[n]
		return "byte"
	}
	return t.scalar.goType
}

// paramType returns the Go type of a parameter or result.
func (w *goWriter) paramType(p *param) string {
	star := ""
	if p.isOptional() {
		star = "*"
	}
	switch {
	case p.form == asCString, p.form == asString, p.copied:
		return star + "string"
	case p.form == asSlice, p.span != nil:
		return star + "[]" + goType(p.carried().elem)
	case p.form == asStrings:
		return "[]string"
	case p.form == asArray:
		return fmt.Sprintf("*[%d]%s", p.length, goType(p.typ.elem))
	case p.isCallback():
		return w.callbackType(p.callback)
	}
	return brackets(p.length) + goType(p.carried())
}
