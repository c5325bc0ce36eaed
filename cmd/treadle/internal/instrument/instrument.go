// Package instrument runs the go command so that it builds an unmodified program on
// the runtime of package patch.
//
// That reaches the program through the go command's -overlay flag. The standard
// library is the same for every use, so it is recompiled only once. With --adapt,
// each program also imports the package that starts the controller.
package instrument

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

// A Builder runs the go command. The zero value works. Its errors wrap
// [errors.ErrUnsupported] if there is no go command, or none that it knows.
type Builder struct {
	Dir string   // where the go command runs; by default, the current directory
	Env []string // settings that are added to its environment

	// Leaves names the C functions whose calls are to be cheap, as --leaf does
	// among the arguments. A pattern that matches nothing is an error.
	Leaves []string

	// Adapt adds the affinity controller, as --adapt does among the arguments.
	Adapt bool

	// Stock leaves all the changes out, for a build to compare with.
	Stock bool

	// Stdout and Stderr get the output of go build. If Stderr is nil, the
	// messages of a failed build are in the error.
	Stdout, Stderr io.Writer
}

// Build is "go build" with the same arguments. With --diff among them, it builds
// nothing, and writes its changes to the standard library to Stdout.
func (b *Builder) Build(ctx context.Context, args ...string) error {
	fs, targets, err := splitFlags(args)
	if err != nil {
		return err
	}
	j, err := b.newJob(ctx, fs.without("diff"), targets)
	if err != nil {
		return err
	}
	defer j.close()
	if fs.on("diff") {
		if err := j.patchRuntime(); err != nil {
			return err
		}
		return j.overlay.diff(cmp.Or(b.Stdout, io.Discard), j.env.GOROOT)
	}
	if err := j.prepare(ctx); err != nil {
		return err
	}
	return j.build(ctx, b)
}

// A job is one build.
type job struct {
	*toolchain
	flags   flags    // for go build, without -C, -overlay and our own
	all     flags    // with those, and after the ones in GOFLAGS
	targets []string // packages, or files
	leaves  []string // patterns
	stock   bool
	adapt   bool
	overlay overlay
	mains   []pkg // the targets that are programs; set by prepare
}

// A pkg is part of what go list says about a package.
type pkg struct {
	Name, ImportPath, Dir   string
	GoFiles, CgoFiles, Deps []string
	CompiledGoFiles         []string
	Module                  *module
	Error                   *struct{ Err string }
}

type module struct{ Path, Version, Dir, GoMod, GoVersion string }

func (b *Builder) newJob(ctx context.Context, fs flags, targets []string) (*job, error) {
	dir, err := filepath.Abs(b.Dir)
	if err != nil {
		return nil, err
	}
	if dir = resolve(dir, fs.get("C")); fs.get("C") != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("-C: %w", err)
		}
	}
	t, err := findToolchain(ctx, dir, b.Env)
	if err != nil {
		return nil, err
	}
	words, err := fields(t.env.GOFLAGS)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	defaults, _, err := splitFlags(words)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	j := &job{toolchain: t, flags: fs.without("C", "overlay", "leaf", "adapt"), adapt: b.Adapt || fs.on("adapt"), all: append(defaults, fs...), targets: targets, stock: b.Stock}
	if j.leaves, err = parseLeaves(slices.Concat(b.Leaves, fs.values("leaf"))); err != nil {
		return nil, err
	}
	if compiler := j.all.get("compiler"); compiler != "" && compiler != "gc" || j.all.on("linkshared") {
		return nil, fmt.Errorf("cannot instrument a runtime that the gc compiler does not build from source (%w)", errors.ErrUnsupported)
	}
	for pattern := range strings.SplitSeq(j.all.get("coverpkg"), ",") {
		if slices.Contains([]string{"all", "std", "...", "runtime", "runtime/...", "syscall"}, pattern) {
			return nil, fmt.Errorf("cannot cover %q: the cover tool does not see the instrumented runtime", pattern)
		}
	}
	j.overlay.Replace = map[string]string{}
	if name := j.all.get("overlay"); name != "" {
		if err := j.overlay.merge(dir, name); err != nil {
			return nil, err
		}
	}
	if j.overlay.dir, err = os.MkdirTemp("", "treadle-overlay-"); err != nil {
		return nil, err
	}
	return j, nil
}

func (j *job) close() {
	if !j.all.on("work") {
		os.RemoveAll(j.overlay.dir)
	}
}

// patchRuntime adds to the overlay what every program shares.
func (j *job) patchRuntime() error {
	if j.stock {
		return nil
	}
	if err := j.overlay.instrument(j.toolchain, patch.Options{Release: j.release(), Adapt: j.adapt}); err != nil {
		return err
	}
	return j.overlay.addLeaves(j.toolchain, j.leaves)
}

