package bind

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// withHeaders returns the options for an input in a copy of testdata/headers.
func withHeaders(t *testing.T, name string) (Options, *strings.Builder) {
	t.Helper()
	needCompiler(t)
	dir, said := t.TempDir(), new(strings.Builder)
	if err := os.CopyFS(dir, os.DirFS("testdata/headers")); err != nil {
		t.Fatal(err)
	}
	return Options{Input: filepath.Join(dir, name), Stderr: said}, said
}

// libHeader returns a header that includes testdata's.
func libHeader(t *testing.T) string {
	path, err := filepath.Abs("testdata/headers/lib.h")
	if err != nil {
		t.Fatal(err)
	}
	return "#include \"" + path + "\"\n"
}

func mustRun(t *testing.T, o Options) string {
	t.Helper()
	if err := Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	return read(t, o.Input+".go")
}

// .ci/checks/bind does the same under cgocheck2, the race detector and clang.
func TestHeadersVetAndRun(t *testing.T) {
	o, said := withHeaders(t, "lib.bind")
	dir := filepath.Dir(o.Input)
	code := mustRun(t, o)
	skipped := map[string]string{
		"lib_twice": "it is a macro", "lib_printf": "it is variadic", "lib_vprintf": "va_list has no Go type",
		"lib_precise": "long double has no Go type", "lib_take_bits": "Go has no bit-fields",
		"lib_take_packed": "Go cannot lay out lib_packed", "lib_take_vector": "lib_vector needs more alignment",
		"LIB_LOW": "Go cannot hold the pointer 0x1", "LIB_ORIGIN": "it is not a constant", "LIB_PAIR": "it is not a constant",
		"LIB_NOW": "it is not a constant", "LIB_TYPE": "it is not a constant",
		"LIB_OPEN": "it is not a constant", "LIB_OWN": "it is not a constant",
		"EXPORT": "it is a macro", "PROTO": "it is a macro", "NAMED": "it is a macro",
	}
	for name, why := range skipped {
		if want := name + ": " + why; !strings.Contains(code, "//\t"+want) || !strings.Contains(said.String(), name) {
			t.Errorf("%q is not listed; bind said:\n%s", want, said)
		}
	}
	if _, list, _ := strings.Cut(code, "The patterns also matched these:\n//\n"); strings.Count(list, "\n") != len(skipped) {
		t.Errorf("more was skipped:\n%s", list)
	}
	for text, want := range map[string]bool{
		"func Old(": false, "func InnerOne(": false, "LIMIT": false, "func Malloc(": false, "type Bits": false,
		"First calls this C function through [ccall.Leaf]":  true,
		"Second calls this C function through [ccall.Leaf]": true,
		"Length calls this C function through cgo":          true,
		"func RefN(r Ref) int32":                            true,
		"func Length(text string) uint":                     true,
		"C must not keep text after the call.":              true,
		"The result ends at C's first NUL.":                 true,
	} {
		if strings.Contains(code, text) != want {
			t.Errorf("%q in the output: want %v", text, want)
		}
	}
	o.Check = true
	mustRun(t, o)

	for _, name := range []string{"doubts.bind", "lifetimes.bind", "idioms.bind"} {
		said.Reset()
		if mustRun(t, Options{Input: filepath.Join(dir, name), Stderr: said}); (said.Len() > 0) != (name == "doubts.bind") {
			t.Errorf("of %s, bind said:\n%s", name, said)
		}
	}
	for _, verb := range []string{"vet", "test"} {
		if out, err := goCommand(t, dir, verb); err != nil || strings.Contains(out, "warning") {
			t.Errorf("go %s: %v\n%s", verb, err, out)
		}
	}
}

