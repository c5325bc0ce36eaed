package adapt

import (
	"io/fs"
	"path"
	"strings"

	"github.com/treadle/treadle/internal"
)

const (
	modulePath = "github.com/treadle/treadle"

	// carriedPath is where the library's packages appear in the standard library,
	// which every module can import with no requirement and no vendoring. The
	// underscore keeps them out of patterns, and has them initialized early.
	carriedPath = "_treadle"

	// BootPath is the package that starts the controller.
	BootPath = carriedPath + "/boot"
)

// AddController adds the controller's packages to a map from paths under GOROOT/src to contents.
func AddController(files map[string]string) error {
	return fs.WalkDir(internal.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		data, err := internal.Source.ReadFile(name)
		files[path.Join(carriedPath, "internal", name)] = strings.ReplaceAll(string(data), `"`+modulePath+"/", `"`+carriedPath+"/")
		return err
	})
}
