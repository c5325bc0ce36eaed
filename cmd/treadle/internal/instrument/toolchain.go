package instrument

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

// A toolchain is the go command as it runs in one directory.
type toolchain struct {
	exe, dir string
	environ  []string
	env      struct {
		GOROOT, GOVERSION, GOMODCACHE, GOCACHE, GOFLAGS, GOOS, GOARCH, GOMOD, GOWORK string

		Cgo string `json:"CGO_ENABLED"`
	}
}

// findToolchain asks the go command which toolchain it would use in dir.
func findToolchain(ctx context.Context, dir string, environ []string) (*toolchain, error) {
	exe, err := exec.LookPath("go")
	if err != nil {
		return nil, fmt.Errorf("the go command is needed (%w): %w", errors.ErrUnsupported, err)
	}
	t := &toolchain{exe: exe, dir: dir, environ: environ}
	out, err := t.output(ctx, "env", "-json",
		"GOROOT", "GOVERSION", "GOMODCACHE", "GOCACHE", "GOFLAGS", "GOOS", "GOARCH", "GOMOD", "GOWORK", "CGO_ENABLED")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &t.env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	if !slices.Contains(patch.Releases, t.release()) {
		return nil, fmt.Errorf("cannot instrument %s: only the runtimes of %s are known (%w)",
			t.env.GOVERSION, strings.Join(patch.Releases, ", "), errors.ErrUnsupported)
	}
	if t.env.GOARCH == "wasm" || t.env.GOOS == "plan9" {
		return nil, fmt.Errorf("cannot instrument for %s/%s (%w)", t.env.GOOS, t.env.GOARCH, errors.ErrUnsupported)
	}
	// A downloaded toolchain lives in the module cache, where the go command
	// refuses an overlay. It goes by the spelling, so another name will do.
	if t.inModCache(t.env.GOROOT) {
		if t.env.GOROOT, err = t.alias(t.env.GOROOT); err != nil {
			return nil, err
		}
		t.pin()
		t.environ = append(t.environ, "GOROOT="+t.env.GOROOT)
	}
	return t, nil
}

// pin makes the go command fail where it would change to another toolchain.
func (t *toolchain) pin() {
	t.exe = filepath.Join(t.env.GOROOT, "bin", "go") // Windows adds the ending.
	t.environ = append(slices.Clip(t.environ), "GOTOOLCHAIN=local")
}

// releasePattern finds the release in a GOVERSION, which may have a suffix.
var releasePattern = regexp.MustCompile(`go1\.\d+`)

func (t *toolchain) release() string { return version.Lang(releasePattern.FindString(t.env.GOVERSION)) }

func (t *toolchain) inModCache(path string) bool {
	rel, err := filepath.Rel(t.env.GOMODCACHE, path)
	return err == nil && filepath.IsLocal(rel)
}

// abs resolves a path as the go command would.
func (t *toolchain) abs(path string) string { return resolve(t.dir, path) }

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// cleanUpTime is how long an interrupted go command has to remove its files before it is killed.
const cleanUpTime = 2 * time.Second

// run runs the go command. If stderr is nil, its messages go into the error.
func (t *toolchain) run(ctx context.Context, stdout, stderr io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, t.exe, args...)
	cmd.Dir = t.dir
	// PWD decides how the go command spells paths, which an overlay must match.
	cmd.Env = append(cmd.Environ(), t.environ...)
	var messages bytes.Buffer
	if cmd.Stdout, cmd.Stderr = stdout, stderr; stderr == nil {
		cmd.Stderr = &messages
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = cleanUpTime
	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case messages.Len() > 0:
		return errors.New(strings.TrimSpace(messages.String()))
	}
	return fmt.Errorf("go %s: %w", args[0], err)
}

func (t *toolchain) output(ctx context.Context, args ...string) ([]byte, error) {
	var out bytes.Buffer
	err := t.run(ctx, &out, nil, args...)
	return out.Bytes(), err
}
