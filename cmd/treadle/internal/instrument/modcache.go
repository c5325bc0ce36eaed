package instrument

import (
	"cmp"
	"context"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// relocate returns a new directory for a program in the module cache, where no
// file may be changed. The overlay replaces its module with an alias of it.
func (j *job) relocate(p pkg) (dir string, err error) {
	m := p.Module
	if m.Path == "" || p.ImportPath == "command-line-arguments" {
		return "", fmt.Errorf("cannot instrument files in the module cache (%s): name their package instead", p.Dir)
	}
	root, err := j.alias(m.Dir)
	if err != nil {
		return "", err
	}
	j.overlay.Replace[filepath.Join(root, "go.mod")] = m.GoMod // An old module has none of its own.

	name := j.abs(cmp.Or(j.all.get("modfile"), j.env.GOMOD))
	workspace := j.env.GOWORK != "" && j.env.GOWORK != "off"
	if workspace {
		name = j.env.GOWORK
	}
	data, err := j.overlay.read(name)
	if err != nil {
		return "", err
	}
	if data, err = replaceModule(name, data, workspace, m.Path, root); err != nil {
		return "", err
	}
	return filepath.Join(root, strings.TrimPrefix(p.Dir, m.Dir)), j.overlay.write(name, string(data))
}

// replaceModule edits a go.mod or go.work file so that a module comes from dir.
func replaceModule(name string, data []byte, workspace bool, module, dir string) ([]byte, error) {
	if workspace {
		f, err := modfile.ParseWork(name, data, nil)
		if err != nil {
			return nil, err
		}
		err = f.AddReplace(module, "", dir, "")
		f.Cleanup()
		return modfile.Format(f.Syntax), err
	}
	f, err := modfile.Parse(name, data, nil)
	if err != nil {
		return nil, err
	}
	err = f.AddReplace(module, "", dir, "")
	f.Cleanup()
	return modfile.Format(f.Syntax), err
}

// isVersioned reports whether go run would take target for package@version.
func isVersioned(target string) bool {
	return strings.Contains(target, "@") && !strings.HasSuffix(target, ".go") &&
		!strings.HasPrefix(target, ".") && !filepath.IsAbs(target)
}

// newFetchJob is newJob for targets such as package@version, which go build and
// go list do not accept. The job is in a new module that requires them.
func (b *Builder) newFetchJob(ctx context.Context, fs flags, targets []string) (j *job, err error) {
	dir, err := os.MkdirTemp("", "treadle-module-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
		}
	}()
	var paths []string
	_, want, _ := strings.Cut(targets[0], "@")
	for _, target := range targets {
		path, has, _ := strings.Cut(target, "@")
		if has != want {
			return nil, fmt.Errorf("%s and %s: all packages must have the same version", targets[0], target)
		}
		paths = append(paths, path)
	}
	in := *b
	in.Dir, in.Env = dir, append(slices.Clip(b.Env), "GOWORK=off", "GO111MODULE=on")
	t := &toolchain{exe: "go", dir: dir, environ: in.Env}
	for _, args := range [][]string{{"mod", "init", "treadle.run"}, append([]string{"get", "--"}, targets...)} {
		if _, err := t.output(ctx, args...); err != nil {
			return nil, err
		}
	}
	// The program's own Go version decides its GODEBUG defaults.
	out, err := t.output(ctx, "list", "-mod=mod", "-f", "{{.Module.GoVersion}}", "--", paths[0])
	if err != nil {
		return nil, err
	}
	first, _, _ := strings.Cut(string(out), "\n")
	lang := version.Lang("go" + first)
	if version.Compare(lang, "go1.20") < 0 {
		lang = "go1.20" // the oldest defaults that there are
	}
	if _, err = t.output(ctx, "mod", "edit", "-godebug=default="+lang); err != nil {
		return nil, err
	}
	if j, err = in.newJob(ctx, fs.without("C").with("mod", "mod"), paths); err == nil {
		j.scratch = dir
	}
	return j, err
}
