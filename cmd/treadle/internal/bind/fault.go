package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A SourceError lists what is wrong with the input, each fault as "file:line: cause".
type SourceError []string

func (e SourceError) Error() string { return strings.Join(e, "\n") }

// faults holds the causes, by line, of a SourceError in the making.
type faults []source

func (f *faults) add(line int, format string, args ...any) {
	*f = append(*f, source{line: line, text: fmt.Sprintf(format, args...)})
}

func (f faults) in(path string) SourceError {
	slices.SortStableFunc(f, func(a, b source) int { return cmp.Compare(a.line, b.line) })
	var e SourceError
	for _, fault := range f[:min(len(f), maxFaults)] {
		e = append(e, fmt.Sprintf("%s:%d: %s", path, fault.line, fault.text))
	}
	if len(f) > maxFaults {
		e = append(e, fmt.Sprintf("%s: and %d more", path, len(f)-maxFaults))
	}
	return e
}

// A bailout is the panic that abandons a line, or one declaration of a pattern.
type bailout string

func fail(format string, args ...any) { panic(bailout(fmt.Sprintf(format, args...))) }

// attempt calls f, and returns why it failed, or "".
func attempt(f func()) (why string) {
	defer func() {
		switch v := recover().(type) {
		case nil:
		case bailout:
			why = string(v)
		default:
			panic(v)
		}
	}()
	f()
	return ""
}

// try calls do, and blames the line if that fails.
func (f *faults) try(line int, do func()) {
	if why := attempt(do); why != "" {
		f.add(line, "%s", why)
	}
}

// summary lists the items of notes after word, with one line for each thing that is said of them.
func summary(word string, notes []source) (lines faults) {
	names := make(map[source][]string)
	for _, s := range notes {
		reason := source{line: s.line, text: s.text}
		if names[reason] == nil {
			lines = append(lines, reason)
		}
		names[reason] = append(names[reason], s.item)
	}
	for i, reason := range lines {
		lines[i].text = fmt.Sprintf("%s %s: %s", word, strings.Join(slices.Compact(names[reason]), ", "), reason.text)
	}
	return lines
}
