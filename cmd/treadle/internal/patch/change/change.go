// Package change describes one change to the standard library: its new files, and
// its edits to Go's own.
package change

import (
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// A Change is one folder of the patch.
type Change struct {
	// Switches are its words in TREADLE_TUNE. Its runtime files declare the same.
	Switches []string

	// Files holds the new files. Those under _std have the path that they get
	// under GOROOT/src. Any others are the folder's own, which join the package Into.
	Files embed.FS
	Into  string

	Edits Edits
}

// Edits lists edits by their file under GOROOT/src.
type Edits map[string][]Edit

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

// AddFiles adds the change's new files to a map from paths under GOROOT/src to contents.
func (c Change) AddFiles(files map[string]string) error {
	return fs.WalkDir(c.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := c.Files.ReadFile(name)
		if name, ok := strings.CutPrefix(name, "_std/"); ok {
			files[name] = string(data)
		} else {
			files[c.Into+"/treadle_"+name] = packageClause.ReplaceAllLiteralString(string(data), "package "+path.Base(c.Into))
		}
		return err
	})
}
