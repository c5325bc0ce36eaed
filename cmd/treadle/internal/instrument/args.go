package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// valueFlags are the flags of go build and go run that take the next argument
// as their value, and our own. The go command itself rejects any flag that it does not know.
var valueFlags = []string{
	"C", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "debug-actiongraph",
	"debug-runtime-trace", "debug-trace", "exec", "gccgoflags", "gcflags", "installsuffix", "ldflags",
	"mod", "modfile", "o", "overlay", "p", "pgo", "pkgdir", "tags", "toolexec", "tune",
}

// switchFlags are the other flags of go build, and -adapt.
var switchFlags = []string{
	"a", "adapt", "asan", "buildvcs", "cover", "json", "linkshared", "modcacherw", "msan", "n", "race", "trimpath", "v", "work", "x",
}

// loadFlags are those that can change which packages and files are built.
var loadFlags = []string{"asan", "cover", "covermode", "coverpkg", "mod", "modcacherw", "modfile", "msan", "race", "tags"}

// flags are settings on the go command's line, in order.
type flags []cmdline.Flag

// splitFlags separates the leading flags from the other arguments.
func splitFlags(args []string) (fs flags, rest []string, err error) {
	for cmdline.HasFlag(args) {
		var f cmdline.Flag
		if f, args, err = cmdline.CutFlag(args, oneOf(valueFlags)); err != nil {
			return nil, nil, err
		}
		fs = append(fs, f)
	}
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	return fs, args, nil
}

func oneOf(names []string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

// with returns fs and one more flag.
func (fs flags) with(name, value string) flags {
	return append(slices.Clip(fs), cmdline.Flag{Name: name, Value: value})
}

// get returns the value of the last flag with this name, or "" if there is none.
func (fs flags) get(name string) string {
	for _, f := range slices.Backward(fs) {
		if f.Name == name && f.Bare {
			return "true"
		} else if f.Name == name {
			return f.Value
		}
	}
	return ""
}

// values returns the values of all the flags with this name.
func (fs flags) values(name string) (values []string) {
	for _, f := range fs.among(name) {
		values = append(values, f.Value)
	}
	return values
}

// boolean returns the value of a boolean flag.
func (fs flags) boolean(name string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(fs.get(name), "false"))
	if err != nil {
		return false, fmt.Errorf("--%s takes true or false, not %q", name, fs.get(name))
	}
	return on, nil
}

// on reports whether a boolean flag is set. The go command rejects a wrong value.
func (fs flags) on(name string) bool {
	on, _ := fs.boolean(name)
	return on
}

func (fs flags) without(names ...string) flags {
	return slices.DeleteFunc(slices.Clone(fs), func(f cmdline.Flag) bool { return slices.Contains(names, f.Name) })
}

func (fs flags) among(names ...string) flags {
	return slices.DeleteFunc(slices.Clone(fs), func(f cmdline.Flag) bool { return !slices.Contains(names, f.Name) })
}

func (fs flags) args() (args []string) {
	for _, f := range fs {
		args = append(args, f.String())
	}
	return args
}

// splitTarget separates what go run would build from the program's arguments.
func splitTarget(args []string) (target, rest []string, err error) {
	if len(args) == 0 {
		return nil, nil, errors.New("no package or .go files given")
	}
	n := 0
	for n < len(args) && strings.HasSuffix(args[n], ".go") {
		if strings.HasSuffix(args[n], "_test.go") {
			return nil, nil, fmt.Errorf("cannot run *_test.go files (%s)", args[n])
		}
		n++
	}
	n = max(n, 1)
	return args[:n:n], args[n:], nil
}
