package instrument

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal"
)

const embedder = `package main

import (
	"embed"
	"fmt"
	"io/fs"
)

//go:embed *
var files embed.FS

func main() { fmt.Print(fs.Glob(files, "*")) }
`

// wantController checks whether an executable starts the controller.
func wantController(t *testing.T, exe string, want bool) {
	t.Helper()
	symbols, err := exec.Command("go", "tool", "nm", exe).Output()
	if got := strings.Contains(string(symbols), " _treadle/boot."); err != nil || got != want {
		t.Errorf("whether %s has the controller: got %t, %v", exe, got, err)
	}
}

func TestEmbedsWhatGoBuildDoes(t *testing.T) {
	for _, adapt := range []bool{false, true} {
		b := Builder{Dir: tree(t, "go.mod", goMod, "main.go", embedder), Adapt: adapt}
		for _, target := range []string{".", "main.go"} {
			exe := filepath.Join(t.TempDir(), "a.exe")
			if err := b.Build(t.Context(), "-o", exe, target); err != nil {
				t.Fatal(err)
			}
			wantOutput(t, exec.Command(exe), "[go.mod main.go] <nil>")
			wantController(t, exe, adapt)
		}
	}
	b := Builder{Dir: tree(t, "go.mod", goMod, "main.go", embedder, "inner/main.go", hello), Adapt: true}
	wantError(t, b.Build(t.Context(), "./..."), "build them one at a time")
}

func TestEveryKindOfProgramGetsTheController(t *testing.T) {
	b := Builder{Dir: tree(t, "go.mod", goMod, "main.go", hello, "main_test.go", "package main", "lib/lib.go", "package lib",
		"odd/main.go", "\ufeff// Odd.\r\npackage main;import _ \"os\" // é\r\nfunc main() {}\r\n", "c/main.go", "package main\n// int n;\nimport \"C\"\nfunc main() { C.n++ }"), Adapt: true}
	needGo(t)
	if tool, err := findToolchain(t.Context(), ".", nil); err != nil || tool.env.Cgo != "1" {
		t.Skip("needs cgo", err)
	}
	exe := filepath.Join(t.TempDir(), "a.exe")
	for _, args := range []string{".", "main.go", "./odd", "c/main.go", "-cover ./c", "-cover .", "-coverpkg=./lib ."} {
		if err := b.Build(t.Context(), append([]string{"-o", exe}, strings.Fields(args)...)...); err != nil {
			t.Fatal(err)
		}
		wantController(t, exe, true)
	}
	if err := b.Test(t.Context(), "-vet=off", "-c", "-o", exe); err != nil {
		t.Fatal(err)
	}
	wantController(t, exe, true)
}

func TestAdaptRefusesAnotherVersionOfTheController(t *testing.T) {
	const changed = "placement/cpuset"
	files := []string{
		"go.mod", goMod + "require " + libraryPath + " v0.1.0\nreplace " + libraryPath + " => ./library\n",
		"main.go", "package main\nimport _ \"" + libraryPath + "\"\nfunc main() {}",
		"main_test.go", "package main",
		"library/go.mod", "module " + libraryPath + "\ngo 1.26.0\n",
		"library/doc.go", "package treadle\nimport _ \"" + libraryPath + "/internal/" + changed + "\"",
	}
	names, _ := fs.Glob(internal.Source, changed+"/*.go")
	var edited string
	for _, name := range names {
		text, _ := internal.Source.ReadFile(name)
		files = append(files, "library/internal/"+name, strings.ReplaceAll(string(text), "\n", "\r\n"))
		if !strings.HasSuffix(name, "_test.go") {
			edited = "library/internal/" + name
		}
	}
	b := Builder{Dir: tree(t, files...)}
	if err := b.Build(t.Context(), "-n", "--adapt"); err != nil {
		t.Fatal("with the same version:", err)
	}

	edited = filepath.Join(b.Dir, edited)
	text, err := os.ReadFile(edited)
	if err == nil {
		err = os.WriteFile(edited, append(text, "const later = 1\n"...), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	const want = "library (v0.1.0) whose controller differs"
	wantError(t, b.Build(t.Context(), "-n", "--adapt"), want)
	wantError(t, b.Test(t.Context(), "-n", "--adapt"), want)
	if err := b.Build(t.Context(), "-n"); err != nil {
		t.Error("without --adapt:", err)
	}
}
