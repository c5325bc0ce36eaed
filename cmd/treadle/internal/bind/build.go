package bind

import (
	"cmp"
	"context"
	"debug/dwarf"
	"os"
	"path/filepath"
	"slices"
)

// A builder makes a file from an input and what the compiler has said of it.
type builder struct {
	file
	header *header
	line   int // of the input, being worked on
	faults faults

	known     map[string]*ctype // by spelling: the typedefs and tags converted so far
	converted []string          // the keys of known, in order
	restated  map[string]int    // by spelling: the line that restates a typedef or struct
	aliased   map[string]*alias // by C name
	speller   *builder
	layouts   map[layoutKey]layout

	checks, noescape selection
	used             map[*selector]bool
}

// read asks the compiler about the input. Whatever a pattern brought in, and the
// compiler or linker refuses, is left out of the next try.
func (c *compiler) read(ctx context.Context, in *input) (*file, error) {
	dir, err := os.MkdirTemp("", "treadle-bind-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	c.scratch = filepath.Join(dir, "probe")
	h, err := c.readHeader(ctx, in)
	if err != nil {
		return nil, err
	}
	for {
		f, found := buildFile(in, h)
		if found != nil {
			return nil, found.in(c.input)
		}
		_, err := c.run(ctx, f.emitC(), "-fsyntax-only")
		if noteRefused(err, h.refused) {
			continue
		} else if err != nil {
			return nil, c.byLine(err)
		}
		if again, err := c.link(ctx, h, f); err != nil || !again {
			return f, err
		}
	}
}

func buildFile(in *input, h *header) (*file, faults) {
	b := builder{
		file:     file{input: in},
		header:   h,
		known:    make(map[string]*ctype),
		restated: make(map[string]int),
		aliased:  make(map[string]*alias),
		layouts:  make(map[layoutKey]layout),
		checks:   newSelection(in.selectors, takesErrors),
		noescape: newSelection(in.selectors, takesNoescape),
		used:     make(map[*selector]bool),
	}
	for _, l := range in.typeLines {
		b.line = l.line
		b.faults.try(l.line, func() { b.addTypeLine(l) })
	}
	for _, proto := range in.prototypes {
		b.line = proto.line
		b.faults.try(proto.line, func() {
			f := b.outlinedFunction(proto.outline, proto.cName)
			f.naming, f.options = proto.naming, proto.options
			b.addFunction(f)
		})
	}
	b.resolveSelectors()
	b.describeStructs()
	if b.faults == nil {
		b.faults = b.assignNames()
	}
	return &b.file, b.faults
}

func (b *builder) answer(q *query) dwarf.Type {
	if q.typ == nil {
		fail("%s", cmp.Or(b.header.unanswered[q.key()], "the compiler gives no type for "+q.text))
	}
	return q.typ
}

// addFunction applies f's options and the error lines to it, and adds it to the file.
func (b *builder) addFunction(f *function) {
	b.shapeResult(f)
	b.addCheck(f)
	switch r := f.result.typ; {
	case f.failure != "" && (r.isVoid || r.kind == kindNamed):
		fail("errno(%s) needs a result that can be compared; write errno alone", f.failure)
	case f.failure == "NULL" && !r.isAddress():
		fail("errno(NULL) needs a pointer result, not %s", r.c)
	case f.leaf && f.has((*param).isCallback):
		fail("a leaf must not call back into Go; use cgo or offload")
	case f.offload && f.has((*param).isOwner):
		fail("a callback whose data is not a void * parameter needs the mode cgo")
	case f.batch && (f.has((*param).isCallback) || f.has((*param).needsRelease)):
		fail("a batch may run many times or never, so it takes no callback, and no kept argument that Go releases")
	case f.batch && slices.ContainsFunc(f.all(), (*param).returnsSpan):
		fail("a later call in a batch could change the slice that C hands back; use another mode")
	case f.optional && !b.header.isPlainSymbol(f.cName):
		fail("%s cannot be optional, since the header defines or renames it", f.cName)
	case f.optional:
		f.symbol = f.cName
	}
	d := b.header.objects[f.cName]
	for i, p := range f.all() {
		if b.checkCopy(p.carried()); p.form == asSlice || p.form == asArray {
			b.checkCopy(p.typ.elem)
		}
		// The header's text may contradict what its types allow.
		if d != nil && i < min(len(f.params), len(d.params)) && (p.form == asOut || p.form == asArray) && arrayLength(d.params[i]) > max(1, p.length) {
			fail("the header gives %s %d elements, and C would overrun the %d here; write %[1]s[%[2]d]", f.describe(p), arrayLength(d.params[i]), max(1, p.length))
		}
	}
	b.doubt(f)
	f.result.inPlace = f.result.isCopy() && !f.usesCcall() && f.free == "" && !f.has(f.terminates) && !f.has(func(p *param) bool { return p.free != "" })
	b.funcs = append(b.funcs, f)
}

// addCheck gives f the most exact error line that suits it. One that names NULL
// is about pointers, and any other about integers.
func (b *builder) addCheck(f *function) {
	r := f.result.typ
	for _, s := range b.checks.matching(&declaration{name: f.cName, direct: true, enums: []string{r.bareName()}}) {
		suits := r.kind == kindInteger
		if slices.Contains(cTokens(s.check.failure), "NULL") {
			suits = r.isAddress()
		}
		if !f.errno && (suits || s.isName()) {
			f.check, b.used[s] = s.check, true
		}
	}
	// If success has only one value, there is no need to return it.
	tokens := cTokens(f.check.failure)
	f.result.hidden = r.kind == kindInteger && len(tokens) == 4 && slices.Equal(tokens[:3], []string{"result", "!", "="})
}
