package instrument

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// cacheDir returns a directory for what must outlive a build. It is inside GOCACHE,
// which is there wherever the go command can build, even for a user with no home.
func cacheDir(gocache, name string) (string, error) {
	if !filepath.IsAbs(gocache) {
		return "", fmt.Errorf("the go command has no build cache: GOCACHE is %q", gocache)
	}
	dir := filepath.Join(gocache, "treadle", name)
	return dir, os.MkdirAll(dir, 0o777)
}

// alias returns another name for a directory of the module cache. It is the same
// each time, because it goes into the build cache's keys and into tracebacks.
func (t *toolchain) alias(dir string) (string, error) {
	links, err := cacheDir(t.env.GOCACHE, "links")
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir))
	link := filepath.Join(links, fmt.Sprintf("%x-%s", sum[:4], strings.ReplaceAll(filepath.Base(dir), "@", "-")))
	if err := os.Symlink(dir, link); err == nil || errors.Is(err, os.ErrExist) {
		return link, nil
	}
	// Windows lets few users make links.
	if err := publish(link, func(temp string) error { return os.CopyFS(temp, os.DirFS(dir)) }); err != nil {
		return "", fmt.Errorf("link to %s: %w", dir, err)
	}
	return link, nil
}

// publish makes dir appear all at once, with what fill puts in it, unless it is there.
func publish(dir string, fill func(temp string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	temp, err := os.MkdirTemp(filepath.Dir(dir), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if err := fill(temp); err != nil {
		return err
	}
	err = os.Rename(temp, dir)
	if _, missing := os.Stat(dir); missing == nil { // Another build may have won.
		return nil
	}
	return err
}
