package interleave

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/treadle/treadle/internal/rt"
)

// protocolFiles are those of internal/thread that hold the protocols under test.
var protocolFiles = []string{
	"call.go", "queue.go", "quota.go", "send.go", "parker.go", "gather.go",
	"pool.go", "poolcall.go", "worker.go", "lease.go", "dispatch.go",
	"waker.go", "hook.go", "reminder.go", "descriptor.go", "eventloop.go",
}

// timerFunctions keep the reminder's time, which a scenario does in their place.
var timerFunctions = []string{"reminder.go:setTimer", "reminder.go:keepTime"}

var scenarios = flag.String("scenarios", "", "run only the scenarios whose names start so, after TestInterleaved")

// TestThreadProtocols runs the scenarios of internal/thread/interleaved*_test.go on
// that package's own source, to which it adds a step for each operation.
func TestThreadProtocols(t *testing.T) {
	host, err := exec.Command("go", "env", "GOHOSTOS", "GOHOSTARCH").Output()
	if err != nil || !slices.Equal(strings.Fields(string(host)), []string{runtime.GOOS, runtime.GOARCH}) || rt.Race || testing.Short() {
		t.Skip("this builds and runs a test of its own, and does so in the plain native run only")
	}
	dir, err := filepath.Abs("../../thread")
	check(t, err)
	_, err = os.ReadDir(dir) // So that go test does not reuse a result once any file has changed.
	check(t, err)
	tmp, replace := t.TempDir(), map[string]string{}
	for _, name := range protocolFiles {
		source, err := os.ReadFile(filepath.Join(dir, name))
		check(t, err)
		stepped, err := addSteps(name, string(source))
		check(t, err)
		// A ring of two fills within a few steps.
		stepped = strings.Replace(stepped, "const QueueLimit = 1024", "const QueueLimit = 2", 1)
		replace[filepath.Join(dir, name)] = filepath.Join(tmp, name)
		check(t, os.WriteFile(filepath.Join(tmp, name), []byte(stepped), 0o600))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	check(t, err)
	check(t, os.WriteFile(filepath.Join(tmp, "overlay.json"), overlay, 0o600))

	out, err := exec.Command("go", "test", "-overlay", filepath.Join(tmp, "overlay.json"), "-tags", "interleave",
		"-vet=off", "-count=1", "-failfast", "-v", "-cpu=1", "-run", "^TestInterleaved"+*scenarios, dir).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: TestInterleaved") {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An edit replaces the source between two positions.
type edit struct {
	from, to token.Pos
	text     string
}

var atomicMethods = []string{"Load", "Store", "Add", "Swap", "CompareAndSwap", "And", "Or"}

// addSteps routes each atomic operation, lock, channel operation and go statement
// through this package, and stops the clock. Every line stays where it was.
func addSteps(name, source string) (string, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	offset := fset.File(file.Pos()).Offset
	text := func(n ast.Node) string { return source[offset(n.Pos()):offset(n.End())] }
	edits := []edit{{file.Name.End(), file.Name.End(), `; import "github.com/treadle/treadle/internal/test/interleave"`}}
	put := func(from, to token.Pos, text string) { edits = append(edits, edit{from, to, text}) }
	open := func(function string, n ast.Node) string {
		return fmt.Sprintf("interleave.%s(%q, ", function, fset.Position(n.Pos()))
	}
	selected := map[ast.Node]bool{}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return !slices.Contains(timerFunctions, name+":"+n.Name.Name)
		case *ast.CallExpr:
			switch method, ok := n.Fun.(*ast.SelectorExpr); {
			case !ok:
			case slices.Contains(atomicMethods, method.Sel.Name) && text(method.X) != "cmp":
				put(method.X.Pos(), method.X.End(), open("At", n)+"&"+text(method.X)+")")
			case method.Sel.Name == "Lock":
				put(n.Pos(), n.End(), open("Lock", n)+"&"+text(method.X)+")")
			case text(n) == "rt.Nanotime()":
				put(n.Pos(), n.End(), "(0*rt.Nanotime() + 1)")
			}
		case *ast.SendStmt:
			put(n.Pos(), n.Value.Pos(), open("Send", n)+text(n.Chan)+", ")
			put(n.End(), n.End(), ")")
		case *ast.UnaryExpr:
			if n.Op == token.ARROW {
				put(n.Pos(), n.End(), open("Receive", n)+text(n.X)+")")
			}
		case *ast.GoStmt:
			put(n.Pos(), n.End(), "interleave.Go(func() { "+text(n.Call)+" })")
		case *ast.SelectStmt:
			header := "switch " + open("Select", n)
			for i, clause := range n.Body.List {
				receive := clause.(*ast.CommClause).Comm
				selected[receive] = true
				header += strings.TrimPrefix(text(receive), "<-") + ", "
				put(receive.Pos(), receive.End(), strconv.Itoa(i))
			}
			put(n.Pos(), n.Body.Pos(), header+") ")
		}
		return !selected[n]
	})
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	for _, e := range slices.Backward(edits) {
		source = source[:offset(e.from)] + e.text + source[offset(e.to):]
	}
	return source + "\nvar _ = interleave.Go\n", nil
}
