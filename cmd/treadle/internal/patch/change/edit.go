package change

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/version"
	"slices"
	"strings"
)

// An Edit notes its insertions in a file, or says what it did not find there. It
// inserts text within a line, so tracebacks and profiles still match the installed source.
type Edit func(*source) error

// A source is a Go file that is being edited.
type source struct {
	release    string
	text       string
	file       *ast.File
	insertions []insertion
}

type insertion struct {
	at   token.Pos
	rank int
	text string
}

// These order the insertions at one place, so that changes need not know of each other.
// What goes before or after a statement is outside any condition that it is put under.
const (
	outerStart = iota
	innerStart
	innerEnd
	outerEnd
)

// Apply returns text, a file of a release such as "go1.26", with all the edits made.
func Apply(release, text string, edits []Edit) (string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	s := &source{release: release, text: text, file: file}
	for _, edit := range edits {
		if err := edit(s); err != nil {
			return "", err
		}
	}
	slices.SortStableFunc(s.insertions, func(a, b insertion) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.rank, b.rank)) })
	var out strings.Builder
	from := file.FileStart
	for _, in := range s.insertions {
		out.WriteString(s.between(from, in.at))
		out.WriteString(in.text)
		from = in.at
	}
	out.WriteString(s.between(from, file.FileEnd))
	return out.String(), nil
}

func (s *source) between(from, to token.Pos) string {
	return s.text[from-s.file.FileStart : to-s.file.FileStart]
}

func (s *source) insert(at token.Pos, rank int, text string) {
	s.insertions = append(s.insertions, insertion{at, rank, text})
}

// funcName returns "f" for a function, and "T.f" for a method of T or *T.
func (s *source) funcName(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return f.Name.Name
	}
	receiver := f.Recv.List[0].Type
	return strings.TrimPrefix(s.between(receiver.Pos(), receiver.End()), "*") + "." + f.Name.Name
}

func (s *source) function(name string) (*ast.FuncDecl, error) {
	for _, decl := range s.file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Body != nil && s.funcName(f) == name {
			return f, nil
		}
	}
	return nil, fmt.Errorf("there is no func %s", name)
}

// statements returns the statements under root that read exactly as text does.
// A text that ends in a brace, such as "if ok {", is the start of a statement.
func (s *source) statements(root ast.Node, text string) (found []ast.Node) {
	for n := range ast.Preorder(root) {
		if _, ok := n.(ast.Stmt); !ok {
			continue
		}
		if rest, ok := strings.CutPrefix(s.between(n.Pos(), n.End()), text); ok && (rest == "" || strings.HasSuffix(text, "{")) {
			found = append(found, n)
		}
	}
	return found
}

// beside makes an edit at a statement that occurs once in function fn.
func beside(fn, statement string, edit func(*source, ast.Node)) Edit {
	return func(s *source) error {
		f, err := s.function(fn)
		if err != nil {
			return err
		}
		found := s.statements(f, statement)
		if len(found) != 1 {
			return fmt.Errorf("func %s has %q %d times, not once", fn, statement, len(found))
		}
		edit(s, found[0])
		return nil
	}
}

// Before puts text before a statement that occurs once in function fn.
func Before(fn, statement, text string) Edit {
	return beside(fn, statement, func(s *source, n ast.Node) { s.insert(n.Pos(), outerStart, text+"; ") })
}

// After puts text after such a statement.
func After(fn, statement, text string) Edit {
	return beside(fn, statement, func(s *source, n ast.Node) { s.insert(n.End(), outerEnd, "; "+text) })
}

// Unless has text run in place of a statement when a condition holds.
func Unless(fn, statement, condition, text string) Edit {
	return beside(fn, statement, func(s *source, n ast.Node) {
		s.insert(n.Pos(), innerStart, "if "+condition+" { "+text+" } else { ")
		s.insert(n.End(), innerEnd, " }")
	})
}

// If has a statement run only when a condition holds, and text just before it.
func If(fn, statement, condition, text string) Edit {
	return beside(fn, statement, func(s *source, n ast.Node) {
		s.insert(n.Pos(), innerStart, "if "+condition+" { "+text+"; ")
		s.insert(n.End(), innerEnd, " }")
	})
}

// Since makes an edit only in a release, such as "go1.28", and in later ones.
func Since(release string, edit Edit) Edit { return split(release, true, edit) }

