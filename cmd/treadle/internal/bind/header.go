package bind

import (
	"context"
	"debug/dwarf"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A header is what the C compiler makes of the input's directives.
//
// It is read in three steps, much as cgo does it. The preprocessor's output
// lists the names (this file). The preprocessor expands the macros that matter,
// and a small program that mentions each name, and each type in the input,
// gives their debugging information (header_probe.go). Those types become bind's own (header_type.go).
//
// This file therefore only has to find names. If it takes a wrong word for one,
// the compiler refuses that word.
type header struct {
	declarations []*declaration          // each name once, in order
	objects      map[string]*declaration // functions, variables and enumerators
	macros       map[string]*declaration
	typeFiles    map[string]string     // by spelling: where a typedef, struct or union is defined
	direct       map[string]bool       // the files that the input itself includes
	callbacks    map[string][][]string // by typedef of a function or a pointer to one: its parameters
	calling      map[string]bool       // the files that declare a function
	freers       map[string]string     // by file: a function that seems to take a string back

	queries    map[string]*query     // by key
	unanswered map[string]string     // by key: why the compiler refused one
	names      map[dwarf.Type]string // the typedef of each struct or enum that has no tag
	refused    map[string]string     // by C name: why the compiler or linker would not take its binding
}

// A query asks the compiler what type a piece of C is.
type query struct {
	scope string // a declaration to read first
	text  string
	typ   dwarf.Type // the answer
}

func (q *query) key() string { return q.scope + ";" + q.text }

func (h *header) ask(scope string, tokens ...string) *query {
	q := &query{scope: scope, text: strings.Join(tokens, " ")}
	if h.queries[q.key()] == nil {
		h.queries[q.key()] = q
	}
	return h.queries[q.key()]
}

// A declaration is a name that the headers give a meaning, other than a type's.
type declaration struct {
	name       string
	kind       declarationKind
	file       string
	direct     bool       // it is in a file that the input itself includes
	predefined bool       // by the compiler, or by a header that only bind includes
	hasBody    bool       // of a function or a macro
	renamed    bool       // its symbol has another name
	params     [][]string // the tokens of each
	enums      []string   // the tag and the typedef of an enumerator's type

	// The probe fills these in, for the names that the input asks for.
	expansion []string
	typ       dwarf.Type
	real      float64 // the value of a floating-point constant
	address   uint64  // of a pointer constant
}

type declarationKind int

const (
	declaresObject declarationKind = iota
	declaresEnumerator
	declaresMacro
	declaresFunctionMacro
)

// isFunction reports whether d can be called or, if the probe gave no type, looks so.
func (d *declaration) isFunction() bool {
	return d.kind == declaresFunctionMacro || d.kind == declaresObject && (functionType(d.typ) != nil || d.typ == nil && d.params != nil)
}

func (d *declaration) isConstant() bool {
	return d.kind == declaresEnumerator || d.kind == declaresMacro && d.hasBody
}

// isPlainSymbol reports whether a library must define the function, under its own name.
func (h *header) isPlainSymbol(name string) bool {
	d, m := h.objects[name], h.macros[name]
	return d != nil && !d.hasBody && !d.renamed && (m == nil || m.kind == declaresFunctionMacro) && cgoCanName(name)
}

// whyNone explains a selector that matched nothing.
func (h *header) whyNone(s *selector) string {
	what := "function"
	if s.takes == takesConstants {
		what = "constant"
	}
	switch {
	case s.takes == takesErrors || s.takes == takesNoescape:
		return fmt.Sprintf("this line suits no bound function by the name %s", s.pattern)
	case s.pattern == "*":
		return fmt.Sprintf("* stands for the headers that this file itself includes, which declare no %s; "+
			"include the headers that do, or write a pattern such as SDL_*", what)
	case !s.isName():
		return fmt.Sprintf("no %s in the headers matches %s", what, s.pattern)
	case h.objects[s.pattern] != nil || h.macros[s.pattern] != nil || h.typeFiles[s.pattern] != "":
		return fmt.Sprintf("%s is in the headers, but is not a %s", s.pattern, what)
	}
	return fmt.Sprintf("the headers declare no %s %s", what, s.pattern)
}

// listHeader finds the names that the input's directives declare.
func (c *compiler) listHeader(ctx context.Context) (*header, error) {
	out, err := c.run(ctx, nil, "-E", "-dD")
	if err = c.byLine(err); err != nil && c.elsewhere {
		return nil, append(SourceError{c.input + ": it is for another platform; bind it there, or set GOOS, GOARCH and CC as for a build"}, err.Error())
	} else if err != nil {
		return nil, err
	}
	h := &header{
		objects: map[string]*declaration{}, macros: map[string]*declaration{}, typeFiles: map[string]string{},
		direct: map[string]bool{compiledName: true}, callbacks: map[string][][]string{}, calling: map[string]bool{}, freers: map[string]string{},
		queries: map[string]*query{}, unanswered: map[string]string{}, names: map[dwarf.Type]string{}, refused: map[string]string{},
	}
	r := listing{header: h, lastLine: len(c.directives), mentions: make(map[string][]string)}
	for line := range strings.Lines(out) {
		if strings.HasPrefix(line, "#") {
			r.directive(strings.TrimSpace(line[1:]))
			continue
		}
		for _, token := range cTokens(line) {
			r.token(token)
		}
	}
	r.finish(c.directives)
	c.isClang = h.macros["__clang__"] != nil
	return h, nil
}

// A listing reads the preprocessor's output.
type listing struct {
	*header
	file     string
	files    []string
	lastLine int                 // of the input's directives
	ours     bool                // the output is past that, and in the headers that bind adds
	tokens   []string            // of the declaration being read
	depth    int                 // of its brackets
	order    []string            // of the names
	mentions map[string][]string // by name: the files that declare it
}

func (r *listing) directive(text string) {
	word, rest, _ := strings.Cut(text, " ")
	name := firstWord(rest)
	switch {
	case word == "define":
		d := &declaration{name: name, kind: declaresMacro, hasBody: rest != name}
		if strings.HasPrefix(rest[len(name):], "(") {
			d.kind = declaresFunctionMacro
		}
		r.macros[name] = r.place(d)
	case word == "undef":
		delete(r.macros, name)
	case isWord(word) && !isName(word): // as in: # 1 "/usr/include/zlib.h" 1 3
		quoted, _ := strconv.QuotedPrefix(rest)
		file, _ := strconv.Unquote(quoted) // A name that Go cannot read is "", like any other.
		if line, _ := strconv.Atoi(word); file == compiledName && line > r.lastLine {
			r.ours = true
		}
		if !r.ours && strings.HasPrefix(rest[len(quoted):], " 1") {
			r.files = append(r.files, file)
			r.direct[file] = r.direct[file] || r.file == compiledName
		}
		r.file = file
	}
}

func (r *listing) place(d *declaration) *declaration {
	d.file = r.file
	if _, seen := r.mentions[d.name]; !seen {
		r.order, r.mentions[d.name] = append(r.order, d.name), nil
	}
	if !r.ours {
		r.mentions[d.name] = append(r.mentions[d.name], r.file)
	}
	return d
}

// token gathers declarations, which end with a semicolon or a function's body.
func (r *listing) token(token string) {
	r.tokens = append(r.tokens, token)
	if r.depth += nesting(token); r.depth > 0 || token != ";" && token != "}" {
		return
	}
	tokens := withoutAttributes(r.tokens)
	if token == "}" {
		brace := slices.Index(tokens, "{")
		if brace < 1 || tokens[brace-1] != ")" {
			return // It closes a struct, an enum or an initializer.
		}
		tokens = tokens[:brace+1]
	}
	r.declaration(tokens[:max(0, len(tokens)-1)], token == "}")
	r.tokens, r.depth = nil, 0
}

func (r *listing) declaration(tokens []string, hasBody bool) {
	var typedefs []string
	isTypedef := slices.Contains(tokens, "typedef")
	for i, part := range splitList(tokens) {
		at := declaredName(part, i > 0)
		switch {
		case at < 0:
		case isTypedef:
			r.typeFiles[part[at]], typedefs = r.file, append(typedefs, part[at])
			r.callbacks[part[at]] = paramsIn(part[at+1:])
		default:
			r.object(part[at], part[at+1:], hasBody)
		}
	}
	depth := 0
	for i, token := range tokens {
		if depth += nesting(token); !slices.Contains(tagWords, token) {
			continue
		}
		var names []string
		if depth == 0 {
			names = slices.Clip(typedefs)
		}
		rest := tokens[i+1:]
		if len(rest) > 1 && isName(rest[0]) && rest[1] == "{" {
			r.typeFiles[token+" "+rest[0]], names, rest = r.file, append(names, rest[0]), rest[1:]
		}
		if len(names) > 1 && len(rest) > 0 && tokens[i+1] == "{" {
			for _, name := range names { // One of them may be the name of what the others point to.
				r.ask("", name)
			}
		}
		if token == "enum" && len(rest) > 0 && rest[0] == "{" {
			for _, member := range splitList(inside(rest)) {
				r.objects[member[0]] = r.place(&declaration{name: member[0], kind: declaresEnumerator, enums: names})
			}
		}
	}
}

// object notes a function or a variable, which may be declared several times.
func (r *listing) object(name string, rest []string, hasBody bool) {
	d := r.objects[name]
	if d == nil {
		d = &declaration{name: name}
	}
	r.objects[name] = r.place(d)
	d.hasBody = d.hasBody || hasBody
	d.renamed = d.renamed || slices.Contains(r.tokens, "__asm__") || slices.Contains(r.tokens, "__asm") || slices.Contains(r.tokens, "asm")
	if d.params == nil {
		d.params = paramsIn(rest)
	}
	if r.calling[r.file] = r.calling[r.file] || d.params != nil; d.takesStringBack() {
		r.freers[r.file] = name
	}
}

// paramsIn returns the parameters in what follows a declared name.
func paramsIn(rest []string) [][]string {
	if open := slices.Index(rest, "("); open >= 0 {
		return splitList(inside(rest[open:]))
	}
	return nil
}

// finish decides which files are the input's own, and what each name means.
func (r *listing) finish(directives []source) {
	// A header that another has brought in already is not entered again.
	for _, d := range directives {
		if name, ok := strings.CutPrefix(d.text, "#include "); ok {
			name = "/" + filepath.ToSlash(filepath.Clean(name[1:len(name)-1]))
			matches := slices.DeleteFunc(slices.Clone(r.files), func(file string) bool { return !strings.HasSuffix("/"+filepath.ToSlash(file), name) })
			if len(matches) > 0 {
				r.direct[slices.MinFunc(matches, func(a, b string) int { return len(a) - len(b) })] = true
			}
		}
	}
	for _, name := range r.order {
		d := r.objects[name]
		if m := r.macros[name]; d == nil || m != nil && m.kind == declaresMacro && d.kind != declaresEnumerator {
			d = m
		}
		if d != nil {
			d.direct = slices.ContainsFunc(r.mentions[name], func(file string) bool { return r.direct[file] })
			d.predefined = r.mentions[name] == nil || d.file != compiledName && strings.HasPrefix(d.file, "<")
			r.declarations = append(r.declarations, d)
		}
	}
}
