package bind

import (
	"fmt"
	"go/build/constraint"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An input is what the lines of a .bind file say, before the compiler is asked.
type input struct {
	name       string          // the file's base name
	constraint string          // from //go:build
	directives []source        // #include, #define and #cgo
	prefixes   map[string]bool // dropped from C names to make Go names
	selectors  []*selector
	prototypes []*prototype
	typeLines  []*typeLine
}

// A parser reads statements into an input.
type parser struct {
	input
	patterns  int // how many selectors are not plain names
	statement     // the current one, less the tokens already read
}

func parse(name string, statements []statement) (in *input, found faults) {
	p := parser{input: input{name: name, prefixes: make(map[string]bool)}}
	for _, p.statement = range statements {
		found.try(p.line, p.parseStatement)
	}
	if found == nil && len(p.prototypes)+len(p.selectors) == 0 {
		found.add(1, "no functions are declared; a line looks like this: cgo hypot")
	}
	return &p.input, found
}

func (p *parser) parseStatement() {
	switch {
	case p.fault != "":
		fail("%s", p.fault)
	case p.directive != "":
		p.parseDirective()
	case p.accept("format"):
		if v := p.next(); v != strconv.Itoa(Format) {
			fail("format %q is not known to this treadle, which reads format %d", v, Format)
		}
	case p.accept("prefix"):
		for more := true; more; more = p.accept(",") || len(p.tokens) > 0 {
			if !isIdentifier(p.peek(0)) {
				fail("expected a prefix; found %s", p.found())
			}
			p.prefixes[p.next()] = true
		}
	case p.peek(0) == "const" && !p.looksLikeFunction():
		p.next()
		p.accept("enum")
		p.parseSelectors(selector{takes: takesConstants})
	case p.accept("skip"):
		p.parseSelectors(selector{takes: takesNothing})
	case p.accept("noescape"):
		p.parseSelectors(selector{takes: takesNoescape})
	case p.accept("error"):
		list := append(p.arguments("error( ) takes the condition of failure and its message, as in error(result != 0, strerror(result))", 0, 2), "", "")
		p.parseSelectors(selector{takes: takesErrors, check: check{failure: list[0], message: list[1]}})
	case slices.Contains([]string{"typedef", "struct", "union", "enum", "type", "slice"}, p.peek(0)) && !p.looksLikeFunction(),
		p.peek(0) == "extern" && slices.Contains([]string{"typedef", "struct", "type", "slice"}, p.peek(1)):
		p.parseTypeLine()
	default:
		if o := p.parseOptions(); slices.Contains(p.tokens, "(") || slices.ContainsFunc(p.tokens, isKeyword) {
			p.parsePrototype(o)
		} else {
			p.parseSelectors(selector{takes: takesFunctions, options: o})
		}
	}
	if len(p.tokens) > 0 {
		fail("unexpected %s after the declaration", p.found())
	}
}

func (p *parser) looksLikeFunction() bool {
	return p.peek(0) != "typedef" && slices.Contains(p.tokens, "(") && !slices.Contains(p.tokens, "{")
}

var directives = map[string]*regexp.Regexp{
	"include": regexp.MustCompile(`^(<[^<>]+>|"[^"]+")$`),
	"define":  regexp.MustCompile(`^[A-Za-z_]`),
	"cgo":     regexp.MustCompile(`^(\S+\s+)*(CFLAGS|CPPFLAGS|CXXFLAGS|FFLAGS|LDFLAGS|pkg-config):`),
}

func (p *parser) parseDirective() {
	text := strings.Join(strings.FieldsFunc(p.directive, func(r rune) bool { return r == '\t' || r == '\u00a0' }), " ")
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		fail("the line holds a control character or is not UTF-8: %q", text)
	}
	if constraint.IsGoBuild(text) {
		expr, err := constraint.Parse(text)
		if err != nil {
			fail("bad //go:build line: %v", err)
		}
		if p.constraint != "" {
			fail("there is a //go:build line already")
		}
		p.constraint = expr.String()
		return
	}
	text = strings.TrimSpace(text[1:])
	rest := strings.TrimLeftFunc(text, unicode.IsLetter)
	word := text[:len(text)-len(rest)]
	rest = strings.TrimSpace(rest)
	switch syntax := directives[word]; {
	case syntax == nil:
		fail("%q is not #include, #define or #cgo; comments start with //, and other C goes in a header", p.directive)
	case !syntax.MatchString(rest) || strings.HasSuffix(rest, `\`):
		fail("malformed #%s line", word)
	}
	p.directives = append(p.directives, source{line: p.line, text: "#" + word + " " + rest})
}

func (p *parser) parseAs() string {
	if !p.accept("as") {
		return ""
	}
	if !isName(p.peek(0)) {
		fail(`expected a Go name after "as"; found %s`, p.found())
	}
	return p.next()
}

// text reads n tokens, and returns them spaced as they were written.
func (p *parser) text(n int) string {
	var b strings.Builder
	for i := range n {
		if i > 0 && !p.touchesLast() {
			b.WriteByte(' ')
		}
		b.WriteString(p.next())
	}
	return b.String()
}

// expression reads C up to a comma or a closing bracket.
func (p *parser) expression() string {
	n := 0
	for depth := 0; n < len(p.tokens) && (depth > 0 || p.peek(n) != "," && nesting(p.peek(n)) >= 0); n++ {
		depth += nesting(p.peek(n))
	}
	if n == 0 {
		fail("expected a C expression; found %s", p.found())
	}
	return p.text(n)
}

// arguments reads expressions in parentheses, whose number must be one of counts.
func (p *parser) arguments(usage string, counts ...int) (list []string) {
	p.expect("(")
	for more := p.peek(0) != ")"; more; more = p.accept(",") {
		list = append(list, p.expression())
	}
	if !p.accept(")") || !slices.Contains(counts, len(list)) {
		fail("%s", usage)
	}
	return list
}

func (s *statement) peek(n int) string {
	if n >= len(s.tokens) {
		return ""
	}
	return s.tokens[n]
}

func (s *statement) next() string {
	token := s.peek(0)
	s.tokens = s.tokens[min(1, len(s.tokens)):]
	return token
}

// touchesLast reports whether no space comes before the next token.
func (s *statement) touchesLast() bool { return s.touches[len(s.touches)-len(s.tokens)] }

func (s *statement) accept(token string) bool { return s.peek(0) == token && s.next() != "" }

func (s *statement) expect(token string) {
	if !s.accept(token) {
		fail("expected %q; found %s", token, s.found())
	}
}

// found describes the next token for a message.
func (s *statement) found() string {
	if len(s.tokens) == 0 {
		return "the end of the line"
	}
	return fmt.Sprintf("%+.40q", s.tokens[0])
}

// group reads from an opening bracket, if one is next, to its partner, and returns all of that.
func (s *statement) group() (group []string) {
	if nesting(s.peek(0)) > 0 {
		n := min(len(inside(s.tokens))+2, len(s.tokens))
		group, s.tokens = s.tokens[:n], s.tokens[n:]
	}
	return group
}
