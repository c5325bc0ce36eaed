package threadvet

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// An edit is a mechanical fix. It is placed by line, because the syntax that is
// analyzed may be cgo's rewriting of the file that has to change.
type edit struct {
	message string
	at      token.Pos
	// apply gets the node that starts on the line of at, and the file's name for
	// package runtime. It returns false for a node that is not the one meant.
	apply func(n ast.Node, runtime string) (analysis.TextEdit, bool)
}

// lockFunction locks the thread for the whole of f, which must not lock already.
func lockFunction(f *function, unlock bool) *edit {
	if f.Syntax() == nil || f.Synthetic != "" || f.does(func(s *site) bool { return s.delta.moves() }) {
		return nil
	}
	if slices.ContainsFunc(f.Params, func(p *ssa.Parameter) bool { return p.Name() == "runtime" }) {
		return nil
	}
	return &edit{"Lock the thread", f.Syntax().Pos(), func(n ast.Node, runtime string) (analysis.TextEdit, bool) {
		var body *ast.BlockStmt
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		}
		if body == nil || len(body.List) == 0 {
			return analysis.TextEdit{}, false
		}
		text := runtime + ".LockOSThread()\n"
		if unlock {
			text += "defer " + runtime + ".UnlockOSThread()\n"
		}
		// Before the first statement, unless that would part it from its comment.
		if f.Prog.Fset.Position(body.List[0].Pos()).Line <= f.Prog.Fset.Position(body.Lbrace).Line+1 {
			return insert(body.List[0].Pos(), text), true
		}
		return insert(body.Lbrace+1, "\n"+text), true
	}}
}

// addInit adds an init function that locks, after func main.
func addInit(main *function) *edit {
	return &edit{"Lock the main thread in init", main.Syntax().Pos(), func(n ast.Node, runtime string) (analysis.TextEdit, bool) {
		_, ok := n.(*ast.FuncDecl)
		return insert(n.End(), "\n\n// Keep func main on the main thread.\nfunc init() { "+runtime+".LockOSThread() }"), ok
	}}
}

// lockToUnlock turns a deferred lock into an unlock, unless the thread may have been changed.
func lockToUnlock(s *site) *edit {
	if s.in.steps(anyState, changes) != nil {
		return nil
	}
	return &edit{"Unlock the thread", s.pos(), func(n ast.Node, _ string) (analysis.TextEdit, bool) {
		id, ok := n.(*ast.Ident)
		return analysis.TextEdit{Pos: n.Pos(), End: n.End(), NewText: []byte("UnlockOSThread")}, ok && id.Name == "LockOSThread"
	}}
}

func insert(pos token.Pos, text string) analysis.TextEdit {
	return analysis.TextEdit{Pos: pos, End: pos, NewText: []byte(text)}
}

// suggest turns an edit into a fix, or into none if there is any doubt about it.
func (c *checker) suggest(e *edit) []analysis.SuggestedFix {
	if e == nil {
		return nil
	}
	file := c.sourceFile(e.at)
	if file.File == nil {
		return nil
	}
	runtime, edits := importRuntime(file.File)
	scope := c.Pkg.Scope().Innermost(e.at)
	if scope == nil || runtime == "." || runtime == "_" {
		return nil
	}
	if _, obj := scope.LookupParent(runtime, token.NoPos); obj != nil {
		if name, ok := obj.(*types.PkgName); !ok || name.Imported().Path() != "runtime" {
			return nil // The name means something else here.
		}
	}
	found := 0
	for _, n := range file.lines[c.Fset.Position(e.at).Line] {
		if change, ok := e.apply(n, runtime); ok {
			edits = append(edits, change)
			found++
		}
	}
	if found != 1 {
		return nil
	}
	return []analysis.SuggestedFix{{Message: e.message, TextEdits: edits}}
}

// A sourceFile is a file as its author wrote it.
type sourceFile struct {
	*ast.File                    // nil if it is generated, or cannot be read
	lines     map[int][]ast.Node // by the line that they start on
}

func (c *checker) sourceFile(pos token.Pos) *sourceFile {
	if known := c.sourceFiles[c.Fset.File(pos)]; known != nil {
		return known
	}
	source := &sourceFile{lines: make(map[int][]ast.Node)}
	c.sourceFiles[c.Fset.File(pos)] = source
	file := c.fileAt(pos)
	if file != nil && rewrittenByCgo(file) {
		// Pass.ReadFile offers only the files that are analyzed.
		file, _ = parser.ParseFile(c.Fset, c.Fset.Position(pos).Filename, nil, parser.ParseComments|parser.SkipObjectResolution)
	}
	if file != nil && !ast.IsGenerated(file) {
		source.File = file
		for n := range ast.Preorder(file) {
			line := c.Fset.Position(n.Pos()).Line
			source.lines[line] = append(source.lines[line], n)
		}
	}
	return source
}

func (c *checker) fileAt(pos token.Pos) *ast.File {
	for _, file := range c.Files {
		if file.FileStart <= pos && pos < file.FileEnd {
			return file
		}
	}
	return nil
}

// importRuntime returns the file's name for package runtime, and the edit that imports it if need be.
func importRuntime(file *ast.File) (string, []analysis.TextEdit) {
	for _, spec := range file.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); path == "runtime" {
			if spec.Name != nil {
				return spec.Name.Name, nil
			}
			return "runtime", nil
		}
	}
	after := file.Name.End()
	for _, decl := range file.Decls {
		imports, ok := decl.(*ast.GenDecl)
		if !ok || imports.Tok != token.IMPORT {
			break
		}
		after = imports.End()
		for _, spec := range imports.Specs {
			// Join the standard packages; formatting sorts them.
			if path := spec.(*ast.ImportSpec).Path.Value; imports.Lparen.IsValid() && path != `"C"` && !strings.Contains(path, ".") {
				return "runtime", []analysis.TextEdit{insert(spec.Pos(), "\"runtime\"\n")}
			}
		}
	}
	return "runtime", []analysis.TextEdit{insert(after, "\n\nimport \"runtime\"")}
}
