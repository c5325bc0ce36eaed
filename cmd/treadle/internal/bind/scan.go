package bind

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A statement is one declaration or directive. It is normally one line, but
// runs on as prototypes in headers do.
type statement struct {
	line      int
	doc       []string // the // comments directly above it
	directive string   // the text of a # or //go:build line, or else
	tokens    []string // its words, numbers and punctuation
	touches   []bool   // by token: no space comes before it, as within a pattern
	fault     string   // why it cannot be read, if so
}

// Words that start a statement. The first kind start a line about functions.
var (
	functionWords = strings.Fields("cgo leaf batch offload errno optional raw string nullable free length")
	otherWords    = strings.Fields("format prefix const skip error noescape typedef struct union enum type slice extern")
)

func (s *statement) isAboutFunctions() bool {
	return len(s.tokens) > 0 && slices.Contains(functionWords, s.tokens[0])
}

// decode returns src as UTF-8 with \n line ends, however an editor saved it.
func decode(src []byte) string {
	text, _, _ := transform.Bytes(encodings.BOMOverride(transform.Nop), src) // It replaces what it cannot decode.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// A scanner splits text into statements.
type scanner struct {
	text  string
	rest  string // the end of text
	after int    // len(rest) after the last token
	line  int
	fresh bool // nothing but space so far on this line
	depth int  // open brackets
	brace int  // open braces
	doc   []string
	cur   statement
	done  []statement
}

func scan(text string) []statement {
	s := scanner{text: text, rest: text, line: 1, fresh: true}
	for s.rest != "" {
		s.step()
	}
	s.end()
	return s.done
}

func (s *scanner) step() {
	r, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case r == '\n':
		s.rest = s.rest[1:]
		if s.fresh {
			s.doc = nil
		}
		if s.depth == 0 && s.cur.line != 0 && !s.continues() {
			s.end()
		}
		s.line++
		s.fresh = true
		return
	case unicode.IsSpace(r):
		s.rest = s.rest[size:]
		return
	case s.fresh && s.cur.line == 0 && (r == '#' || strings.HasPrefix(s.rest, buildPrefix)):
		s.directive()
	case strings.HasPrefix(s.rest, "//"):
		if text := s.restOfLine(); s.fresh && s.cur.line == 0 {
			s.doc = append(s.doc, strings.TrimPrefix(strings.TrimLeft(text, "/"), " "))
		}
	case strings.HasPrefix(s.rest, "/*"):
		comment, rest, closed := strings.Cut(s.rest[2:], "*/")
		if !closed {
			s.fail("the comment is never closed: missing */")
		}
		s.line += strings.Count(comment, "\n")
		s.rest = rest
	case r == ';' && s.brace == 0:
		s.rest = s.rest[1:]
		s.end()
	default:
		s.token(r, size)
	}
	s.fresh = false
}

// continues reports whether the line ahead belongs to the statement before it,
// as a struct's brace does, attributes such as __THROW, a function's name below
// its result type, or more names.
func (s *scanner) continues() bool {
	ahead := strings.TrimLeft(s.rest, " \t\u00a0")
	word := firstWord(ahead)
	switch {
	case strings.HasPrefix(ahead, "{") || strings.HasPrefix(ahead, "__"):
		return true
	case len(s.cur.tokens) == 0:
		return false
	case s.cur.tokens[len(s.cur.tokens)-1] == ",":
		return true
	case word == "const" || slices.Contains(tagWords, word): // as a result type, if "(" comes first
		end := strings.IndexAny(ahead, "({/;\n")
		return s.cur.isAboutFunctions() && end >= 0 && ahead[end] == '(' && s.cur.tokens[len(s.cur.tokens)-1] != ")"
	case word == "":
		return s.cur.isAboutFunctions() && (strings.HasPrefix(ahead, "(") || strings.HasPrefix(ahead, "*"))
	}
	return s.cur.isAboutFunctions() && !slices.Contains(functionWords, word) && !slices.Contains(otherWords, word)
}

func (s *scanner) token(r rune, size int) {
	switch {
	case isWordByte(s.rest[0]):
		size = len(firstWord(s.rest))
	case strings.HasPrefix(s.rest, "..."):
		size = 3
	case r == '"': // as in __attribute__((deprecated("why")))
		if end := 1 + strings.IndexAny(s.rest[1:], "\"\n"); s.rest[end] == '"' {
			size += end
		}
	case r > '~' || r < ' ':
		s.fail(fmt.Sprintf("unexpected character %+q; outside comments, the file must be plain ASCII", s.rest[:size]))
	case r == '{' || r == '}':
		s.brace = max(0, s.brace+nesting(string(r)))
	}
	s.depth = max(0, s.depth+nesting(string(r)))
	s.begin()
	s.cur.tokens = append(s.cur.tokens, s.rest[:size])
	s.cur.touches = append(s.cur.touches, s.after == len(s.rest))
	s.rest = s.rest[size:]
	s.after = len(s.rest)
}

func firstWord(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, func(r rune) bool { return r < utf8.RuneSelf && isWordByte(byte(r)) }))]
}

const buildPrefix = "//go:build "

func (s *scanner) directive() {
	s.begin()
	var joined strings.Builder
	line := s.restOfLine()
	for s.rest != "" {
		before, continued := strings.CutSuffix(strings.TrimRightFunc(line, unicode.IsSpace), `\`)
		if !continued {
			break
		}
		joined.WriteString(before)
		s.rest = s.rest[1:]
		s.line++
		line = s.restOfLine()
	}
	joined.WriteString(line)
	text := joined.String()
	if at := commentStart(text); at >= 0 {
		// What is on the last line is scanned again, since a comment may run on from there.
		if again := len(text) - at; again <= len(line) {
			s.rest = s.text[len(s.text)-len(s.rest)-again:]
		}
		text = text[:at]
	}
	s.cur.directive = strings.TrimSpace(text)
	s.end()
}

// commentStart finds the comment in a directive, or returns -1. A comment needs
// a space before it, since paths and flags may hold slashes.
func commentStart(text string) int {
	quoted := false
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.ContainsRune(" \t>\"", rune(text[i-1])) && (strings.HasPrefix(text[i:], "//") || strings.HasPrefix(text[i:], "/*")):
			return i
		}
	}
	return -1
}

func (s *scanner) restOfLine() string {
	line, _, _ := strings.Cut(s.rest, "\n")
	s.rest = s.rest[len(line):]
	return line
}

func (s *scanner) begin() {
	if s.cur.line == 0 {
		s.cur.line, s.cur.doc, s.doc = s.line, s.doc, nil
	}
}

func (s *scanner) fail(why string) {
	s.begin()
	if s.cur.fault == "" {
		s.cur.fault = why
	}
}

func (s *scanner) end() {
	if s.depth > 0 {
		s.fail("a bracket is never closed")
	}
	if s.cur.line != 0 {
		s.done = append(s.done, s.cur)
	}
	s.cur, s.depth, s.brace = statement{}, 0, 0
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// isWord reports whether the token is a name, a keyword or a number.
func isWord(token string) bool { return token != "" && isWordByte(token[0]) }

// isName reports whether the token is a name or a keyword.
func isName(token string) bool { return isWord(token) && token[0] > '9' }