func TestSelectorFaults(t *testing.T) {
	o, _ := withHeaders(t, "x.bind")
	cases := []lineCase{
		{"cgo lib_add", ""},
		{"cgo lib_ad", "the headers declare no function lib_ad"},
		{"cgo sqlite3_*", "no function in the headers matches sqlite3_*"},
		{"cgo LIB_ANSWER", "LIB_ANSWER is in the headers, but is not a function"},
		{"const lib_add", "lib_add is in the headers, but is not a constant"},
		{"const LIB_NOW", "LIB_NOW: it is not a constant"},
		{"leaf lib_printf", "lib_printf: it is variadic"},
		{"leaf lib_twice", "lib_twice: it is a macro"},
		{"cgo int lib_take_bits(lib_bits b)", "Go has no bit-fields"},
		{"cgo int lib_is_wide(lib_wide w[n], int n)", "lib_wide has no Go type"},
	}
	wantFaults(t, libHeader(t), cases)

	write(t, o.Input, "\n#include \"absent.h\"\ncgo *\n")
	wantError(t, Run(t.Context(), o), "x.bind:2: ")
	t.Setenv("CC", "no-such-cc")
	wantError(t, Run(t.Context(), o), "there is no no-such-cc")
}

func TestWhatOnlyTheHeadersTextShows(t *testing.T) {
	cases := []lineCase{
		{"leaf void lib_pair(out int *both)", "the header gives both 2 elements"},
		{"leaf void lib_pair(int both[1]) as Short", "the header gives both 2 elements"},
		{"leaf void lib_pair(out int both[2]) as Right", ""},
		{"leaf optional int inner_one(void)", "inner_one cannot be optional"},
	}
	wantFaults(t, libHeader(t), cases)
}

func TestTheMostExactLineDecides(t *testing.T) {
	o, _ := withHeaders(t, "x.bind")
	lines := []string{"cgo *", "skip lib_ref_*", "leaf lib_ref_ne*", "offload lib_?irst", "leaf lib_s*", "cgo lib_second"}
	for range 2 {
		write(t, o.Input, "#include \"lib.h\"\n#include \"inner.h\"\n"+strings.Join(lines, "\n"))
		code := mustRun(t, o)
		for text, want := range map[string]bool{
			"func LibRefN(": false, "func OffloadLibFirst(": true, "func LibFirst(": true,
			"func InnerOne(": true, // Its header is included, though lib.h has brought it in already.
			"LibRefNew calls this C function through [ccall.Leaf]": true,
			"LibSwap calls this C function through [ccall.Leaf]":   true,
			"LibSecond calls this C function through cgo":          true,
		} {
			if strings.Contains(code, text) != want {
				t.Errorf("%q: %q in the output: want %v", lines, text, want)
			}
		}
		slices.Reverse(lines)
	}
}

func TestOtherLinesChangeNoType(t *testing.T) {
	const header = `typedef unsigned long ticket; typedef struct { int x, y; } point, *pointp; typedef void *db;
#define LIMIT 9
ticket next(ticket); point origin(void); int area(pointp); db db_open(void); int other(point *);`
	api := func(lines ...string) (found []string) {
		o, _ := withHeader(t, header, lines...)
		for line := range strings.Lines(mustRun(t, o)) {
			if (strings.HasPrefix(line, "type ") || strings.HasPrefix(line, "func ")) && !strings.Contains(line, "Other") {
				found = append(found, strings.TrimSpace(line))
			}
		}
		return slices.Sorted(slices.Values(found))
	}
	want := []string{"func Area(arg1 *Point) int32 {", "func DbOpen() Db {", "func Next(t uint) uint {", "func Origin() Point {",
		"type Db unsafe.Pointer", "type Point struct {", "type Ticket = uint"}
	lines := []string{"cgo ticket next(ticket t);", "cgo point origin(void);", "cgo db db_open(void);", "cgo area"}
	for _, more := range []string{"", "const LIMIT", "cgo *"} {
		if got := api(append(lines, more)...); !slices.Equal(got, want) {
			t.Errorf("with %q: got %q", more, got)
		}
	}
}

