package bind

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Headers often declare functions that their library was built without. Plain
// cgo refers only to those that the program names, but a shim would refer to
// each one. So bind tries a link, and gives a missing function no reference in
// C: see function.symbol. That is harmless if the function turns up after all,
// as from a C file of the package or from another package's library.

// linkerName finds the names in the messages of GNU ld, gold, lld and Apple's ld.
var linkerName = regexp.MustCompile("[`'](\\w+)'|\"_(\\w+)\"|undefined symbol: (\\w+)|:\\((\\w+)\\)| _(\\w+) in ")

// link sets the symbol of each function that the package's libraries lack. It
// refuses a pattern's inline functions that call such a one, and reports whether
// there were any. A link that fails for any other reason is left to the go command.
func (c *compiler) link(ctx context.Context, h *header, f *file) (refused bool, err error) {
	more, err := pkgConfig(ctx, c.env, c.pkg, "--libs")
	if err != nil {
		return false, err
	}
	args := slices.Concat[[]string]([]string{"-w", "-g0", "-O0", "-o", c.scratch, "-x", "none"},
		c.env.LDFlags, harmless(slices.Concat(c.pkg.CgoLDFLAGS, more), libraryFlags), []string{"-pthread"})

	var missing []string
	funcs := slices.DeleteFunc(slices.Clone(f.funcs), func(fn *function) bool { return fn.symbol != "" })
	for before := -1; before != len(funcs); { // Some linkers stop after a few errors.
		before = len(funcs)
		names, lines := make([]string, len(funcs)), []source{{text: "void *volatile treadle_used; int main(void) {"}}
		for i, fn := range funcs {
			names[i], lines = fn.cName, append(lines, source{text: "treadle_used = (void *)" + fn.cName + ";"})
		}
		_, err := c.run(ctx, append(lines, source{text: "}"}), args...)
		failure, ok := errors.AsType[*compileError](err)
		if !ok {
			break
		}
		expansions, err := c.expand(ctx, names)
		if err != nil {
			return false, err
		}
		undefined := undefinedNames(failure.messages)
		var rest []*function
		for i, fn := range funcs {
			switch symbol := soleName(expansions[i]); {
			case !undefined[symbol] || h.objects[symbol] == nil:
				rest = append(rest, fn)
			case h.objects[symbol].hasBody && fn.chosen:
				h.refused[fn.cName], refused = "it calls a function that the package's libraries lack", true
			case !h.objects[symbol].hasBody && cgoCanName(symbol):
				fn.symbol, missing = symbol, append(missing, fn.cName)
			}
		}
		funcs = rest
	}
	if missing != nil && !c.elsewhere && len(c.pkg.CFiles)+len(c.pkg.CXXFiles)+len(c.pkg.MFiles)+len(c.pkg.SysoFiles) == 0 {
		f.warnings.add(1, "the package's libraries lack these functions, so a program that calls one will not link: %s",
			strings.Join(slices.Compact(missing), ", "))
	}
	return refused, ctx.Err()
}

func undefinedNames(messages string) map[string]bool {
	names := make(map[string]bool)
	for line := range strings.Lines(messages) {
		for _, match := range linkerName.FindAllStringSubmatch(line, -1) {
			names[strings.Join(match[1:], "")] = !strings.Contains(line, "warning")
		}
	}
	return names
}
