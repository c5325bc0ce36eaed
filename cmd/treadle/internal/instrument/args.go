package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// A flag is one setting on the go command's line.
type flag struct {
	name, value string
	bare        bool // it had no value
}

type flags []flag

// splitFlags separates the leading flags from the other arguments.
func splitFlags(args []string) (fs flags, rest []string, err error) {
	for len(args) > 0 && isFlag(args[0]) {
		if args[0] == "--" {
			return fs, args[1:], nil
		}
		var f flag
		if f, args, err = cutFlag(args, valueFlags); err != nil {
			return nil, nil, err
		}
		fs = append(fs, f)
	}
	return fs, args, nil
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// cutFlag takes the flag at the start of args, with its value if it is one of valued.
func cutFlag(args, valued []string) (f flag, rest []string, err error) {
	name, value, ok := strings.Cut(strings.TrimPrefix(args[0][1:], "-"), "=")
	if ok || !slices.Contains(valued, name) {
		return flag{name, value, !ok}, args[1:], nil
	}
	if len(args) == 1 {
		return flag{}, nil, fmt.Errorf("flag needs an argument: -%s", name)
	}
	return flag{name: name, value: args[1]}, args[2:], nil
}

// get returns the value of the last flag with this name, or "" if there is none.
func (fs flags) get(name string) string {
	for _, f := range slices.Backward(fs) {
		if f.name == name && f.bare {
			return "true"
		} else if f.name == name {
			return f.value
		}
	}
	return ""
}

// values returns the values of all the flags with this name.
func (fs flags) values(name string) (values []string) {
	for _, f := range fs.among(name) {
		values = append(values, f.value)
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
	return slices.DeleteFunc(slices.Clone(fs), func(f flag) bool { return slices.Contains(names, f.name) })
}

func (fs flags) among(names ...string) flags {
	return slices.DeleteFunc(slices.Clone(fs), func(f flag) bool { return !slices.Contains(names, f.name) })
}

func (fs flags) args() (args []string) {
	for _, f := range fs {
		if f.bare {
			args = append(args, "-"+f.name)
		} else {
			args = append(args, "-"+f.name+"="+f.value)
		}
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

// fields splits at spaces as the go command does for GOFLAGS and -exec: a whole
// field may be in single or double quotes, and there are no escapes.
func fields(s string) (out []string, err error) {
	const space = " \t\r\n"
	for s = strings.TrimLeft(s, space); s != ""; s = strings.TrimLeft(s, space) {
		var field string
		if quote := s[:1]; quote == `"` || quote == "'" {
			var closed bool
			if field, s, closed = strings.Cut(s[1:], quote); !closed {
				return nil, fmt.Errorf("unterminated %s string", quote)
			}
		} else {
			end := strings.IndexAny(s+" ", space)
			field, s = s[:end], s[end:]
		}
		out = append(out, field)
	}
	return out, nil
}

// quote makes s one field for [fields].
func quote(s string) string {
	if strings.Contains(s, "'") {
		return `"` + s + `"`
	}
	return "'" + s + "'"
}
