package instrument

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/patch"
	"github.com/treadle/treadle/internal"
)

// With --adapt, a program must import package boot, which starts the controller.
// As a rule the overlay adds that import to a file of its main package.

// bootImporters import package boot for the main packages that cannot.
// Package boot depends on none of them.
var bootImporters = []string{
	"embed",                     // The program might embed the file, so it is left alone.
	"runtime/coverage",          // The cover tool does not read overlays.
	"testing/internal/testdeps", // The go command generates a test's main package.
}

// addBootImporters is the part of this that every program shares.
func (o *overlay) addBootImporters(goroot string) error {
	for _, name := range bootImporters {
		text := fmt.Sprintf("package %s\n\nimport _ %q\n", path.Base(name), patch.BootPath)
		if err := o.write(filepath.Join(goroot, "src", name, "treadle_boot.go"), text); err != nil {
			return err
		}
	}
	return nil
}

// importBoot adds the import to a file, on the line of its package clause so that no line moves.
func (o *overlay) importBoot(name string) error {
	text, err := o.read(name)
	if err != nil {
		return err
	}
	f, err := parser.ParseFile(token.NewFileSet(), name, text, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	end := f.Name.End() - f.FileStart
	return o.write(name, fmt.Sprintf("%s; import _ %q%s", text[:end], patch.BootPath, text[end:]))
}

// lacksBoot reports whether p is a program to be built that might not start the controller.
// Its other dependencies prove nothing: go list names runtime/coverage even where no code imports it.
// A package with an error is left for go build to explain.
func lacksBoot(p pkg) bool {
	return p.isProgram() && p.Error == nil && !slices.Contains(p.Deps, "embed") && !slices.Contains(p.Imports, patch.BootPath)
}

// addController makes each program import package boot.
func (j *job) addController(ctx context.Context, listFlags ...string) error {
	packages, err := j.load(ctx, append(listFlags, "-deps")...)
	if err != nil {
		return err
	}
	if err := j.checkLibrary(packages); err != nil || j.verb == "test" || !slices.ContainsFunc(packages, lacksBoot) {
		return err
	}
	var edited []string
	for _, p := range packages {
		if !lacksBoot(p) {
			continue
		}
		dir := p.Dir
		if j.inModCache(dir) {
			if dir, err = j.relocate(p); err != nil {
				return err
			}
		}
		file := filepath.Join(dir, slices.Concat(p.GoFiles, p.CgoFiles)[0])
		if err := j.overlay.importBoot(file); err != nil {
			return err
		}
		edited = append(edited, file)
	}

	if packages, err = j.load(ctx, "-deps"); err != nil {
		return err
	}
	for _, p := range packages {
		if lacksBoot(p) {
			return fmt.Errorf("the go command ignored the overlay for %s, so it would lack the controller", p.ImportPath)
		}
		for _, name := range p.EmbedFiles {
			if file := filepath.Join(p.Dir, name); slices.Contains(edited, file) {
				return fmt.Errorf("--adapt: %s embeds %s, which is part of another program in this build; build them one at a time", p.ImportPath, file)
			}
		}
	}
	return nil
}

const libraryPath = "github.com/treadle/treadle"

// checkLibrary fails if the program links Treadle's library, and the packages that it
// has in common with the controller are not the ones that this command carries.
// The two copies share their state, so they must agree on what it means.
func (j *job) checkLibrary(packages []pkg) error {
	unix := strings.NewReplacer("\r\n", "\n") // A checkout on Windows may differ in that.
	for _, p := range packages {
		dir, ok := strings.CutPrefix(p.ImportPath, libraryPath+"/internal/")
		if !ok || p.Error != nil {
			continue
		}
		carried, _ := internal.Source.ReadDir(dir) // Most are not carried.
		for _, entry := range carried {
			if entry.IsDir() || strings.HasSuffix(entry.Name(), "_test.go") {
				continue
			}
			ours, err := internal.Source.ReadFile(path.Join(dir, entry.Name()))
			if err != nil {
				return err
			}
			file := filepath.Join(p.Dir, entry.Name())
			theirs, err := j.overlay.read(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if unix.Replace(string(ours)) != unix.Replace(string(theirs)) {
				return fmt.Errorf("--adapt: the program links a version of Treadle's library (%s) whose controller differs from this command's (%s), in %s; "+
					"use the same version of both, or leave out --adapt", cmp.Or(p.Module.Version, "devel"), Version(), file)
			}
		}
	}
	return nil
}
