package bind

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const mismatchHeader = `
typedef unsigned short code; typedef float real; typedef _Bool flag; typedef int *ref;
struct order { int a, b; }; struct field { int a; float b; }; struct gap { char a, b; int c; };
struct __attribute__((aligned(16))) vector { float v[4]; };
char *text(void); int f(int); int g(char *); int v(const char *, ...); int k(int *); char *text_of(double *); void cb(void (*)(int));
`

func TestMismatchesAreReportedByLine(t *testing.T) {
	cases := []lineCase{
		{`leaf int f(int x);`, ""},
		{`leaf int f(unsigned x) as F1;`, "the header does not declare int f(unsigned int)"},
		{`leaf long f(int x) as F2;`, "the header does not declare long f(int)"},
		{`leaf void f(int x) as F3;`, "does not declare"},
		{`leaf int f(int x, int y) as F4;`, "does not declare"},
		{`leaf int f() as F5;`, "does not declare int f(void)"},
		{`leaf int g(const char *s);`, "does not declare"},
		{`leaf int v(const char *s, int n);`, "does not declare"},
		{`leaf void cb(void (*f)(long));`, "does not declare"},
		{`leaf free(fre) char *text(void);`, "fre"},
		{`leaf length(f) char *text(void) as Text2;`, "too few arguments"},
		{`leaf int absent(void);`, "absent"},
		{`leaf errno(NO_SUCH) int f(int) as F6;`, "NO_SUCH"},
		{`typedef short code;`, "code is not short in the header"},
		{`typedef int real;`, "real is not int in the header"},
		{`typedef unsigned char flag;`, "flag is not unsigned char"},
		{`typedef long *ref;`, "ref is not long *"},
		{`struct order { int b, a; };`, "field a of struct order does not follow b"},
		{`struct field { int a; int b; };`, "field b of struct field is not int"},
		{`struct gap { char a; int c; };`, "more fields than are declared"},
		{`struct vector { float v[4]; };`, "needs more alignment"},
		{`leaf int f(int x = "text") as F7;`, "integer"},
		{`error(result < 0, text_of(p)) k`, ""},
		{`cgo int k(int *p);`, "incompatible pointer type"},
	}
	wantFaults(t, mismatchHeader, cases)
}

// A lineCase is a line of input, and part of what bind makes of it or says about it.
type lineCase struct{ line, want string }

// withHeader returns the options for an input that includes header on its first line, and then has lines.
func withHeader(t *testing.T, header string, lines ...string) (Options, *strings.Builder) {
	t.Helper()
	o, said := project(t, "#include \"lib.h\"\n"+strings.Join(lines, "\n")), new(strings.Builder)
	write(t, filepath.Join(filepath.Dir(o.Input), "lib.h"), header)
	o.Stderr = said
	return o, said
}

func linesOf(cases []lineCase) (lines []string) {
	for _, c := range cases {
		lines = append(lines, c.line)
	}
	return lines
}

// wantMessages checks the messages about an input that has one line before the cases.
func wantMessages(t *testing.T, o Options, got []string, cases []lineCase) {
	t.Helper()
	for i, c := range cases {
		about := slices.DeleteFunc(slices.Clone(got), func(s string) bool { return !strings.HasPrefix(s, fmt.Sprintf("%s:%d: ", o.Input, i+2)) })
		if text := strings.Join(about, "\n"); (text == "") != (c.want == "") || !strings.Contains(text, c.want) {
			t.Errorf("%s: got %q, want %q", c.line, text, c.want)
		}
	}
}

func wantFaults(t *testing.T, header string, cases []lineCase) {
	t.Helper()
	o, _ := withHeader(t, header, linesOf(cases)...)
	got, _ := errors.AsType[SourceError](Run(t.Context(), o))
	wantMessages(t, o, got, cases)
	if _, err := os.Stat(o.Input + ".go"); err == nil {
		t.Error("the output was written")
	}
}

