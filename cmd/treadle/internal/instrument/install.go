package instrument

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
)

// Install is "go install" with the same arguments.
func (b *Builder) Install(ctx context.Context, args ...string) error {
	fs, targets, err := splitFlags(args)
	if err != nil {
		return err
	}
	o, err := b.options(fs)
	if err != nil {
		return err
	}
	newJob := b.newJob
	if slices.ContainsFunc(targets, isVersioned) {
		// The controller needs go list, which does not take a version.
		if newJob = b.newVersionJob; o.adapt {
			newJob = b.newFetchJob
		}
	}
	j, err := newJob(ctx, fs, targets)
	if err != nil {
		return err
	}
	defer j.close()
	j.verb = "install"
	if err := j.prepare(ctx); err != nil {
		return err
	}
	return j.build(ctx, b)
}

// switched finds the go command's notice that a module needs another toolchain.
var switched = regexp.MustCompile(`(?m)^go: .*; switching to (go\S+)\r?$`)

// newVersionJob is newJob for "go install package@version". That may change to
// a toolchain of which "go env" knows nothing, and which would ignore the overlay.
// So a dry run says which it would be, and the real one may not change again.
func (b *Builder) newVersionJob(ctx context.Context, fs flags, targets []string) (*job, error) {
	dir, err := filepath.Abs(b.Dir)
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	dry := &toolchain{exe: "go", dir: resolve(dir, fs.get("C")), environ: b.Env}
	// If this fails, so does the real run, which says why.
	_ = dry.run(ctx, io.Discard, &said, slices.Concat([]string{"install", "-n"}, fs.among(loadFlags...).args(), []string{"--"}, targets)...)

	in := *b
	for _, m := range switched.FindAllSubmatch(said.Bytes(), -1) {
		in.Env = append(slices.Clip(b.Env), "GOTOOLCHAIN="+string(m[1]))
	}
	j, err := in.newJob(ctx, fs, targets)
	if err == nil {
		j.pin()
	}
	return j, err
}