// Without a record of the layouts that it has seen, bind would take hours.
func TestDeeplyNestedStructs(t *testing.T) {
	header := "struct s0 { char c; };\n"
	for i := range 40 {
		header += fmt.Sprintf("struct s%d { struct s%d a, b; };\n", i+1, i)
	}
	o, _ := withHeader(t, header+"int f(struct s40 *);", "cgo f")
	if code := mustRun(t, o); !strings.Contains(code, "func F(arg1 *S40) int32") {
		t.Errorf("got\n%s", code)
	}
}

func TestPatternsLeaveOutTheHeadersThatBindAdds(t *testing.T) {
	o, _ := withHeader(t, "int strange(void);", "cgo str*", "cgo abs")
	if code := mustRun(t, o); strings.Count(code, "\nfunc ") != 2 || !strings.Contains(code, "func Abs(") {
		t.Errorf("got\n%s", code)
	}
}

func TestFunctionsThatTheLibraryLacks(t *testing.T) {
	needCompiler(t)
	if runtime.GOOS != "linux" {
		t.Skip("makes an archive with ar")
	}
	const header = `int here(void), gone(void), gone_v2(int), gone_printf(const char *, ...);
#define renamed gone_v2
extern int (*gone_pointer)(void);
static inline int through(void) { return gone(); }`
	for _, lines := range []string{
		"cgo *",
		"leaf int here(void)\nleaf int gone(void)\nbatch int renamed(int)\noffload int gone_pointer(void)\ncgo int gone_printf(const char *, ..., int n)",
	} {
		o := project(t, "#cgo LDFLAGS: -L${SRCDIR} -lpart\n#include \"part.h\"\n"+lines)
		dir, said := filepath.Dir(o.Input), new(strings.Builder)
		o.Stderr = said
		write(t, filepath.Join(dir, "part.h"), header)
		// An archive gives up a member only for a strong reference.
		build := exec.CommandContext(t.Context(), "sh", "-c",
			"echo 'int here(void) { return 42; }' | "+cmp.Or(os.Getenv("CC"), "cc")+" -fPIC -c -xc -o part.o - && ar rc libpart.a part.o")
		build.Dir = dir
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		write(t, filepath.Join(dir, "doc.go"), "package main\nfunc main() { println(Here()) }\n")
		mustRun(t, o)
		if !strings.Contains(said.String(), "will not link: gone, ") {
			t.Errorf("%q: bind said %q", lines, said)
		}
		if out, err := goCommand(t, dir, "run", "."); out != "42\n" {
			t.Errorf("%q: %v\n%s", lines, err, out)
		}
		o.Check = true
		mustRun(t, o)
		if lines == "cgo *" {
			continue
		}
		write(t, filepath.Join(dir, "doc.go"), "package main\nfunc main() { println(Gone(), GonePrintf(\"\", 1)) }\n")
		if out, err := goCommand(t, dir, "build"); err == nil || !undefinedNames(out)["gone"] || !undefinedNames(out)["gone_printf"] {
			t.Errorf("calls of missing functions: %v\n%s", err, out)
		}
	}
}

func TestLinkerMessages(t *testing.T) {
	for linker, messages := range map[string]string{
		"GNU ld": "ld: x.o: in function `outer':\n<stdin>:(.text+0x9): undefined reference to `gone'\nx.o: warning: the `gets' function is dangerous\ncollect2: error: ld returned 1 exit status",
		"lld":    "ld.lld: error: undefined symbol: gone\n>>> referenced by x\n>>>               x.o:(outer)",
		"Apple":  "Undefined symbols for architecture arm64:\n  \"_gone\", referenced from:\n      _outer in x.o",
	} {
		if got := undefinedNames(messages); !got["gone"] || !got["outer"] || got["gets"] || got["exit"] {
			t.Errorf("%s: got %v", linker, got)
		}
	}
}
