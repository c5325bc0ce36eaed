package bind

import (
	"encoding/binary"
	"go/ast"
	"go/format"
	goparser "go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

func parseText(src string) (*input, faults) { return parse("x", scan(decode([]byte(src)))) }

var badSyntax = []lineCase{
	{"// nothing", "1: no functions"},
	{"format 2", `1: format "2" is not known`},
	{"\n\nint f(void);", "3: start a function's line with cgo, leaf, batch or offload"},
	{"struct tm *f(void);", "1: start a function's line"},
	{"leaf", "1: expected a name, a pattern or a prototype"},
	{"cgo a.b", `1: "a.b" is neither a name nor a pattern`},
	{"cgo a* as A", `1: "as" gives one Go name`},
	{"cgo int f() as 3", `1: expected a Go name`},
	{"cgo leaf f", "1: cgo and leaf would give two functions the same name"},
	{"/* a\nb */ leaf int f(int a,\n int b", "2: a bracket is never closed"},
	{"leaf int f(void)\n/* ", "2: the comment is never closed"},
	{"leaf int fé(void)", `1: unexpected character "\u00e9"`},
	{"leaf errno(1, 2) int f()", `1: errno( ) takes the result`},
	{"cgo int f(int n = )", "1: expected a C expression"},
	{"cgo int f(callback(a, b, c) g h)", "1: callback( ) takes its data"},
	{"error(result != 0) f", "1: error( ) takes the condition of failure and its message"},
	{"error(result, why())", "1: expected a name, a pattern"},
	{"error f", `1: expected "("`},
	{"slice datum", "1: expected a struct and its two fields"},
	{"type", "1: expected a type"},
	{"prefix 1", "1: expected a prefix"},
	{"# a comment", "1: \"# a comment\" is not #include"},
	{"#include stdio.h", "1: malformed #include"},
	{"#define A \x00", "1: the line holds a control character"},
	{"//go:build (", "1: bad //go:build line"},
}

func TestBadSyntax(t *testing.T) {
	for _, c := range badSyntax {
		if _, found := parseText(c.line); len(found) != 1 || !strings.HasPrefix(found.in("x")[0], "x:"+c.want) {
			t.Errorf("%q: got %q, want %q", c.line, found.in("x"), c.want)
		}
	}
}

func TestDirectives(t *testing.T) {
	in, found := parseText("//go:build linux&&!386\n#define A\\\n 1 /* one\n */\n#include <a//b.h> // c\ncgo f")
	want := []source{{line: 2, text: "#define A 1"}, {line: 5, text: "#include <a//b.h>"}}
	if found != nil || in.constraint != "linux && !386" || !slices.Equal(in.directives, want) {
		t.Errorf("got %v, %q and %v", found, in.constraint, in.directives)
	}
}

func TestHowAFileIsSavedDoesNotMatter(t *testing.T) {
	const src = "#include <math.h>\nerror(result < 0, strerror(1)) ilogb\n// Of é.\nleaf int ilogb(double x);\n"
	generate := func(t *testing.T, src string) string { return mustRun(t, project(t, src)) }
	wide := func(order binary.AppendByteOrder) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + src)) {
			b = order.AppendUint16(b, unit)
		}
		return string(b)
	}
	want := generate(t, src)
	for _, variant := range []string{
		"\ufeff" + src, "\n// A title.\n\n" + src, strings.TrimSuffix(src, ";\n"),
		wide(binary.LittleEndian), wide(binary.BigEndian),
		strings.ReplaceAll(src, "\n", "\r\n"), strings.ReplaceAll(src, "\n", "\r"), strings.ReplaceAll(src, "\n", " \n\t"),
		strings.ReplaceAll(src, " ", "\t"), strings.ReplaceAll(src, " ", "\u00a0"),
	} {
		if got := generate(t, variant); got != want {
			t.Errorf("%q gave\n%s", variant, got)
		}
	}
}

const awkwardText = "#define S \"*/ func evil() {} /* %s\"\n" +
	"// */ func evil() {}\n// +build ignore\n// go:build ignore\n//go:generate evil\n//export evil\n//line x:1\n// %d \x00\xff\ufeff\n" +
	"leaf int abs(int = sizeof \"*/ %d\")"

func TestTextStaysText(t *testing.T) {
	o := project(t, "")
	o.Input = filepath.Join(filepath.Dir(o.Input), "a\"b\n*.bind")
	write(t, o.Input, awkwardText)
	code := mustRun(t, o)
	checkOutput(t, code, "Abs")
	for _, want := range []string{"from a_b__.bind. DO NOT EDIT.\n", `// #define S "*/ func evil() {} /* %s"`, "// */ func evil() {}\n", "// %d ", `= sizeof "*/ %d";`} {
		if !strings.Contains(code, want) {
			t.Errorf("no %q in:\n%s", want, code)
		}
	}
}

// checkOutput checks that code is formatted Go, with no directive but our own, and only the function given.
func checkOutput(t *testing.T, code, function string) {
	t.Helper()
	if again, err := format.Source([]byte(code)); err != nil || string(again) != code {
		t.Errorf("gofmt would change (%v):\n%s", err, code)
	}
	tree, err := goparser.ParseFile(token.NewFileSet(), "", code, goparser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != function {
			t.Errorf("the output declares %s", fn.Name)
		}
	}
	for _, group := range tree.Comments {
		for _, c := range group.List {
			if c.Text != "//" && !strings.HasPrefix(c.Text, "// ") && !strings.HasPrefix(c.Text, "//\t") {
				t.Errorf("the output has the directive %q", c.Text)
			}
		}
	}
}

// FuzzParse covers all that bind does with a line before the compiler sees it.
func FuzzParse(f *testing.F) {
	for _, c := range badSyntax {
		f.Add(c.line)
	}
	f.Add(awkwardText)
	for _, name := range []string{everyDir + "/every.bind", "testdata/headers/idioms.bind"} {
		text, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, src string) {
		in, found := parseText(src)
		h := &header{queries: make(map[string]*query)}
		for _, proto := range in.prototypes {
			found.try(proto.line, func() { h.cut(proto) })
		}
		for _, l := range in.typeLines {
			found.try(l.line, func() { h.askAbout(l) })
		}
		for _, fault := range found {
			if fault.line < 1 || fault.line > 1+strings.Count(decode([]byte(src)), "\n") || fault.text == "" || strings.Contains(fault.text, "\n") {
				t.Errorf("line %d: %q", fault.line, fault.text)
			}
		}
	})
}
