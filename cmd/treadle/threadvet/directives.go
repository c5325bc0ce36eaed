package threadvet

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
)

const directivePrefix = "threadvet:"

// A userRule is a rule from a directive. It holds in its package, and in those that import it.
type userRule struct {
	Name  string
	Role  role
	State string
	Runs  place
}

// verbs has the rule that each directive makes. A State here means that the
// directive's first word names one.
var verbs = map[string]userRule{
	"last-error":   {Role: readsError, State: anyState},
	"changes":      {Role: changes, State: anyState},
	"opens":        {Role: opens, State: anyState},
	"closes":       {Role: closes, State: anyState},
	"uses":         {Role: uses, State: anyState},
	"main-thread":  {Role: needsMain},
	"any-thread":   {Role: harmless},
	"runs-locked":  {Runs: onLocked},
	"runs-on-main": {Runs: onMain},
}

type line struct {
	file   string
	number int
}

type directives struct {
	any     bool // the package has rules of its own
	ignored map[line]bool
}

func (d directives) ignores(at token.Position) bool { return d.ignored[line{at.Filename, at.Line}] }

func (c *checker) readDirectives() {
	c.directives.ignored = make(map[line]bool)
	for _, file := range c.Files {
		index := sync.OnceValue(func() fileIndex { return c.indexFile(file) })
		for _, group := range file.Comments {
			for _, comment := range group.List {
				// People write a space after the slashes, and gofmt leaves it there.
				text, ok := strings.CutPrefix(strings.TrimLeft(comment.Text[2:], " "), directivePrefix)
				if !ok || comment.Text[1] != '/' {
					continue
				}
				text, _, _ = strings.Cut(text, " //")
				if err := c.readDirective(index(), group, comment, strings.Fields(text)); err != nil {
					c.Report(analysis.Diagnostic{Pos: comment.Pos(), Category: "directive", Message: err.Error()})
				}
			}
		}
	}
}

func (c *checker) readDirective(file fileIndex, group *ast.CommentGroup, comment *ast.Comment, words []string) error {
	if len(words) == 0 {
		words = []string{""}
	}
	verb, names := words[0], words[1:]
	if verb == "ignore" {
		if len(names) == 0 {
			return errors.New("threadvet:ignore needs a reason")
		}
		at := c.Fset.Position(comment.Pos())
		if !file.hasCode[at.Line] {
			at.Line = c.Fset.Position(group.End()).Line + 1
		}
		c.directives.ignored[line{at.Filename, at.Line}] = true
		return nil
	}
	r, ok := verbs[verb]
	if !ok {
		return fmt.Errorf("unknown directive %q; want ignore, %s", directivePrefix+verb, strings.Join(slices.Sorted(maps.Keys(verbs)), ", "))
	}
	if r.State != "" {
		if len(names) == 0 || strings.Contains(names[0], ".") {
			return fmt.Errorf("threadvet:%s needs a word for the thread's state first, such as context", verb)
		}
		r.State, names = names[0], names[1:]
	}
	if len(names) == 0 {
		fn := file.documented[group]
		if fn == nil {
			return fmt.Errorf("threadvet:%s needs names, or a place in a function's doc comment", verb)
		}
		names = []string{tableName(fn)}
	}
	for _, name := range names {
		name = strings.TrimSuffix(name, ",")
		if _, err := path.Match(name, ""); err != nil || !strings.Contains(name, ".") {
			return fmt.Errorf("threadvet:%s: bad name %q; want C.name, import/path.Func or import/path.Type.Method, with * as in a shell", verb, name)
		}
		r.Name = name
		c.fact.Rules = append(c.fact.Rules, r)
	}
	c.directives.any = true
	return nil
}

type fileIndex struct {
	hasCode    map[int]bool // by line
	documented map[*ast.CommentGroup]*types.Func
}

func (c *checker) indexFile(file *ast.File) fileIndex {
	index := fileIndex{make(map[int]bool), make(map[*ast.CommentGroup]*types.Func)}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.Comment, *ast.CommentGroup:
			continue
		case *ast.FuncDecl:
			index.documented[n.Doc], _ = c.TypesInfo.Defs[n.Name].(*types.Func)
		}
		index.hasCode[c.Fset.Position(n.Pos()).Line], index.hasCode[c.Fset.Position(n.End()).Line] = true, true
	}
	return index
}
