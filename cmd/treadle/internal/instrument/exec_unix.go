//go:build unix

package instrument

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// handOver replaces this process, so that the program has its process ID, its
// descriptors and its signals, and its parent sees how it ends.
func handOver(cmd *exec.Cmd) (int, error) {
	if cmd.Err != nil {
		return 0, cmd.Err
	}
	if cmd.Dir != "" {
		if err := os.Chdir(cmd.Dir); err != nil {
			return 0, err
		}
	}
	return 0, fmt.Errorf("exec %s: %w", cmd.Path, syscall.Exec(cmd.Path, cmd.Args, cmd.Environ()))
}

// keep stands in for Close, which nobody will be left to call. It moves the
// executable to where runs of the same program share one copy, which a later
// build removes once it has not been started for keepFor.
func (p *Program) keep() error {
	data, err := os.ReadFile(p.Path)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(data)
	dir := filepath.Join(filepath.Dir(p.temp), fmt.Sprintf("%x", sum[:12]))
	kept := filepath.Join(dir, filepath.Base(p.Path))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	now := time.Now()
	if err := os.Chtimes(dir, now, now); err != nil {
		return err
	}
	// A copy that is there may be running, and should keep its name.
	if _, err := os.Stat(kept); err != nil {
		if err := os.Rename(p.Path, kept); err != nil {
			return err
		}
	}
	p.Path = kept
	return p.Close()
}
