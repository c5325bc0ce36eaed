package bind

import (
	"fmt"
	"slices"
)

// parseOptions reads the words before a prototype, a name or a pattern.
func (p *parser) parseOptions() (o options) {
	for {
		hasMode := o.cgo || o.usesCcall()
		switch {
		case p.accept("cgo"):
			o.cgo = true
		case p.accept("leaf"):
			o.leaf = true
		case p.accept("batch"):
			o.batch = true
		case p.accept("offload"):
			o.offload = true
		case p.accept(","):
		case !o.errno && p.accept("errno"):
			if o.errno = true; p.peek(0) == "(" {
				o.failure = p.arguments("errno( ) takes the result that means failure, such as -1 or NULL", 1)[0]
			}
		case o.marker == "" && (p.peek(0) == "raw" || p.peek(0) == "string"):
			o.marker = p.next()
		case p.peek(0) == "optional" && (!hasMode || !slices.Contains(p.tokens, "(") || p.atPrefixWord()):
			o.optional = p.accept("optional")
		case p.peek(0) == "nullable" && isName(p.peek(1)):
			o.nullable = p.accept("nullable")
		case p.atOption("free"):
			o.free = p.parseOption()
		case p.atOption("length"):
			o.length = p.parseOption()
		case !hasMode:
			fail("start a function's line with cgo, leaf, batch or offload; found %s", p.found())
		case o.cgo && o.leaf:
			fail("cgo and leaf would give two functions the same name; choose one, or write a second line with \"as\"")
		default:
			return o
		}
	}
}

// atOption reports whether "word(name" is next, and is not a type called word.
func (p *parser) atOption(word string) bool {
	return p.peek(0) == word && p.peek(1) == "(" && isIdentifier(p.peek(2)) && (p.peek(3) != ")" || p.peek(4) != "(")
}

// atPrefixWord reports whether the next word stands before a type, and so is not the type.
func (p *parser) atPrefixWord() bool {
	return isName(p.peek(1)) && !slices.Contains([]string{"(", ")", ",", "["}, p.peek(2))
}

// parseOption reads "word(name)" and returns the name.
func (p *parser) parseOption() string {
	p.tokens = p.tokens[2:]
	name := p.next()
	p.expect(")")
	return name
}

// parsePrototype reads the rest of a function's line. Whatever is bind's and not
// C's gives way to an identifier, which the preprocessor will leave in its place.
func (p *parser) parsePrototype(o options) {
	proto := &prototype{naming: naming{line: p.line, doc: p.doc}, options: o, marks: make(map[string]marks)}
	mark := func(m marks) {
		if m != (marks{}) {
			name := fmt.Sprint("treadle_marks_", len(proto.marks))
			proto.marks[name], proto.tokens = m, append(proto.tokens, name)
		}
	}
	for depth := 0; len(p.tokens) > 0 && (depth > 0 || p.peek(0) != "as" || p.peek(1) == "("); {
		token := p.next()
		if token == "=" {
			mark(marks{value: p.expression()})
			continue
		}
		proto.tokens = append(proto.tokens, token)
		if depth += nesting(token); token == "(" || token == "," {
			mark(p.parseMarks())
		}
	}
	proto.goName = p.parseAs()
	p.prototypes = append(p.prototypes, proto)
}

// parseMarks reads the words before a parameter.
func (p *parser) parseMarks() (m marks) {
	for {
		// After another mark, the word may be a type: "out string *s".
		word, beforeType := p.peek(0), isName(p.peek(1)) && (m == marks{} || p.peek(2) != "," && p.peek(2) != ")")
		switch {
		case word == "out" && beforeType:
			m.out = p.accept(word)
		case (word == "raw" || word == "string") && m.marker == "" && beforeType:
			m.marker = p.next()
		case p.atOption("free"):
			m.free = p.parseOption()
		case p.atOption("kept"):
			m.kept, m.release = true, p.parseOption()
		case p.atOption("callback") && p.accept(word):
			list := append(p.arguments("callback( ) takes its data, and perhaps the function that finds that", 1, 2), "")
			m.data, m.accessor = list[0], list[1]
		case !isName(p.peek(1)) || slices.Contains([]string{",", ")", "["}, p.peek(2)):
			return m
		case p.accept("kept"):
			m.kept = true
		case p.accept("in"):
			m.in = true
		case p.accept("nullable"):
			m.nullable = true
		default:
			return m
		}
	}
}
