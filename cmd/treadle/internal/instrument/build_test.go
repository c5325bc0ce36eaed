package instrument

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal/test/testutil"
)

// These tests build with whatever GOTOOLCHAIN and GOFLAGS say, which is how
// .ci/checks/instrument repeats them on other runtimes.

func needGo(t *testing.T) {
	t.Helper()
	if testing.Short() || os.Getenv("TREADLE_TEST_EXEC") != "" {
		t.Skip("builds programs, which is slow and needs a native go command")
	}
}

const (
	goMod = "module example.com/m\n\ngo 1.26.0\n"

	// hello prints "true" and its arguments if it is instrumented.
	hello = `package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Print(os.Getenv("TREADLE_REPORT") == "", os.Args[1:])
}
`
)

// patchSign is a setting that the patched runtime removes from the environment.
const patchSign = "TREADLE_REPORT=text:" + os.DevNull

// tree makes a directory of files from their names and contents in turn.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	needGo(t)
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(files[i+1]), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func wantOutput(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	cmd.Env = append(cmd.Environ(), patchSign, "TREADLE_ADAPT=off", "GOCOVERDIR="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != want {
		t.Errorf("%v: got %q, %v; want %q", cmd, out, err, want)
	}
}

func wantRun(t *testing.T, b Builder, want string, args ...string) {
	t.Helper()
	p, err := b.Program(t.Context(), args...)
	if err != nil {
		t.Fatal(err)
	}
	wantOutput(t, p.Command(t.Context()), want)
	if err := p.Close(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(p.Path); err == nil {
		t.Error("Close left the executable")
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestBuildsEveryProgramAndLeavesTheModule(t *testing.T) {
	dir := tree(t, "go.mod", goMod, "a/main.go", hello, "b/main.go", hello, "lib/lib.go", "package lib")
	out, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp) // on Windows
	b := Builder{Dir: dir}
	if err := b.Build(t.Context(), "-o", out, "./..."); err != nil {
		t.Fatal(err)
	}
	wantOutput(t, exec.Command(filepath.Join(out, "a")), "true []")
	wantOutput(t, exec.Command(filepath.Join(out, "b")), "true []")
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	left, _ := os.ReadDir(temp)
	if mod, _ := os.ReadFile(filepath.Join(dir, "go.mod")); len(files) != 3 || string(mod) != goMod || len(left) != 0 {
		t.Errorf("the module has %v and %q; the temporary directory has %v", files, mod, left)
	}

	var compiled bytes.Buffer
	b.Stderr = &compiled
	if err := b.Build(t.Context(), "-v", "-o", out, "./..."); err != nil || compiled.Len() > 0 {
		t.Errorf("the second build missed the cache: %v\n%s", err, &compiled)
	}
}

func TestTakesGoRunsArguments(t *testing.T) {
	dir := tree(t, "go.mod", goMod, "a b/main.go", hello, "tagged/main.go", "//go:build x\n\n"+hello,
		"main.go", "broken", "other.txt", hello, "overlay.json", `{"Replace": {"main.go": "other.txt"}}`)
	for name, c := range map[string]struct {
		b    Builder
		args []string
	}{
		"files":              {Builder{Dir: dir}, []string{"a b/main.go"}},
		"adapt":              {Builder{Dir: dir}, []string{"--adapt", "a b/main.go"}},
		"C and tags":         {Builder{}, []string{"-C", dir, "-tags", "x", "./tagged"}},
		"overlay":            {Builder{Dir: dir}, []string{"-overlay", "overlay.json", "."}},
		"overlay in GOFLAGS": {Builder{Dir: dir, Env: []string{"GOFLAGS=-overlay=overlay.json " + os.Getenv("GOFLAGS")}}, []string{"."}},
		"cover":              {Builder{Dir: dir}, []string{"-cover", "-tags=x", "./tagged"}},
	} {
		t.Run(name, func(t *testing.T) { wantRun(t, c.b, "true [-o x]", append(c.args, "-o", "x")...) })
	}
}

// Unlike go build, go run does not ask git, and it gives the program its own go command.
func TestRunsAsGoRunDoes(t *testing.T) {
	b := Builder{Dir: tree(t, "go.mod", goMod, "main.go", hello, ".git/unreadable", ""), Env: []string{"GOFLAGS=" + os.Getenv("GOFLAGS") + " -buildvcs=auto"}}
	p, err := b.Program(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	tool, err := findToolchain(t.Context(), b.Dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := "PATH=" + filepath.Join(tool.env.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	if !slices.Contains(p.Command(t.Context()).Environ(), want) {
		t.Errorf("the environment lacks %s", want)
	}
	if _, err := exec.LookPath("git"); err == nil {
		_, err = b.Program(t.Context(), "-buildvcs", ".")
		wantError(t, err, "VCS status")
	}
}

func TestStockBuild(t *testing.T) {
	wantRun(t, Builder{Dir: tree(t, "go.mod", goMod, "main.go", hello), Stock: true}, "false [x]", ".", "x")
}

func TestThroughSymlink(t *testing.T) {
	dir, link := tree(t, "go.mod", goMod, "main.go", hello), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Skip("cannot make links:", err)
	}
	wantRun(t, Builder{Dir: link}, "true []", ".")
}

func TestProgramInModuleCache(t *testing.T) {
	const mod = "module example.com/tool\n\ngo 1.21\n"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range map[string]string{
		"go.mod":              mod,
		"internal/lib/lib.go": "package lib",
		"cmd/main.go":         strings.Replace(hello, `"fmt"`, `"fmt"; _ "example.com/tool/internal/lib"`, 1),
	} {
		f, _ := w.Create("example.com/tool@v1.0.0/" + name)
		fmt.Fprint(f, text)
	}
	w.Close()
	const at = "proxy/example.com/tool/@v/"
	dir := tree(t, at+"list", "v1.0.0\n", at+"v1.0.0.info", `{"Version":"v1.0.0"}`, at+"v1.0.0.mod", mod, at+"v1.0.0.zip", archive.String(),
		"m/go.mod", goMod+"require example.com/tool v1.0.0\n", "work.txt", "go 1.26.0\nuse ./m\n")
	b := Builder{Dir: filepath.Join(dir, "m"), Env: []string{
		"GOPROXY=file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/") + "/proxy", "GOSUMDB=off", "GOTOOLCHAIN=local",
		"GOMODCACHE=" + filepath.Join(dir, "cache"), "GOFLAGS=-modcacherw " + os.Getenv("GOFLAGS"),
	}}
	tool, err := findToolchain(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { // The link to this module cache is in the user's build cache.
		if link, err := tool.alias(filepath.Join(dir, "cache", "example.com", "tool@v1.0.0")); err == nil {
			os.RemoveAll(link)
		}
	})

	wantRun(t, b, "true [x]", "example.com/tool/cmd@latest", "x")

	// The module in which the command is given has no say.
	for _, adapt := range []bool{false, true} {
		bin := t.TempDir()
		in := Builder{Dir: tree(t, "go.mod", "broken"), Env: append(slices.Clip(b.Env), "GOBIN="+bin), Adapt: adapt}
		if err := in.Install(t.Context(), "example.com/tool/...@v1.0.0"); err != nil {
			t.Fatal(err)
		}
		exe, err := exec.LookPath(filepath.Join(bin, "cmd"))
		if err != nil {
			t.Fatal(err)
		}
		wantOutput(t, exec.Command(exe), "true []")
		wantController(t, exe, adapt)
		if got := setting(t, exe, "mod"); got != "example.com/tool@v1.0.0" {
			t.Errorf("the module is recorded as %s", got)
		}
		wantError(t, in.Install(t.Context(), "example.com/tool/cmd@v1.0.0", "example.com/tool/cmd@latest"), "same version")
	}
	b.Adapt = true // which has to change a file of the program

	tool.dir, tool.environ = b.Dir, append(b.Env, "GOROOT=")
	if _, err := tool.output(t.Context(), "mod", "download", "example.com/tool"); err != nil {
		t.Fatal(err)
	}
	wantRun(t, b, "true []", "example.com/tool/cmd")

	if err := os.Rename(filepath.Join(dir, "work.txt"), filepath.Join(dir, "go.work")); err != nil {
		t.Fatal(err)
	}
	wantRun(t, b, "true []", "example.com/tool/cmd")
}

func TestErrorsNameTheCause(t *testing.T) {
	b := Builder{Dir: tree(t, "go.mod", goMod, "a/main.go", hello, "b/main.go", hello, "lib/lib.go", "package lib",
		"bad/main.go", "package main\nfunc main() { nope() }")}
	for args, want := range map[string]string{
		"./...":              "matches 3 programs",
		"./lib":              "./lib is not a main package",
		"./bad":              "main.go:2:15: undefined: nope",
		"./missing":          "missing",
		"--adapt ./bad":      "main.go:2:15: undefined: nope",
		"-nope ./a":          "not defined: -nope",
		"-o x ./a":           "not defined: -o",
		"-coverpkg=all ./a":  "cannot cover",
		"-C missing .":       "-C: ",
		"-compiler gccgo .":  "gc compiler",
		"-overlay missing .": "reading overlay",
	} {
		_, err := b.Program(t.Context(), strings.Fields(args)...)
		wantError(t, err, want)
	}
}

func TestRefusesUnknownRuntime(t *testing.T) {
	dir := tree(t, "go.mod", goMod, "main.go", hello)
	tool, err := findToolchain(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(tool.env.GOROOT, "src", "runtime", "proc.go")
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	changed := tree(t, "proc.go", strings.ReplaceAll(string(text), "\tgcenable()", "\tstartGC()"))
	overlay := tree(t, "o.json", fmt.Sprintf(`{"Replace": {%q: %q}}`, name, filepath.Join(changed, "proc.go")))
	err = (&Builder{Dir: dir}).Build(t.Context(), "-overlay", filepath.Join(overlay, "o.json"))
	wantError(t, err, "not one that treadle recognises")
	wantError(t, err, "func main")
}

// fakeGo puts a shell script in front of the go command, which it has as $go.
func fakeGo(t *testing.T, script string) {
	t.Helper()
	exe, err := exec.LookPath("go")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs the go command and a shell")
	}
	dir := tree(t, "go", "#!/bin/sh\ngo='"+exe+"'\n"+script)
	if err := os.Chmod(filepath.Join(dir, "go"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func TestRefusesUnknownRelease(t *testing.T) {
	fakeGo(t, `echo '{"GOVERSION": "go1.99.1 X:new"}'`)
	err := new(Builder).Build(t.Context())
	if wantError(t, err, "cannot instrument go1.99.1"); !errors.Is(err, errors.ErrUnsupported) {
		t.Error("the error is not ErrUnsupported")
	}
}

func TestNoticesIgnoredOverlay(t *testing.T) {
	fakeGo(t, `for a; do shift; case $a in -overlay=*) ;; *) set -- "$@" "$a";; esac; done; exec "$go" "$@"`)
	b := Builder{Dir: tree(t, "go.mod", goMod, "main.go", hello), Env: []string{"GOTOOLCHAIN=local", "GOMODCACHE=" + t.TempDir()}}
	wantError(t, b.Build(t.Context()), "ignored the overlay")
}

func TestExecGivesTheProgramTheProcess(t *testing.T) {
	needGo(t)
	out, code := testutil.InChild(t, func() {
		p, err := new(Builder).Program(t.Context(), "-C", "../patch/testdata/probe", ".", "echo", "a b")
		if err != nil {
			t.Fatal(err)
		}
		code, err := p.Exec()
		if err != nil {
			t.Fatal(err)
		}
		os.Exit(code)
	}, "TREADLE_ADAPT=off", "GOWORK=off")
	if out != "[\"a b\"] 1\n" || code != 7 {
		t.Errorf("got %q and exit code %d", out, code)
	}
}
