package instrument

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"unicode"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

// ownFlags are those that Treadle adds to the go command's.
var ownFlags = []string{"adapt", "tune"}

// options are what ownFlags ask for.
type options struct {
	adapt bool
	tune  []string // words of TREADLE_TUNE, in order
}

// options returns those of the Builder, then of treadle exec, then of the arguments.
func (b *Builder) options(fs flags) (o options, err error) {
	if b.Under != nil {
		fs = slices.Concat(b.Under.flags(), fs)
	}
	if _, err := fs.boolean("adapt"); err != nil {
		return o, err
	}
	o.adapt = b.Adapt || fs.on("adapt")
	o.tune, err = parseTune(fs.values("tune"))
	return o, err
}

// parseTune returns the words in the values of --tune. They are split and spelled as the
// runtime reads them, so that two ways to write one setting give one binary.
func parseTune(values []string) ([]string, error) {
	words := strings.FieldsFunc(strings.ToLower(strings.Join(values, ",")), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,;'"`, r)
	})
	if err := patch.CheckTune(strings.Join(words, ",")); err != nil {
		return nil, fmt.Errorf("--tune: %w", err)
	}
	return words, nil
}

// recordTag is the build tag that says that Treadle built a program, and the prefix
// of those that say how. Tags are the one free-form setting that "go version -m"
// shows even under -trimpath, and they cause nothing to be compiled again.
const recordTag = "treadle"

func isRecord(tag string) bool { return tag == recordTag || strings.HasPrefix(tag, recordTag+".") }

// record returns the tags for a build with these options and this patch.
// They hold nothing of the machine, so that builds are reproducible.
func (o options) record(files map[string]string) []string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(digest, "%s %d\n%s", name, len(files[name]), files[name])
	}
	tags := []string{recordTag, recordTag + ".version=" + Version(), fmt.Sprintf("%s.patch=%x", recordTag, digest.Sum(nil)[:6])}
	if o.adapt {
		tags = append(tags, recordTag+".adapt")
	}
	for _, word := range o.tune {
		tags = append(tags, recordTag+".tune="+word)
	}
	return tags
}

// Version returns the command's version, or the commit of the clone in which it was built.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	if strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	version := "devel"
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			version += fmt.Sprintf("-%.12s", s.Value)
		case s.Key == "vcs.modified" && s.Value == "true":
			version += "+dirty"
		}
	}
	return version
}

// userTags returns the tags in a value of -tags, which has commas or, in the old
// form, spaces. A record is left out: only this build knows what is true of it.
func userTags(value string) (tags []string, err error) {
	if tags = strings.Split(value, ","); strings.ContainsAny(value, " '") {
		if tags, err = cmdline.Fields(value); err != nil {
			return nil, fmt.Errorf("-tags: %w", err)
		}
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return tag == "" || isRecord(tag) }), nil
}
