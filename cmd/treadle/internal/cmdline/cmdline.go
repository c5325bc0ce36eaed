// Package cmdline reads flags and quoted words as the go command does. It is for
// arguments that are passed on, of which a parser such as cobra's would lose the unknown ones.
package cmdline

import (
	"fmt"
	"strings"
)

// A Flag is one setting on a command line. It may have been written with one dash or two.
type Flag struct {
	Name, Value string
	Bare        bool // it had no value
}

// String returns f as one argument.
func (f Flag) String() string {
	if f.Bare {
		return "-" + f.Name
	}
	return "-" + f.Name + "=" + f.Value
}

// HasFlag reports whether args start with a flag. Neither "-" nor "--" is one.
func HasFlag(args []string) bool {
	return len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--"
}

// CutFlag takes the flag with which args start. If it has no "=", and takesValue
// says so of its name, the next argument is its value.
func CutFlag(args []string, takesValue func(name string) bool) (f Flag, rest []string, err error) {
	name, value, ok := strings.Cut(strings.TrimPrefix(args[0][1:], "-"), "=")
	if ok || !takesValue(name) {
		return Flag{name, value, !ok}, args[1:], nil
	}
	if len(args) == 1 {
		return Flag{Name: name}, nil, fmt.Errorf("flag needs an argument: -%s", name)
	}
	return Flag{Name: name, Value: args[1]}, args[2:], nil
}

// CutChdir takes a -C flag from the start of args, the only place where the
// go command accepts one. Without it, dir is empty and rest is args.
func CutChdir(args []string) (dir string, rest []string) {
	if HasFlag(args) {
		if f, rest, err := CutFlag(args, func(string) bool { return true }); err == nil && f.Name == "C" {
			return f.Value, rest
		}
	}
	return "", args
}

// Fields splits at spaces as the go command does for GOFLAGS, CC and -exec: a whole
// field may be in single or double quotes, and there are no escapes.
func Fields(s string) (fields []string, err error) {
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
		fields = append(fields, field)
	}
	return fields, nil
}

// Quote makes s one field for [Fields].
func Quote(s string) string {
	if strings.Contains(s, "'") {
		return `"` + s + `"`
	}
	return "'" + s + "'"
}