// Until makes an edit only in the releases before that.
func Until(release string, edit Edit) Edit { return split(release, false, edit) }

func split(release string, since bool, edit Edit) Edit {
	return func(s *source) error {
		if since != (version.Compare(s.release, release) >= 0) {
			return nil
		}
		return edit(s)
	}
}

// First puts text at the start of function fn, which must have this signature.
func First(fn, signature, text string) Edit {
	return signed(fn, signature, func(s *source, f *ast.FuncDecl) { s.insert(f.Body.Lbrace+1, outerStart, " "+text+";") })
}

// Last puts text at the end of function fn, which must have no result.
func Last(fn, text string) Edit {
	return func(s *source) error {
		f, err := s.function(fn)
		if err == nil {
			s.insert(f.Body.Rbrace, outerEnd, text+"; ")
		}
		return err
	}
}

// InOrder changes nothing. It checks that function fn has these statements in
// this order, for a change whose correctness rests on them.
func InOrder(fn string, statements ...string) Edit {
	return func(s *source) error {
		f, err := s.function(fn)
		if err != nil {
			return err
		}
		last := f.Pos()
		for _, text := range statements {
			found := s.statements(f, text)
			i := slices.IndexFunc(found, func(n ast.Node) bool { return n.Pos() > last })
			if i < 0 {
				return fmt.Errorf("func %s does not have %q where it was", fn, text)
			}
			last = found[i].Pos()
		}
		return nil
	}
}

// Only changes nothing. It checks that a statement occurs in no functions but
// these, as one more would go uncounted.
func Only(statement string, fns ...string) Edit {
	return func(s *source) error {
		for _, decl := range s.file.Decls {
			f, ok := decl.(*ast.FuncDecl)
			if ok && !slices.Contains(fns, s.funcName(f)) && s.statements(f, statement) != nil {
				return fmt.Errorf("func %s has %q, which is new", s.funcName(f), statement)
			}
		}
		return nil
	}
}

// signed makes an edit in function fn, if that has the given signature.
func signed(fn, signature string, edit func(*source, *ast.FuncDecl)) Edit {
	return func(s *source) error {
		f, err := s.function(fn)
		if err != nil {
			return err
		}
		if got := s.between(f.Name.End(), f.Type.End()); got != signature {
			return fmt.Errorf("func %s has the signature %s, not %s", fn, got, signature)
		}
		edit(s, f)
		return nil
	}
}

// Wrap gives fn a new body, and its old one to a new function or method named stock.
func Wrap(fn, signature, body, stock string) Edit {
	return signed(fn, signature, func(s *source, f *ast.FuncDecl) {
		s.insert(f.Body.Pos(), outerStart, "{ "+body+" }; "+s.between(f.Pos(), f.Name.Pos())+stock+signature+" ")
	})
}

// Field adds a field to the end of a struct type.
func Field(typeName, text string) Edit {
	return inStruct(typeName, func(s *source, t *ast.StructType) error {
		s.insert(t.Fields.Closing, outerStart, text+"; ")
		return nil
	})
}

// FieldAfter adds one after another field, where it can take the place of padding.
func FieldAfter(typeName, other, text string) Edit {
	return inStruct(typeName, func(s *source, t *ast.StructType) error {
		i := slices.IndexFunc(t.Fields.List, func(f *ast.Field) bool { return len(f.Names) == 1 && f.Names[0].Name == other })
		if i < 0 {
			return fmt.Errorf("type %s has no field %s", typeName, other)
		}
		s.insert(t.Fields.List[i].End(), outerEnd, "; "+text)
		return nil
	})
}

// Raise adds to a number that occurs in a struct type, as in the length of an array.
func Raise(typeName, number, by string) Edit {
	return inStruct(typeName, func(s *source, t *ast.StructType) error {
		for n := range ast.Preorder(t) {
			if literal, ok := n.(*ast.BasicLit); ok && literal.Value == number {
				s.insert(literal.End(), outerEnd, " + "+by)
				return nil
			}
		}
		return fmt.Errorf("type %s does not have the number %s", typeName, number)
	})
}

func inStruct(typeName string, edit func(*source, *ast.StructType) error) Edit {
	return func(s *source) error {
		for n := range ast.Preorder(s.file) {
			if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name == typeName {
				if t, ok := spec.Type.(*ast.StructType); ok {
					return edit(s, t)
				}
			}
		}
		return fmt.Errorf("there is no struct type %s", typeName)
	}
}
