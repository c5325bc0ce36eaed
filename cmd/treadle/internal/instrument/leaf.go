package instrument

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// parseLeaves returns the patterns in the values of --leaf. A value may be a list,
// and may name a function as Go code does. Quotes that a shell left in are skipped.
func parseLeaves(values []string) (patterns []string, err error) {
	for _, value := range values {
		words := strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,'"`, r) })
		if len(words) == 0 {
			return nil, errors.New("--leaf needs the name of a C function, or a pattern")
		}
		for _, word := range words {
			pattern := strings.TrimPrefix(word, "C.")
			if !leafPattern.MatchString(pattern) {
				return nil, fmt.Errorf("--leaf %s: want the name of a C function, in which * and ? are as in a shell", word)
			}
			patterns = append(patterns, pattern)
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns), nil
}

var leafPattern = regexp.MustCompile(`^[\w*?]+$`)

// addLeaves has runtime/cgo give the patterns to the runtime, if there are any.
func (o *overlay) addLeaves(t *toolchain, patterns []string) error {
	if len(patterns) == 0 {
		return nil
	}
	return o.write(filepath.Join(t.env.GOROOT, "src", "runtime", "cgo", "treadle_leaves.go"),
		fmt.Sprintf("package cgo\n\nimport \"runtime\"\n\nfunc init() { runtime.Treadle{}.Leaves(%#v...) }\n", patterns))
}

// cgoCall finds the C functions in the Go code that cgo generates. The source
// would not do, since a call there looks like a conversion to a C type.
var cgoCall = regexp.MustCompile(`(?m)^//go:cgo_import_static _cgo_[0-9a-f]+_C2?func_(\w+)`)

// checkLeaves fails if a pattern matches nothing. It has go list compile the
// packages, with the flags of the build, which then finds them in the cache.
func (j *job) checkLeaves(ctx context.Context, listFlags ...string) error {
	if len(j.leaves) == 0 || j.all.on("n") {
		return nil
	}
	fs := j.flags.among(slices.Concat(valueFlags, switchFlags)...).without("a", "exec", "json", "o", "v", "work", "x")
	packages, err := j.list(ctx, "CgoFiles,CompiledGoFiles,Dir,Error,Export",
		slices.Concat([]string{"-deps", "-compiled", "-export"}, listFlags, fs.args()), j.targets)
	if err != nil {
		return err
	}
	var called []string
	for _, p := range packages {
		if p.Error != nil {
			return nil // The build will explain it.
		}
		if len(p.CgoFiles) == 0 {
			continue
		}
		for _, name := range p.CompiledGoFiles {
			text, err := j.overlay.read(resolve(p.Dir, name))
			if err != nil {
				return err
			}
			for _, m := range cgoCall.FindAllSubmatch(text, -1) {
				called = append(called, strings.Replace(string(m[1]), "_Cmalloc", "malloc", 1))
			}
		}
	}
	for _, pattern := range j.leaves {
		matches := func(name string) bool { ok, _ := path.Match(pattern, name); return ok }
		if j.env.Cgo != "1" {
			return fmt.Errorf("--leaf %s matches nothing, because cgo is disabled", pattern)
		} else if !slices.ContainsFunc(called, matches) {
			return fmt.Errorf("--leaf %s matches no C function that these packages or their dependencies call", pattern)
		}
	}
	return nil
}
