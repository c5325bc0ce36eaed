package bind

import (
	"bytes"
	"errors"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	everyDir = "testdata/every"
	hypot    = "#include <math.h>\nleaf double hypot(double x, double y);\n"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// project returns the options for a package, in a new directory, whose input is src.
func project(t *testing.T, src string) Options {
	t.Helper()
	needCompiler(t)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "doc.go"), "package lib\n")
	write(t, filepath.Join(dir, "lib.bind"), src)
	return Options{Input: filepath.Join(dir, "lib.bind"), Stderr: io.Discard}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func needCompiler(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs the compilers")
	}
	if _, err := exec.LookPath("cc"); err != nil || !build.Default.CgoEnabled || runtime.GOOS == "windows" {
		t.Skip("needs cgo and a Unix C compiler")
	}
}

// The checked-in output is also the record of what the input means.
func TestEveryIsUpToDate(t *testing.T) {
	if needCompiler(t); runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("the output was made from the headers of linux/amd64")
	}
	for _, name := range []string{"every.bind", "libc.bind"} {
		if err := Run(t.Context(), Options{Input: everyDir + "/" + name, Check: true}); err != nil {
			t.Error(err)
		}
	}
}

// .ci/checks/bind does the same under cgocheck2, the race detector and checked mode.
func TestEveryVetsAndRuns(t *testing.T) {
	needCompiler(t)
	for _, verb := range []string{"vet", "test"} {
		if out, err := exec.CommandContext(t.Context(), "go", verb, "./"+everyDir).CombinedOutput(); err != nil {
			t.Errorf("go %s: %v\n%s", verb, err, out)
		}
	}
}

func TestOutputImportsOnlyPublicPackages(t *testing.T) {
	ctxt := build.Default
	ctxt.CgoEnabled = true
	pkg, err := ctxt.ImportDir(everyDir, 0)
	want := []string{"C", "context", "errors", "github.com/treadle/treadle/ccall", "runtime", "strings", "sync", "syscall", "unsafe"}
	if err != nil || !slices.Equal(pkg.Imports, want) {
		t.Errorf("imports %q, %v; want %q", pkg.Imports, err, want)
	}
}

func TestFailureLeavesOldOutput(t *testing.T) {
	o := project(t, hypot)
	if err := Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	old := read(t, o.Input+".go")
	write(t, o.Input, hypot+"leaf int f(;\n\nint g(void);\n")
	got, _ := errors.AsType[SourceError](Run(t.Context(), o))
	want := SourceError{
		o.Input + ":3: a bracket is never closed",
		o.Input + `:5: start a function's line with cgo, leaf, batch or offload; found "int"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if read(t, o.Input+".go") != old {
		t.Error("the output changed")
	}
	if entries, _ := os.ReadDir(filepath.Dir(o.Input)); len(entries) != 3 {
		t.Errorf("the directory holds %v", entries)
	}
}

func TestCheckAndRewrite(t *testing.T) {
	o := project(t, hypot)
	check, output := o, o.Input+".go"
	check.Check = true
	wantError(t, Run(t.Context(), check), "out of date")
	if err := errors.Join(Run(t.Context(), o), Run(t.Context(), check)); err != nil {
		t.Fatal(err)
	}

	write(t, output, strings.ReplaceAll(read(t, output), "\n", "\r\n"))
	long := time.Now().Add(-time.Hour)
	if err := errors.Join(os.Chtimes(output, long, long), Run(t.Context(), o), Run(t.Context(), check)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(output); err != nil || info.ModTime().After(long.Add(time.Minute)) {
		t.Errorf("an output that was up to date was written again (%v)", err)
	}

	write(t, o.Input, hypot+"leaf double cbrt(double x);\n")
	wantError(t, Run(t.Context(), check), "out of date")
	if err := Run(t.Context(), o); err != nil || !strings.Contains(read(t, output), "func Cbrt(") {
		t.Errorf("the new function is missing (%v)", err)
	}
}

func TestKeepsFilesThatAreNotOurs(t *testing.T) {
	for old, want := range map[string]string{
		"package lib // by hand\n":                         "was not written by treadle bind",
		headerStart + " (format 2) from x.\npackage lib\n": "use a newer treadle",
	} {
		o := project(t, hypot)
		write(t, o.Input+".go", old)
		wantError(t, Run(t.Context(), o), want)
		if read(t, o.Input+".go") != old {
			t.Errorf("%q was replaced", old)
		}
	}
}

// allocated returns the bytes that f allocates.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMemoryFollowsTheInput(t *testing.T) {
	for name, piece := range map[string]string{
		"comments after directives": "#define A 1 // what it does\n",
		"a directive's lines":       "#define A \\\n",
		"strings on a line":         `"a" `,
		"prototypes":                "leaf int f(const char *s);\n",
	} {
		cost := func(n int) uint64 {
			src := strings.Repeat(piece, n)
			return allocated(func() { parseText(src) })
		}
		if small, large := cost(1000), cost(10_000); large > 20*small {
			t.Errorf("%s: ten times as many took %d bytes, against %d", name, large, small)
		}
	}
}

func TestLargeFilesAreNotRead(t *testing.T) {
	o := project(t, hypot)
	large := o.Input + ".log"
	write(t, large, "a log\n")
	if err := os.Truncate(large, 64<<20); err != nil {
		t.Fatal(err)
	}
	asInput, asOutput := o, o
	asInput.Input, asOutput.Output = large, large
	if n := allocated(func() {
		wantError(t, Run(t.Context(), asInput), "larger than")
		wantError(t, Run(t.Context(), asOutput), "was not written by")
	}); n > 16<<20 {
		t.Errorf("refusing them took %d bytes", n)
	}
}

func TestOptions(t *testing.T) {
	o := project(t, hypot)
	var out bytes.Buffer
	o.Output, o.Stdout = "-", &out
	if err := Run(t.Context(), o); err != nil || !strings.Contains(out.String(), "\npackage lib\n") {
		t.Errorf("got %v and\n%s", err, &out)
	}
	o.Output, o.Package = t.TempDir(), "lib"
	wantError(t, Run(t.Context(), o), "not a regular file")
	o.Output, o.Package = filepath.Join(o.Output, "x.go"), ""
	wantError(t, Run(t.Context(), o), "--package")
	o.Package = "a; b"
	wantError(t, Run(t.Context(), o), "not a valid package name")
	o.Package = "other"
	if err := Run(t.Context(), o); err != nil || !strings.Contains(read(t, o.Output), "\npackage other\n") {
		t.Errorf("--package was not used (%v)", err)
	}
	write(t, o.Input, strings.Repeat("\n", maxInput+1))
	wantError(t, Run(t.Context(), o), "larger than 1 MiB")
	write(t, o.Input, strings.Repeat("bad\n", maxFaults+5))
	wantError(t, Run(t.Context(), o), "and 5 more")
}
