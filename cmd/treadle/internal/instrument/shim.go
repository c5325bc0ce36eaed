package instrument

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// A Shim is how "treadle exec" reaches the go commands that a tool starts: a
// directory, first in PATH, whose "go" is this executable. That sees each command's own
// directory, flags and environment, and so its toolchain and target.
//
// GOFLAGS would not do. A script can replace it, a Makefile's "GOFLAGS ?=" would
// lose its value, and an overlay is ignored when go.mod picks another toolchain.
//
// A go command that is started by another path meets the guard; see [ServeGuard].
type Shim struct {
	Adapt bool
	Tune  []string

	dir string
}

// shimFile holds a Shim's options, and marks its directory.
const shimFile = "treadle-exec.json"

func (s *Shim) flags() (fs flags) {
	if s.Adapt {
		fs = fs.with("adapt", "true")
	}
	for _, word := range s.Tune {
		fs = fs.with("tune", word)
	}
	return fs
}

// IsShim reports whether this process was started as the go command.
func IsShim() bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(os.Args[0])), ".exe") == "go"
}

// LeaveShim takes what "treadle exec" added out of this process's environment, so
// that the go command is the real one. It returns nil if there was no Shim.
func LeaveShim() *Shim {
	removeGuard()
	var found *Shim
	isShim := func(dir string) bool {
		s := &Shim{dir: dir}
		data, err := os.ReadFile(filepath.Join(dir, shimFile))
		if err != nil || json.Unmarshal(data, s) != nil {
			return false
		}
		found = cmp.Or(found, s)
		return true
	}
	// A tool such as CMake keeps the path of the go command for later runs.
	if dir, _ := filepath.Split(os.Args[0]); dir != "" && IsShim() {
		isShim(dir)
	}
	path := filepath.SplitList(os.Getenv("PATH"))
	if path = slices.DeleteFunc(path, isShim); found != nil {
		os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
	}
	return found
}

// Exec hands this process over to a command, as [Program.Exec] does, such that the
// go commands that it starts build with the Builder's options and then with these.
func (b *Builder) Exec(adapt bool, tune, argv []string) (code int, err error) {
	s := &Shim{Adapt: adapt, Tune: tune}
	o, err := b.options(s.flags())
	if err != nil {
		return 0, err
	}
	s.Adapt, s.Tune = o.adapt, o.tune
	if err := s.create(); err != nil {
		return 0, fmt.Errorf("cannot put a go command in PATH: %w", err)
	}
	return s.exec(argv)
}

func (s *Shim) exec(argv []string) (code int, err error) {
	settings, err := s.settings(os.Getenv("PATH"))
	if err != nil {
		return 0, err
	}
	for _, setting := range settings { // The command itself may be "go".
		name, value, _ := strings.Cut(setting, "=")
		os.Setenv(name, value)
	}
	return handOver(exec.Command(argv[0], argv[1:]...))
}

// settings returns the environment that puts the Shim in front of path.
func (s *Shim) settings(path string) ([]string, error) {
	guard, err := guardSetting()
	return []string{"PATH=" + s.dir + string(os.PathListSeparator) + path, guard}, err
}

// create makes the directory. It outlives the command, since this process is not there
// to remove it, and all uses with the same executable and options share it.
func (s *Shim) create() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	info, err := os.Stat(self)
	if err != nil {
		return err
	}
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	// The toolchain that go.mod picks has the same cache, and might have to be downloaded.
	gocache, err := (&toolchain{exe: "go", environ: []string{"GOTOOLCHAIN=local"}}).output(context.Background(), "env", "GOCACHE")
	if err != nil {
		return err
	}
	shims, err := cacheDir(strings.TrimSpace(string(gocache)), "exec")
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %d %d", text, self, info.Size(), info.ModTime().UnixNano()))
	s.dir = filepath.Join(shims, fmt.Sprintf("%x", sum[:8]))
	return publish(s.dir, func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, shimFile), text, 0o666); err != nil {
			return err
		}
		if runtime.GOOS != "windows" {
			return os.Symlink(self, filepath.Join(dir, "go"))
		}
		program, err := os.ReadFile(self) // Windows lets few users make links.
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "go.exe"), program, 0o777)
	})
}

// SplitGo separates the go command's arguments into a verb and those of the verb, where
// a -C from before the verb comes first. The verb is empty if they ask for help.
func SplitGo(args []string) (verb string, rest []string) {
	dir, args := cmdline.CutChdir(args)
	if len(args) == 0 || len(args) > 1 && slices.Contains([]string{"-h", "-help", "--help"}, args[1]) {
		return "", nil
	}
	if rest = args[1:]; dir != "" {
		rest = append([]string{"-C", dir}, rest...)
	}
	return args[0], rest
}

// Go hands this process over to the real go command.
func Go(args ...string) (code int, err error) { return handOver(exec.Command("go", args...)) }

// The go command puts GOROOT/bin first in the PATH of the programs that it starts. So the
// Shim starts them itself where it can, for go run and go tool. Tests and generators get
// the patch through GOFLAGS instead.

// Tool is "go tool" with the same arguments, under b.Under. The tool itself is
// built as usual, since it is no product of the build.
func (b *Builder) Tool(ctx context.Context, args ...string) (code int, err error) {
	fs, argv, err := splitFlags(args)
	if err != nil || len(argv) == 0 || fs.on("n") {
		return Go(append([]string{"tool"}, args...)...)
	}
	dir, err := filepath.Abs(fs.get("C"))
	if err != nil {
		return 0, err
	}
	t := &toolchain{exe: "go", dir: dir}
	goroot, err := t.output(ctx, "env", "GOROOT")
	if err != nil {
		return 0, err
	}
	if _, err := os.Stat(filepath.Join(strings.TrimSpace(string(goroot)), "src", "cmd", argv[0])); err == nil {
		return Go(append([]string{"tool"}, args...)...) // It is one of Go's own.
	}
	var path strings.Builder
	if err := t.run(ctx, &path, b.Stderr, slices.Concat([]string{"tool", "-n"}, fs.without("C").args(), argv[:1])...); err != nil {
		return 0, err
	}
	if err := errors.Join(os.Chdir(dir), os.Setenv("PWD", dir)); err != nil {
		return 0, err
	}
	return b.Under.exec(append([]string{strings.TrimSpace(path.String())}, argv[1:]...))
}

// Generate is "go generate" with the same arguments, under b.Under.
func (b *Builder) Generate(ctx context.Context, args ...string) error {
	dir, args := cmdline.CutChdir(args)
	j, err := b.newInheritedJob(ctx, flags{}.with("C", dir))
	if err != nil {
		return err
	}
	defer j.close()
	return j.run(ctx, b.Stdout, b.Stderr, append([]string{"generate"}, args...)...)
}

// newInheritedJob returns a job whose environment has any go command of its toolchain use
// the patch. That cannot add an import to a main package, so it leaves out the controller.
func (b *Builder) newInheritedJob(ctx context.Context, fs flags) (_ *job, err error) {
	j, err := b.newJob(ctx, fs.among("C", "tune"), nil)
	if err != nil {
		return nil, err
	}
	j.adapt = false
	j.pin()
	var overlayArg string
	if err = j.prepare(ctx); err == nil {
		overlayArg, err = j.overlay.save()
	}
	if err != nil {
		j.close()
		return nil, err
	}
	j.environ = append(j.environ, fmt.Sprintf("GOFLAGS=%s %s -tags=%s", j.env.GOFLAGS, cmdline.Quote(overlayArg), j.flags.get("tags")))
	return j, nil
}