// goCommand runs the go command on the package in dir, as a module that uses this tree's library.
func goCommand(t *testing.T, dir string, args ...string) (string, error) {
	t.Helper()
	root, err := filepath.Abs("../../../..")
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "go.mod"), "module lib\ngo 1.26.0\n")
	write(t, filepath.Join(dir, "go.work"), fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", root))
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOFLAGS=", "GOWORK=")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Headers change, and differ by platform, long after bind has run.
func TestChangedHeadersStopTheBuild(t *testing.T) {
	const header = "enum e { A }; struct pair { int a; char b; }; int f(int), g(enum e), h(struct pair);"
	o, _ := withHeader(t, header, "cgo f g h")
	dir := filepath.Dir(o.Input)
	mustRun(t, o)
	for _, c := range []struct{ from, to, want string }{
		{"f(int)", "f(long)", "lib.bind: the header does not declare int f(int)"},
		{"enum e {", "enum __attribute__((packed)) e {", "not an enum of the size of int32_t"},
		{"struct pair {", "struct __attribute__((packed)) pair {", "as [5]byte value"},
	} {
		write(t, filepath.Join(dir, "lib.h"), strings.Replace(header, c.from, c.to, 1))
		if out, err := goCommand(t, dir, "build"); err == nil || !strings.Contains(out, c.want) {
			t.Errorf("%s: go build gave %v, want %q in:\n%s", c.to, err, c.want, out)
		}
	}
}

func TestCompileUsesThePackagesFlags(t *testing.T) {
	o := project(t, "#cgo CFLAGS: -DRESULT=int\n#include <deep.h>\nleaf int f(int);\n")
	dir := filepath.Dir(o.Input)
	if err := os.Mkdir(filepath.Join(dir, "include"), 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "include", "deep.h"), "RESULT f(int);\n")
	wantError(t, Run(t.Context(), o), "lib.bind:2: ")
	write(t, filepath.Join(dir, "flags.go"), "package lib\n\n// #cgo CFLAGS: -I ${SRCDIR}/include\nimport \"C\"\n")
	if err := Run(t.Context(), o); err != nil {
		t.Error(err)
	}
}

func TestFilesThatAreNotBuiltHere(t *testing.T) {
	if code := mustRun(t, project(t, "//go:build sometag\n"+hypot)); !strings.Contains(code, "\n//go:build sometag\n") {
		t.Errorf("got\n%s", code)
	}
	o := project(t, "//go:build plan9\n#include <u.h>\nleaf int f(int);\n")
	wantError(t, Run(t.Context(), o), "is for another platform; bind it there, or set GOOS")
}

func TestHarmlessFlags(t *testing.T) {
	libraries := harmless(strings.Fields(`-lz -L /a -Wl,-plugin,x.so -fuse-ld=x @more /b/c.a -framework Cocoa -l @x`), libraryFlags)
	if want := []string{"-lz", "-L", "/a", "/b/c.a", "-framework", "Cocoa"}; !slices.Equal(libraries, want) {
		t.Errorf("got %q, want %q", libraries, want)
	}
	got := harmless(strings.Split(`-I/a b,-fplugin=x.so,@more,-o,out,-D,N=1 2,-I,@list,-B/bin,-std=c11,-include`, ","), headerFlags)
	if want := []string{"-I/a b", "-D", "N=1 2", "-std=c11"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPkgConfigEscapesSpaces(t *testing.T) {
	if _, err := exec.LookPath("pkg-config"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs the pkg-config of a Unix system")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "own.pc"), "Name: own\nDescription: own\nVersion: 1\nCflags: -I\"/a b\" -DN=1\n")
	t.Setenv("PKG_CONFIG_PATH", dir)
	got, err := pkgConfig(t.Context(), goEnv{}, &build.Package{Dir: dir, CgoPkgConfig: []string{"own"}}, "--cflags")
	if slices.Sort(got); err != nil || !slices.Equal(got, []string{"-DN=1", "-I/a b"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
