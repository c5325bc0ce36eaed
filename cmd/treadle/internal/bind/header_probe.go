package bind

import (
	"bytes"
	"cmp"
	"context"
	"debug/dwarf"
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// readHeader learns from the compiler what the input needs of the headers.
func (c *compiler) readHeader(ctx context.Context, in *input) (*header, error) {
	h, err := c.listHeader(ctx)
	if err != nil {
		return nil, err
	}
	var lines []*[]string // the C in the input
	for _, proto := range in.prototypes {
		lines = append(lines, &proto.tokens)
	}
	for _, l := range in.typeLines {
		lines = append(lines, &l.tokens)
	}
	mentioned := make(map[string]bool)
	for _, tokens := range lines {
		for _, token := range *tokens {
			mentioned[token] = true
		}
	}
	functions, constants := newSelection(in.selectors, takesFunctions), newSelection(in.selectors, takesConstants)
	var wanted, macros []*declaration
	for _, d := range h.declarations {
		if mentioned[d.name] || functions.matching(d) != nil || constants.matching(d) != nil {
			if wanted = append(wanted, d); d.kind == declaresMacro {
				macros = append(macros, d)
			}
		}
	}
	if err := c.expandMacros(ctx, h, macros); err != nil {
		return nil, err
	}
	if err := c.expandLines(ctx, h, lines); err != nil {
		return nil, err
	}
	var found faults
	for _, proto := range in.prototypes {
		found.try(proto.line, func() { h.cut(proto) })
	}
	for _, l := range in.typeLines {
		found.try(l.line, func() { h.askAbout(l) })
	}
	if found != nil {
		return nil, found.in(c.input)
	}
	wanted = slices.DeleteFunc(wanted, func(d *declaration) bool {
		if d.kind == declaresObject {
			return functions.matching(d) == nil
		}
		return constants.matching(d) == nil || d.kind == declaresFunctionMacro || d.kind == declaresMacro && !h.mayBeValue(d.expansion)
	})
	return h, c.probe(ctx, h, wanted)
}

var (
	expansion = regexp.MustCompile(`(?s)treadle_expansion_(\d+)(.*?)treadle_expansion_end`)
	pragma    = regexp.MustCompile(`(?m)^\s*#.*`)
)

// expand runs each text through the preprocessor. One that it refuses gives nil.
func (c *compiler) expand(ctx context.Context, texts []string) ([][]string, error) {
	expansions := make([][]string, len(texts))
	if len(texts) == 0 {
		return nil, nil
	}
	lines := make([]source, len(texts))
	for i, text := range texts {
		// The parentheses close any call of a macro that the text leaves open.
		lines[i] = source{text: fmt.Sprintf("treadle_expansion_%d %s treadle_expansion_end ))))", i, text), item: strconv.Itoa(i)}
	}
	out, err := c.runWithoutRefused(ctx, lines, make(map[string]string), "-E", "-P")
	for _, match := range expansion.FindAllStringSubmatch(pragma.ReplaceAllString(out, ""), -1) {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(texts) {
			expansions[i] = cTokens(match[2])
		}
	}
	return expansions, err
}

// expandMacros turns a macro that is another name for a function into that function.
func (c *compiler) expandMacros(ctx context.Context, h *header, macros []*declaration) error {
	names := make([]string, len(macros))
	for i, d := range macros {
		names[i] = d.name
	}
	expansions, err := c.expand(ctx, names)
	if err != nil {
		return err
	}
	for i, d := range macros {
		d.expansion = expansions[i]
		d.hasBody = len(d.expansion) > 0
		if target := h.objects[soleName(d.expansion)]; target != nil && target.kind == declaresObject {
			d.kind, d.params, d.hasBody = declaresObject, target.params, target.hasBody
		}
	}
	return nil
}

// soleName returns the name that tokens consist of, but for parentheses, or "".
func soleName(tokens []string) string {
	if name := strings.TrimRight(strings.TrimLeft(strings.Join(tokens, " "), "(* "), ") "); name == firstWord(name) {
		return name
	}
	return ""
}

// mayBeValue leaves out macros that stand for other parts of the language. The
// compiler would refuse them too, but might lose its place and refuse their neighbours.
func (h *header) mayBeValue(tokens []string) bool {
	if len(tokens) == 0 || len(splitList(tokens)) > 1 {
		return false
	}
	depth := 0
	for _, token := range tokens {
		isType := isKeyword(token) && token != "sizeof" && token != "__extension__" || h.typeFiles[token] != "" || slices.Contains(attributeWords, token)
		if depth += nesting(token); depth < 0 || token == "{" || token == ";" || depth == 0 && isType {
			return false
		}
	}
	return depth == 0
}

// expandLines expands the macros in prototypes and types, as in the header that they were pasted from.
func (c *compiler) expandLines(ctx context.Context, h *header, lines []*[]string) error {
	const guard = "treadle_unexpanded_"
	var texts []string
	var changed []*[]string
	for _, line := range lines {
		tokens, hasMacro := slices.Clone(*line), false
		for i, token := range tokens {
			if m := h.macros[token]; m != nil && h.staysUnexpanded(m, tokens[i+1:]) {
				tokens[i] = guard + token
			} else if m != nil {
				hasMacro = true
			} else if token == "bool" && h.typeFiles[token] == "" {
				tokens[i], (*line)[i] = "_Bool", "_Bool"
			}
		}
		if hasMacro {
			texts, changed = append(texts, strings.Join(tokens, " ")), append(changed, line)
		}
	}
	expansions, err := c.expand(ctx, texts)
	for i, tokens := range expansions {
		for j := range tokens {
			tokens[j] = strings.ReplaceAll(tokens[j], guard, "")
		}
		if n := len(tokens); n > 0 && tokens[n-1] == ";" {
			tokens = tokens[:n-1]
		}
		if tokens = withoutAttributes(tokens); len(tokens) > 0 {
			*changed[i] = tokens
		}
	}
	return err
}

// staysUnexpanded reports whether the macro m, before rest, is the name of a function or of a parameter, or NULL.
func (h *header) staysUnexpanded(m *declaration, rest []string) bool {
	isCalled := len(rest) > 0 && rest[0] == "(" && h.mayBeValue(m.expansion) && h.macros[soleName(m.expansion)] == nil
	return isCalled || m.kind == declaresObject || h.objects[m.name] != nil || slices.Contains([]string{"NULL", "errno", "linux", "unix"}, m.name)
}

// constantProbe compiles only if %[2]s is a constant. Its mark finds the value
// in the object file, whatever the format. __builtin_classify_type gives up to
// 4 for integers, 5 for pointers and 8 for floating point.
const constantProbe = `const struct { char mark[%[3]d]; double real; const void *address; __typeof__(%[2]s) value; } treadle_probe_%[1]d = {` +
	`"` + markPrefix + `%[1]d.", ` +
	`__builtin_choose_expr(__builtin_classify_type(%[2]s) == 8, %[2]s, 0), ` +
	`(const void *)__builtin_choose_expr(__builtin_classify_type(%[2]s) == 5, %[2]s, 0), %[2]s}; ` +
	`enum { treadle_integer_%[1]d = __builtin_choose_expr(__builtin_classify_type(%[2]s) <= 4, %[2]s, 0) };`

const (
	markPrefix = "treadle mark "
	markSize   = 24 // bytes; a multiple of 8, so that the value follows at once
)

// probe asks the compiler for the types of declarations, and answers the queries.
func (c *compiler) probe(ctx context.Context, h *header, wanted []*declaration) error {
	var lines []source
	for i, d := range wanted {
		text := fmt.Sprintf("__typeof__(%s) *treadle_probe_%d = 0;", d.name, i)
		if d.kind != declaresObject {
			text = fmt.Sprintf(constantProbe, i, d.name, markSize)
		}
		lines = append(lines, source{text: text, item: d.name})
	}
	keys := slices.Sorted(maps.Keys(h.queries))
	for _, key := range keys {
		q := h.queries[key]
		text := fmt.Sprintf("static __typeof__(%s) *treadle_probe_%d __attribute__((used)) = 0;", q.text, len(lines))
		if q.scope != "" {
			text = fmt.Sprintf("void treadle_scope_%d(void) { %s; %s }", len(lines), q.scope, text)
		}
		lines = append(lines, source{text: text, item: key})
	}
	lines = append(lines, source{text: "int treadle_never_empty = 0;"})
	if _, err := c.runWithoutRefused(ctx, lines, h.unanswered, "-w", "-c", "-gdwarf-2", "-fno-lto", "-o", c.scratch); err != nil {
		return err
	}
	object, err := os.ReadFile(c.scratch)
	if err != nil {
		return err
	}
	data, err := debugInfo(object)
	if err != nil {
		return fmt.Errorf("reading what %s compiled: %w", c.command[0], err)
	}
	reader := data.Reader()
	for {
		entry, err := reader.Next()
		if err != nil {
			return fmt.Errorf("reading what %s compiled: %w", c.command[0], err)
		}
		if entry == nil {
			return nil
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		number, ok := strings.CutPrefix(name, "treadle_probe_")
		i, _ := strconv.Atoi(number) // It was written above.
		offset, hasType := entry.Val(dwarf.AttrType).(dwarf.Offset)
		if entry.Tag == dwarf.TagTypedef && hasType {
			typ, _ := data.Type(offset) // If that fails, so does any use of it.
			if word, tag := tagOf(unqualified(typ)); word != "" && tag == "" {
				h.names[unqualified(typ)] = min(name, cmp.Or(h.names[unqualified(typ)], name)) // Compilers differ in their order.
			}
		}
		if !ok || !hasType || i >= len(wanted)+len(keys) {
			continue
		}
		typ, err := data.Type(offset)
		if err != nil {
			h.refused[lines[i].item] = "Go cannot read its type: " + err.Error()
			continue
		}
		switch t := underlying(typ).(type) {
		case *dwarf.PtrType:
			if i < len(wanted) {
				wanted[i].typ = t.Type
			} else {
				h.queries[keys[i-len(wanted)]].typ = t.Type
			}
		case *dwarf.StructType:
			d := wanted[i]
			d.typ = t.Field[len(t.Field)-1].Type
			if !isInteger(d.typ) {
				at := bytes.Index(object, fmt.Appendf(nil, "%s%d.", markPrefix, i))
				if at < 0 {
					return fmt.Errorf("%s left the value of %s out of its object file", c.command[0], d.name)
				}
				value, order := object[at+markSize:], reader.ByteOrder()
				d.real, d.address = math.Float64frombits(order.Uint64(value)), uint64(order.Uint32(value[8:]))
				if reader.AddressSize() == 8 {
					d.address = order.Uint64(value[8:])
				}
			}
		}
	}
}

func debugInfo(object []byte) (*dwarf.Data, error) {
	r := bytes.NewReader(object)
	if f, err := elf.NewFile(r); err == nil {
		return f.DWARF()
	}
	if f, err := macho.NewFile(r); err == nil {
		return f.DWARF()
	}
	if f, err := pe.NewFile(r); err == nil {
		return f.DWARF()
	}
	return nil, errors.New("it is not an ELF, Mach-O or PE file")
}
