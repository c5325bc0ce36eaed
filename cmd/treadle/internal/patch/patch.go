// Package patch is what "treadle build" changes in Go's standard library.
//
// Each change has a folder. That holds its new files, under _std; its edits to Go's
// own files, with the statements that it relies on; and its tests. Its main runtime
// file opens with the argument for its correctness.
//
// The changes of a default build alter only the order and timing of goroutines. They
// set no affinity, hold no descriptor, and make no garbage. They wake an idle process
// only to trim the threads of a burst, once each.
package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/adapt"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/base"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/calls"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/dump"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/handle"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/handoff"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/leaf"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/seccomp"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/threads"
	"github.com/treadle/treadle/cmd/treadle/internal/patch/wake"
)

// Releases are those whose runtime has been read. The changes rely on more than their
// edits show, so any other must be refused even if those would apply.
var Releases = []string{"go1.26", "go1.27", "go1.28"}

// changes are in every build.
var changes = []change.Change{base.Change, dump.Change, wake.Change, handoff.Change, handle.Change, leaf.Change, calls.Change, threads.Change, seccomp.Change}

// BootPath is the package that a program must import under [Options.Adapt].
const BootPath = adapt.BootPath

// Options choose a patch.
type Options struct {
	Release string // one of [Releases]
	Adapt   bool   // add the affinity controller
	Tune    string // applied before TREADLE_TUNE; see [CheckTune]
}

const optionsFile = `// The options of "treadle build".

package runtime

const (
	treadleGoMinor     = %s
	treadleHasAdapt    = %t
	treadleDefaultTune = %q
)
`

// Files returns the files that the patch adds or changes, by their path under
// GOROOT/src. It gets Go's own from read. If they are not as expected, the error
// wraps [errors.ErrUnsupported].
func Files(read func(name string) ([]byte, error), o Options) (map[string]string, error) {
	files := map[string]string{"runtime/treadle_options.go": fmt.Sprintf(optionsFile, strings.TrimPrefix(o.Release, "go1."), o.Adapt, o.Tune)}
	all := changes
	if o.Adapt {
		all = append(slices.Clip(all), adapt.Change)
		if err := adapt.AddController(files); err != nil {
			return nil, err
		}
	}
	edits := change.Edits{}
	for _, c := range all {
		if err := c.AddFiles(files); err != nil {
			return nil, err
		}
		for name, list := range c.Edits {
			edits[name] = append(edits[name], list...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		var err error
		if _, added := files[name]; !added {
			var data []byte
			data, err = read(name)
			files[name] = string(data)
		}
		if err == nil {
			files[name], err = change.Apply(o.Release, files[name], edits[name])
		}
		if err != nil {
			return nil, fmt.Errorf("its runtime is not one that treadle recognises (%w): %s: %w", errors.ErrUnsupported, name, err)
		}
	}
	return files, nil
}

// Switches returns the names that TREADLE_TUNE switches on and off.
func Switches() (names []string) {
	for _, c := range changes {
		names = append(names, c.Switches...)
	}
	slices.Sort(names)
	return names
}

// CheckTune returns an error if a program would ignore some of this value of TREADLE_TUNE.
func CheckTune(setting string) error { return base.CheckTune(setting, Switches()) }
