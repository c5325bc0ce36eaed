package instrument

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// A Program is an instrumented executable, and how go run would start it.
type Program struct {
	Path string // the executable; empty after -n, which builds nothing
	Dir  string // where to run it

	BuildArgs []string // the flags and the package, without the program's own arguments

	launcher, args []string // before and after Path
	env            []string // added to the environment
	temp           string   // holds the executable, and nothing else that matters
}

// DefaultEnv returns the settings under which an instrumented program has its
// defaults, whatever the environment that it inherits says.
func DefaultEnv() []string {
	return []string{"TREADLE_ADAPT=", "TREADLE_TUNE=", "TREADLE_REPORT=", "TREADLE_TRACE="}
}

// TraceEnv returns the settings under which an instrumented program writes an
// execution trace to file, and otherwise behaves as a stock build would.
func TraceEnv(file string) []string {
	if abs, err := filepath.Abs(file); err == nil {
		file = abs // The program may run elsewhere.
	}
	return []string{"TREADLE_TRACE=" + file, "TREADLE_ADAPT=off", "TREADLE_TUNE=off", "TREADLE_REPORT="}
}

// Program builds what "go run" would run with the same arguments. The caller
// must call Close or Exec on the result.
func (b *Builder) Program(ctx context.Context, args ...string) (*Program, error) {
	fs, rest, err := splitFlags(args)
	if err != nil {
		return nil, err
	}
	if fs.get("o") != "" {
		return nil, errors.New("flag provided but not defined: -o")
	}
	targets, rest, err := splitTarget(rest)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(b.Dir)
	if err != nil {
		return nil, err
	}
	p := &Program{Dir: resolve(dir, fs.get("C")), BuildArgs: append(fs.without("exec").args(), targets...), args: rest}
	newJob := b.newJob
	if isVersioned(targets[0]) {
		newJob = b.newFetchJob
	}
	j, err := newJob(ctx, fs, targets)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if err := p.build(ctx, b, j); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Program) build(ctx context.Context, b *Builder, j *job) error {
	var err error
	if p.launcher, err = j.launcher(); err != nil {
		return err
	}
	path := filepath.Join(j.env.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
	if p.env = []string{"PATH=" + path}; b.Under != nil {
		if p.env, err = b.Under.settings(path); err != nil {
			return err
		}
	}
	programs, err := cacheDir(j.env.GOCACHE, "run")
	if err != nil {
		return err
	}
	trim(programs)
	if p.temp, err = os.MkdirTemp(programs, "new-"); err != nil {
		return err
	}
	// Given a directory, the go command names the file.
	target := j.targets[0]
	j.flags = j.flags.without("exec").with("o", p.temp)
	if !j.all.on("buildvcs") { // Unlike go build, go run asks git only if it is told to.
		j.flags = j.flags.with("buildvcs", "false")
	}
	if err := j.prepare(ctx); err != nil {
		return err
	}
	packages, err := j.load(ctx)
	if err != nil {
		return err
	}
	switch mains := slices.DeleteFunc(packages, func(p pkg) bool { return !p.isProgram() }); {
	case len(mains) > 1:
		return fmt.Errorf("pattern %s matches %d programs", target, len(mains))
	case len(mains) == 0:
		// If it is no package at all, the go command says why.
		j.flags = j.flags.with("o", os.DevNull)
		if err := j.build(ctx, b); err != nil {
			return err
		}
		return fmt.Errorf("%s is not a main package", target)
	}
	if err := j.build(ctx, b); err != nil || j.all.on("n") {
		return err
	}
	files, err := os.ReadDir(p.temp)
	if err != nil {
		return err
	}
	if len(files) != 1 {
		return fmt.Errorf("go build made %d files, not one program", len(files))
	}
	p.Path = filepath.Join(p.temp, files[0].Name())
	return nil
}

// launcher returns the command that go run puts before the executable.
func (j *job) launcher() ([]string, error) {
	if command := j.all.get("exec"); command != "" {
		return cmdline.Fields(command)
	}
	if j.env.GOOS != runtime.GOOS || j.env.GOARCH != runtime.GOARCH {
		if path, err := exec.LookPath("go_" + j.env.GOOS + "_" + j.env.GOARCH + "_exec"); err == nil {
			return []string{path}, nil
		}
	}
	return nil, nil
}

// Command returns the command that runs the program with its arguments, and
// with env added to the environment.
func (p *Program) Command(ctx context.Context, env ...string) *exec.Cmd {
	argv := slices.Concat(p.launcher, []string{p.Path}, p.args)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = p.Dir
	cmd.Env = slices.Concat(cmd.Environ(), p.env, env)
	return cmd
}

// Close removes the executable.
func (p *Program) Close() error { return os.RemoveAll(p.temp) }

// Exec gives this process's input, output and signals to the program. On Unix it
// returns only if it fails. Elsewhere it returns the program's exit code.
func (p *Program) Exec() (code int, err error) {
	defer p.Close()
	if p.Path == "" {
		return 0, nil
	}
	if err := p.keep(); err != nil {
		return 0, err
	}
	return handOver(p.Command(context.Background()))
}

// keepFor is how long a program that "treadle run" built outlasts its last start.
// With less, one that starts itself again could find its file gone. With more, they pile up.
const keepFor = 24 * time.Hour

// trim removes old programs. It is no loss if it fails.
func trim(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor {
			os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
