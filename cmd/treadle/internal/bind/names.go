package bind

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// reserved holds the names that generated code uses for imports and variables.
var reserved = strings.Fields("C _ init main ccall context errors runtime strings sync syscall unsafe args batch call ctx err result workers")

func isReserved(name string) bool {
	return token.IsKeyword(name) || types.Universe.Lookup(name) != nil || slices.Contains(reserved, name)
}

// reservedWithHandles holds those that it uses only for callbacks and kept arguments.
var reservedWithHandles = strings.Fields("handle release pins pinned funcs")

// A namer hands out the names of a package.
type namer struct {
	*file
	reserved []string // beyond isReserved
	taken    map[string]*naming
	faults   faults
}

// assignNames gives everything its Go name, and reports the names that clash.
// What the input names comes first, so that no pattern can change those names.
func (f *file) assignNames() faults {
	m := namer{file: f, taken: make(map[string]*naming)}
	if f.has(func(p *param) bool { return p.isCallback() || p.needsRelease() }) {
		m.reserved = reservedWithHandles
	}
	// Among what patterns bring, public functions come first, then private ones, types and constants.
	var turns [5][]func()
	add := func(turn int, n *naming, style func(string) string, names func() []string) {
		if !n.chosen {
			turn = 0
		}
		turns[turn] = append(turns[turn], func() { m.claim(n, style, names) })
	}
	for _, t := range f.types {
		t.chosen = t.goName == ""
		add(3, &t.naming, camel, t.only)
	}
	for _, fn := range f.funcs {
		add(1+strings.Count(fn.cName[:1], "_"), &fn.naming, camel, fn.declared)
	}
	for _, c := range f.constants {
		add(4, &c.naming, exported, c.only)
	}
	for _, claim := range slices.Concat(turns[:]...) {
		claim()
	}
	if i := slices.IndexFunc(f.funcs, func(fn *function) bool { return fn.check.failure != "" }); i >= 0 {
		// Each file of a package has a type of its own.
		base := strings.TrimSuffix(f.name, ".bind")
		f.errorType = &naming{line: f.funcs[i].line, cName: "the type of errors", goName: camel(plain(base, "")) + "Error", chosen: true}
		m.claim(f.errorType, camel, f.errorType.only)
	}
	f.aliases = slices.DeleteFunc(f.aliases, func(a *alias) bool {
		if name := m.derive(a.cName, camel); a.goName == "" && (!m.isFree(name) || a.typ.kind == kindNamed && a.typ.named.cName == a.cName) {
			return true
		}
		m.claim(&a.naming, camel, a.only)
		return false
	})
	for _, fn := range f.funcs {
		m.nameParams(fn)
	}
	return m.faults
}

func (n *naming) only() []string { return []string{n.goName} }

func (m *namer) isFree(name string) bool {
	return m.taken[name] == nil && !isReserved(name) && !slices.Contains(m.reserved, name)
}

// claim gives n a Go name, unless its line gave one, and takes the names that follow from it.
func (m *namer) claim(n *naming, style func(string) string, names func() []string) {
	if n.goName == "" {
		n.goName = m.derive(n.cName, style)
	}
	wanted := n.goName
	for {
		i := slices.IndexFunc(names(), func(name string) bool { return !m.isFree(name) })
		if i < 0 {
			break
		}
		switch name := names()[i]; {
		case n.chosen:
			n.goName += "_"
			continue
		case m.taken[name] != nil:
			other := m.taken[name]
			m.faults.add(n.line, "%s and %s (line %d) would both be %s in Go; rename one with \"as\"", n.cName, other.cName, other.line, strings.TrimPrefix(name, shimPrefix))
		default:
			m.faults.add(n.line, "%s is a reserved name in generated Go; choose another with \"as\"", name)
		}
		return
	}
	if other := m.taken[wanted]; n.goName != wanted {
		what := n.cName
		if other != nil && other.cName == what {
			what = "the type " + what
		}
		m.warnings.add(n.line, "%s is %s in Go, since %s is taken", what, n.goName, wanted)
	}
	for _, name := range names() {
		m.taken[name] = n
	}
}

func (m *namer) nameParams(f *function) {
	var used []string
	for i, p := range f.params {
		p.goName = strings.TrimLeft(p.name, "_")
		if !isName(p.goName) {
			p.goName = fmt.Sprint("arg", i+1)
		}
		for !m.isFree(p.goName) || slices.Contains(used, p.goName) {
			p.goName += "_"
		}
		used = append(used, p.goName)
		if p.isCallback() {
			m.nameParams(p.callback.function)
		}
	}
}

// derive makes a Go name from a C name, dropping the longest prefix that applies.
func (f *file) derive(cName string, style func(string) string) string {
	for n := len(cName) - 1; n > 0; n-- {
		if f.prefixes[cName[:n]] && isName(strings.TrimLeft(cName[n:], "_")) {
			return style(cName[n:])
		}
	}
	return style(cName)
}

// exported keeps a constant's spelling, as package syscall does, but for its first letter.
func exported(name string) string {
	if name = plain(name, ""); name[0] == '_' {
		return "X" + name
	}
	return capital(name)
}

// camel turns a C name such as column_int into an exported Go name, ColumnInt.
func camel(name string) string {
	var b strings.Builder
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		b.WriteString(capital(part))
	}
	if !isName(b.String()) {
		return "X" + b.String()
	}
	return b.String()
}

func capital(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// verb returns the name of one of f's wrappers, which is exported if f's own name is.
func (f *function) verb(verb string) string {
	if token.IsExported(f.goName) {
		verb = capital(verb)
	}
	return verb + capital(f.goName)
}

func (f *function) callType() string { return f.goName + "Call" }

const shimPrefix = "_treadle_func_"

// shimVar names the Go variable that holds the address of f's shim.
func (f *function) shimVar() string { return shimPrefix + f.goName }

// argsTag names the C struct in which f's arguments and results travel.
func (f *function) argsTag() string { return "treadle_args_" + f.goName }

// declared lists the names that f adds to the package.
func (f *function) declared() []string {
	names := []string{f.shimVar()}
	if f.leaf || f.cgo {
		names = append(names, f.goName)
	}
	if f.batch {
		names = append(names, f.verb("add"), f.callType())
	}
	if f.offload {
		names = append(names, f.verb("offload"))
	}
	return names
}

// plain returns a file's name with nothing in it that could end a comment or a string.
func plain(name, alsoAllowed string) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && isWordByte(byte(r)) || strings.ContainsRune(alsoAllowed, r) {
			return r
		}
		return '_'
	}, name)
}