// prepare completes the overlay, and checks that the go command heeds it.
func (j *job) prepare(ctx context.Context) (err error) {
	if err := j.patchRuntime(); err != nil {
		return err
	}
	if j.mains, err = j.listMains(ctx); err != nil || j.stock {
		return err
	}
	if !j.adapt {
		return cmp.Or(j.checkRuntime(ctx), j.checkLeaves(ctx))
	}
	if err := j.addImports(); err != nil {
		return err
	}
	built, err := j.listMains(ctx)
	if err != nil {
		return err
	}
	if err := checkImportBoot(built); err != nil {
		return err
	}
	return j.checkLeaves(ctx)
}

// checkRuntime checks that the go command heeds the overlay, since it silently
// ignores a path that is spelled unlike its own.
func (j *job) checkRuntime(ctx context.Context) error {
	listed, err := j.load(ctx, "runtime")
	if err == nil && !slices.Contains(listed[0].GoFiles, "treadle_options.go") {
		return errors.New("the go command ignored the overlay, so the program would lack the changes")
	}
	return err
}

// checkImportBoot does the same for a build with the controller. Package boot does not compile
// without the rest of the overlay, so whatever depends on it has everything.
func checkImportBoot(packages []pkg) error {
	for _, p := range packages {
		// A package with an error is left for go build to explain.
		if p.Error == nil && !slices.Contains(p.Deps, patch.BootPath) {
			return fmt.Errorf("the go command ignored the overlay for %s, so it would lack the changes", p.ImportPath)
		}
	}
	return nil
}

func (j *job) listMains(ctx context.Context) ([]pkg, error) {
	all, err := j.load(ctx, j.targets...)
	return slices.DeleteFunc(all, func(p pkg) bool { return p.Name != "main" || len(p.GoFiles)+len(p.CgoFiles) == 0 }), err
}

// load describes packages as the build will see them, and compiles nothing.
func (j *job) load(ctx context.Context, targets ...string) ([]pkg, error) {
	return j.list(ctx, "Name,ImportPath,Dir,GoFiles,CgoFiles,Deps,Module,Error", j.flags.among(loadFlags...).args(), targets)
}

// list runs go list under the overlay, and fills in the named fields.
func (j *job) list(ctx context.Context, fields string, flags, targets []string) (packages []pkg, err error) {
	overlayArg, err := j.overlay.save()
	if err != nil {
		return nil, err
	}
	out, err := j.output(ctx, slices.Concat([]string{"list", "-e", "-json=" + fields, overlayArg}, flags, []string{"--"}, targets)...)
	if err != nil {
		return nil, err
	}
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		var p pkg
		if err := d.Decode(&p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// addImports makes each program import package boot.
func (j *job) addImports() error {
	// The cover tool does not read overlays, so it would not find a new file in
	// package main. But every program that it covers imports runtime/coverage.
	if j.all.on("cover") || j.all.get("covermode") != "" || j.all.get("coverpkg") != "" {
		return j.overlay.importBoot(filepath.Join(j.env.GOROOT, "src", "runtime", "coverage"), "coverage")
	}
	for _, p := range j.mains {
		dir := p.Dir
		if j.inModCache(dir) {
			var err error
			if dir, err = j.relocate(p); err != nil {
				return err
			}
		}
		if err := j.overlay.importBoot(dir, "main"); err != nil {
			return err
		}
		if p.ImportPath == fileListPath {
			j.addToFileList(p)
		}
	}
	return nil
}

// fileListPath is the import path of a package that is given as a list of files.
const fileListPath = "command-line-arguments"

func (j *job) addToFileList(p pkg) {
	dir, _ := filepath.Split(j.targets[0]) // All must be spelled alike.
	j.targets = append(slices.Clip(j.targets), dir+bootFile)

	// The output is named after the first file without cgo, if there is one.
	// That must not become the new file.
	out := j.all.get("o")
	info, err := os.Stat(j.abs(out))
	intoDir := out == "" || os.IsPathSeparator(out[len(out)-1]) || err == nil && info.IsDir()
	if len(p.GoFiles) == 0 && intoDir {
		j.flags = append(j.flags, flag{name: "o", value: filepath.Join(out, strings.TrimSuffix(p.CgoFiles[0], ".go")+j.suffix())})
	}
}

// suffix returns the ending that the go command gives to the name of its output.
func (j *job) suffix() string {
	switch mode := j.all.get("buildmode"); mode {
	case "c-archive":
		return ".a"
	case "plugin":
		return ".so"
	}
	return j.env.GOEXE
}

func (j *job) build(ctx context.Context, b *Builder) error {
	overlayArg, err := j.overlay.save()
	if err != nil {
		return err
	}
	return j.run(ctx, b.Stdout, b.Stderr, slices.Concat([]string{"build", overlayArg}, j.flags.args(), []string{"--"}, j.targets)...)
}
