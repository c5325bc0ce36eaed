package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/instrument"
)

// scratchEnv names the directory that all processes of one run share.
const scratchEnv = "TREADLE_BENCH_SCRATCH"

// Scratch gives this process and its children a directory for temporary files,
// so that those of a child that was killed can be removed too.
func Scratch() (remove func(), err error) {
	dir, err := os.MkdirTemp("", "treadle-bench-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("making a directory for temporary files: %w", err)
	}
	for _, name := range []string{"TMPDIR", "TMP", "GOTMPDIR", scratchEnv} {
		os.Setenv(name, dir)
	}
	return func() { os.RemoveAll(dir) }, nil
}

// A Program is a workload that knows nothing of Treadle.
type Program struct {
	Source fs.FS
	Dir    string   // of package main within Source
	Flags  []string // for treadle build alone
	Cgo    bool     // it needs a C compiler
	Unix   bool     // it does not compile for Windows
}

// Builds are the executables of a Program.
type Builds struct{ Stock, Treadle string }

// Build builds p with go build and with treadle build, unless some process has
// done so since [Scratch].
func (p Program) Build(ctx context.Context) (Builds, error) {
	scratch := os.Getenv(scratchEnv)
	if scratch == "" {
		return Builds{}, errors.New("measure: Build before Scratch")
	}
	dir := filepath.Join(scratch, path.Base(p.Dir)+fmt.Sprintf("-%x", crc32.ChecksumIEEE(fmt.Append(nil, p.Flags))))
	b := Builds{filepath.Join(dir, "stock.exe"), filepath.Join(dir, "treadle.exe")}
	if _, err := os.Stat(b.Stock); err == nil {
		return b, nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return b, Unsupported("it needs the go command, to build its workload, and none is in PATH")
	}
	if p.Unix && runtime.GOOS == "windows" {
		return b, Unsupported("its workload needs Unix")
	}
	if p.Cgo {
		if on, _ := exec.CommandContext(ctx, "go", "env", "CGO_ENABLED").Output(); !bytes.HasPrefix(on, []byte("1")) {
			return b, Unsupported("it needs cgo, and so a C compiler, to build its workload")
		}
	}
	source, err := fs.Sub(p.Source, p.Dir)
	if err == nil {
		err = errors.Join(os.RemoveAll(dir), os.CopyFS(dir, source),
			os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module workload\n\ngo 1.26.0\n"), 0o666))
	}
	if err == nil {
		_, err = builder.Run(ctx, buildRequest{b, p.Flags})
	}
	return b, err
}

type buildRequest struct {
	Builds
	Flags []string
}

// builder is a role only so that the compilers can be ended as a group.
var builder = NewRole("build", func(r buildRequest) (Builds, error) {
	ctx := context.Background()
	b := instrument.Builder{Dir: filepath.Dir(r.Stock), Env: []string{"GOFLAGS=", "GOWORK=off", "GOOS=", "GOARCH="}}
	if err := b.Build(ctx, slices.Concat(r.Flags, []string{"-buildvcs=false", "-o", r.Treadle, "."})...); err != nil {
		return r.Builds, err
	}
	stock := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", r.Stock, ".")
	stock.Dir, stock.Env = b.Dir, append(os.Environ(), b.Env...)
	_, err := Output(stock)
	return r.Builds, err
})

// Command returns a command that runs one of the Builds with the defaults of
// treadle build, whatever this process's environment says, and then with env.
func Command(ctx context.Context, exe string, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, exe, args...)
	cmd.Env = slices.Concat(os.Environ(), instrument.DefaultEnv(), env)
	return cmd
}

// WholeRun names the figure that [Program.Figures] adds: the nanoseconds from start to exit.
const WholeRun = "process"

// Figures runs p as treadle build made it, or else go build. It must print a name and a
// number on each line, or the word unsupported and a reason.
func (p Program) Figures(ctx context.Context, treadle bool, env []string, args ...string) (map[string]float64, error) {
	b, err := p.Build(ctx)
	if err != nil {
		return nil, err
	}
	exe := b.Stock
	if treadle {
		exe = b.Treadle
	}
	cmd, began := Command(ctx, exe, env, args...), time.Now()
	out, err := Output(cmd)
	if err != nil {
		return nil, err
	}
	figures := map[string]float64{WholeRun: float64(time.Since(began))}
	if warning, ok := strings.CutPrefix(fmt.Sprint(cmd.Stderr), "treadle: "); ok { // A part of the build could not run.
		return nil, Unsupported(strings.TrimSpace(warning))
	}
	for line := range strings.Lines(string(out)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if name == "unsupported" {
			return nil, Unsupported(value)
		}
		if figures[name], err = strconv.ParseFloat(value, 64); err != nil {
			return nil, fmt.Errorf("the workload's output: %w", err)
		}
	}
	return figures, nil
}
