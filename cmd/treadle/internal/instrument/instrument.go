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

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

// A Builder runs the go command. The zero value works. Its errors wrap
// [errors.ErrUnsupported] if there is no go command, or none that it knows.
type Builder struct {
	Dir string   // where the go command runs; by default, the current directory
	Env []string // settings that are added to its environment

	// Adapt adds the affinity controller, as --adapt does among the arguments.
	Adapt bool

	// Under is the Shim of the "treadle exec" that this process runs under, if any.
	// Its options apply, and the programs that the Builder starts are under it too.
	Under *Shim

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
	options
	verb    string   // build, install or test
	flags   flags    // for the go command, without -C, -overlay and our own
	all     flags    // with those, and after the ones in GOFLAGS
	targets []string // packages, or files
	tags    []string // the user's
	stock   bool
	overlay overlay
	scratch string // a directory to remove with the job
}

// A pkg is part of what go list says about a package.
type pkg struct {
	Name, ImportPath, Dir       string
	GoFiles, CgoFiles           []string
	Imports, Deps               []string
	CompiledGoFiles, EmbedFiles []string
	DepOnly                     bool
	Module                      module
	Error                       *struct{ Err string }
}

type module struct{ Path, Version, Dir, GoMod string }

// isProgram reports whether p is a main package that is among the targets.
func (p pkg) isProgram() bool {
	return !p.DepOnly && p.Name == "main" && len(p.GoFiles)+len(p.CgoFiles) > 0
}

func (b *Builder) newJob(ctx context.Context, fs flags, targets []string) (*job, error) {
	o, err := b.options(fs)
	if err != nil {
		return nil, err
	}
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
	words, err := cmdline.Fields(t.env.GOFLAGS)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	defaults, _, err := splitFlags(words)
	if err != nil {
		return nil, fmt.Errorf("GOFLAGS: %w", err)
	}
	defaults = slices.DeleteFunc(defaults, isOwnOverlay)
	j := &job{toolchain: t, options: o, verb: "build", targets: targets, stock: b.Stock,
		flags: fs.without(ownFlags...).without("C", "overlay", "tags"), all: append(defaults, fs...)}
	if j.tags, err = userTags(j.all.get("tags")); err != nil {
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
	if j.overlay.dir, err = os.MkdirTemp("", overlayPrefix); err != nil {
		return nil, err
	}
	return j, nil
}

func (j *job) close() {
	if !j.all.on("work") {
		os.RemoveAll(j.overlay.dir)
	}
	os.RemoveAll(j.scratch)
}

// patchRuntime adds to the overlay what every program shares, and the record of it to the flags.
func (j *job) patchRuntime() error {
	files, err := j.overlay.instrument(j.toolchain, patch.Options{Release: j.release(), Adapt: j.adapt, Tune: strings.Join(j.tune, ",")})
	if err != nil {
		return err
	}
	j.setTags(j.record(files)...)
	if j.adapt {
		return j.overlay.addBootImporters(j.env.GOROOT)
	}
	return nil
}

func (j *job) setTags(record ...string) {
	j.flags = j.flags.with("tags", strings.Join(slices.Concat(j.tags, record), ","))
}

// prepare completes the overlay, and checks that the go command heeds it.
func (j *job) prepare(ctx context.Context) error {
	if j.stock {
		j.setTags()
		return nil
	}
	if err := j.patchRuntime(); err != nil {
		return err
	}
	if err := j.checkRuntime(ctx); err != nil || !j.adapt {
		return err
	}
	if j.verb == "test" {
		return j.addController(ctx, "-test")
	}
	return j.addController(ctx)
}

// checkRuntime checks that the go command heeds the overlay, since it silently
// ignores a path that is spelled unlike its own.
func (j *job) checkRuntime(ctx context.Context) error {
	t, fs := *j.toolchain, j.flags.among(loadFlags...)
	if slices.ContainsFunc(j.targets, isVersioned) { // The module here has no say, and may be broken.
		t.dir, t.environ, fs = j.overlay.dir, append(slices.Clip(t.environ), "GOWORK=off"), nil
	}
	overlayArg, err := j.overlay.save()
	if err != nil {
		return err
	}
	files, err := t.output(ctx, slices.Concat([]string{"list", "-find", "-f={{.GoFiles}}", overlayArg}, fs.args(), []string{"runtime"})...)
	if err == nil && !bytes.Contains(files, []byte("treadle_options.go")) {
		return errors.New("the go command ignored the overlay, so the program would lack the changes")
	}
	return err
}

// load describes the targets as the build will see them, and compiles nothing.
func (j *job) load(ctx context.Context, listFlags ...string) ([]pkg, error) {
	return j.list(ctx, "Name,ImportPath,Dir,GoFiles,CgoFiles,EmbedFiles,Imports,Deps,DepOnly,Module,Error",
		slices.Concat(listFlags, j.flags.among(loadFlags...).args()), j.targets)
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

func (j *job) build(ctx context.Context, b *Builder) error {
	overlayArg, err := j.overlay.save()
	if err != nil {
		return err
	}
	return j.run(ctx, b.Stdout, b.Stderr, slices.Concat([]string{j.verb, overlayArg}, j.flags.args(), []string{"--"}, j.targets)...)
}
