package instrument

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

// An overlay is the file of the go command's -overlay flag. The build cache goes
// by the contents of its files, so they may be written afresh for each build.
type overlay struct {
	Replace map[string]string // by absolute path, the file to read instead

	dir     string // holds the files
	written int
}

// overlayPrefix starts the name of an overlay's directory.
const overlayPrefix = "treadle-overlay-"

// isOwnOverlay reports whether f names the overlay of another treadle, which a test or a
// generator inherits under "treadle exec". The patch must not be applied on top of it.
func isOwnOverlay(f cmdline.Flag) bool {
	return f.Name == "overlay" && strings.HasPrefix(filepath.Base(filepath.Dir(f.Value)), overlayPrefix)
}

// merge adds the user's own overlay, whose relative paths start from dir.
func (o *overlay) merge(dir, name string) error {
	data, err := os.ReadFile(resolve(dir, name))
	if err != nil {
		return fmt.Errorf("reading overlay: %w", err)
	}
	var theirs overlay
	if err := json.Unmarshal(data, &theirs); err != nil {
		return fmt.Errorf("parsing overlay %s: %w", name, err)
	}
	for from, to := range theirs.Replace {
		if to != "" { // which deletes the file
			to = resolve(dir, to)
		}
		o.Replace[resolve(dir, from)] = to
	}
	return nil
}

// read returns a file as the go command would now see it.
func (o *overlay) read(name string) ([]byte, error) {
	if to, ok := o.Replace[name]; ok {
		name = to
	}
	return os.ReadFile(name)
}

func (o *overlay) write(name, text string) error {
	o.written++
	to := filepath.Join(o.dir, strconv.Itoa(o.written)+"-"+filepath.Base(name))
	o.Replace[name] = to
	return os.WriteFile(to, []byte(text), 0o666)
}

// save writes the overlay as it stands, and returns the flag that names it.
func (o *overlay) save() (arg string, err error) {
	data, err := json.Marshal(o)
	if err != nil {
		return "", err
	}
	name := filepath.Join(o.dir, "overlay.json")
	return "-overlay=" + name, os.WriteFile(name, data, 0o666)
}

// instrument adds the patch, and returns it.
func (o *overlay) instrument(t *toolchain, options patch.Options) (map[string]string, error) {
	src := filepath.Join(t.env.GOROOT, "src")
	files, err := patch.Files(func(name string) ([]byte, error) { return o.read(filepath.Join(src, name)) }, options)
	if err != nil {
		return nil, fmt.Errorf("cannot instrument %s: %w", t.env.GOVERSION, err)
	}
	for name, text := range files {
		if err := o.write(filepath.Join(src, name), text); err != nil {
			return nil, err
		}
	}
	return files, nil
}
