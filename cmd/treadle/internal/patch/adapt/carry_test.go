package adapt

import (
	"errors"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal"
)

// A package that is carried cannot import one that is not, nor one that would
// change how the program links or handles signals.
func TestCarriedPackagesAreClosed(t *testing.T) {
	files := map[string]string{}
	if err := errors.Join(AddController(files), Change.AddFiles(files)); err != nil {
		t.Fatal(err)
	}
	linux := build.Default
	linux.GOOS = "linux"
	linux.OpenFile = func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(files[filepath.ToSlash(name)])), nil
	}
	for name, text := range files {
		if built, err := linux.MatchFile(filepath.Split(name)); err == nil && !built {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range f.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			first, _, _ := strings.Cut(path, "/")
			ok := !strings.Contains(first, ".") && !slices.Contains([]string{"C", "net", "os/signal", "os/user"}, path)
			if dir, carried := strings.CutPrefix(path, carriedPath+"/internal/"); carried {
				_, err := fs.Stat(internal.Source, dir)
				ok = err == nil
			}
			if !ok {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}
