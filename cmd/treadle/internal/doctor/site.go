package doctor

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/exp/trace"
)

// A site is a line of the user's code, with what has been charged to it.
type site struct {
	Frame
	common *stack // the commonest for calls, and otherwise the first seen

	calls    callFigures
	sleeps   sleepFigures
	checks   checkFigures
	handoffs handoffFigures
	passes   passFigures
	wakes    wakeFigures
	queue    queueFigures
}

// finding starts a finding at the site, with a distribution as its evidence.
func (at *site) finding(kind Kind, spread *histogram, measure string) Finding {
	return Finding{Kind: kind, Site: at.Frame, Stack: at.common.frames, Latency: spread.latency(), spread: spread, measure: measure}
}

// A stack is what doctor needs of one of the trace's stacks. The trace numbers
// them afresh in each generation, which lasts about a second.
type stack struct {
	id     trace.Stack // until its generation ends
	frames []Frame     // nil if the event has no stack
	path   uint64      // a hash of them, the same in every generation
	tail   uint64      // the path that is left if the stack is clipped
	site   *site       // nil for the runtime's own work
	own    bool        // site is in the user's code, not a library's

	callee    string
	inC       bool   // callee is a C function
	reflects  bool   // purego converts its arguments by reflection
	checked   bool   // cgo checks the pointers in its arguments
	checking  bool   // it is in that check
	inLibrary bool   // it is in a Thread or Pool
	called    bool   // it is in there as a caller, and not as the thread
	mutex     bool   // it is in a mutex
	receives  bool   // it is in a receive from a channel
	depth     int    // callbacks from C in progress
	exported  string // the innermost one's name

	entries  int64         // into calls, so far
	stayed   time.Duration // in long calls, so far
	resuming bool          // see resumes
}

// A siteTable resolves stacks to sites.
type siteTable struct {
	all     []*site // in order of appearance
	byFrame map[Frame]*site
	stacks  map[stackKey]*stack // of this generation
	none    *stack

	exported  map[string]string // names, by their stubs'
	generated map[string]bool   // by file
}

func newSiteTable() siteTable {
	return siteTable{byFrame: map[Frame]*site{}, stacks: map[stackKey]*stack{}, none: new(stack), exported: map[string]string{}, generated: map[string]bool{}}
}

// endGeneration forgets the stacks' numbers, each of which keeps the generation's tables alive.
func (t *siteTable) endGeneration() {
	for _, st := range t.stacks {
		st.id = trace.NoStack
	}
	clear(t.stacks)
}

// A stack without any of the user's code is charged to its goroutine's origin:
// the user's line that, perhaps through a library, started the goroutine.
type stackKey struct {
	id     trace.Stack
	origin *site
}

// resolve describes a stack of a goroutine that has the given origin, or nil.
func (t *siteTable) resolve(id trace.Stack, origin *site) *stack {
	if id == trace.NoStack {
		return t.none
	}
	return lookUp(t.stacks, stackKey{id, origin}, func() *stack { return t.describe(id, origin) })
}

func (t *siteTable) describe(id trace.Stack, origin *site) *stack {
	st := &stack{id: id}
	for f := range id.Frames() {
		st.frames = append(st.frames, Frame{printable(f.Func), printable(f.File), int(f.Line)})
		if st.path = mix(st.path, f.PC); len(st.frames) > clippedFrames {
			st.tail = mix(st.tail, f.PC)
		}
		if f.Func == "runtime.cgocallback" {
			st.depth++
		} else if st.exported == "" && strings.Contains(f.Func, "_cgoexp_") {
			st.exported = t.exportedName(f.Func)
		}
	}
	frames := st.frames
	if frames == nil {
		return st
	}
	if st.callee, st.inC = callee(frames); st.inC {
		st.checked = checksPointers(frames, find(frames, "._C")+1)
		st.reflects = st.callee == throughPurego && find(frames, "purego.RegisterFunc") >= 0
	}
	st.mutex = find(frames[:1], "Mutex).") >= 0
	st.receives = find(frames[:1], "runtime.chanrecv") >= 0
	st.checking = find(frames, pointerCheck) >= 0
	i, by := t.blame(frames)
	switch {
	case by == byRuntime:
		return st
	case by < byUser && origin != nil:
		st.site = origin
	case by == byTool:
		st.site = t.site(Frame{Function: "(a goroutine with none of your code on its stack)"})
	default:
		st.site, st.own = t.site(frames[i]), by == byUser
	}
	if st.site.common.frames == nil {
		st.site.common = st
	}
	if in := find(frames, treadle+"/internal/thread."); in >= 0 {
		st.inLibrary, st.called = true, by > byTool && in < i
	}
	return st
}

func mix(hash, pc uint64) uint64 { return (hash ^ pc) * 0x9e3779b97f4a7c15 }

// find returns the index of the first frame whose function's name has that part, or -1.
func find(frames []Frame, part string) int {
	return slices.IndexFunc(frames, func(f Frame) bool { return strings.Contains(f.Function, part) })
}

func (t *siteTable) site(f Frame) *site {
	return lookUp(t.byFrame, f, func() *site {
		at := &site{Frame: f, common: t.none}
		at.calls = callFigures{callees: map[string]int64{}, exported: map[string]int64{}}
		at.sleeps = sleepFigures{slowest: t.none, kept: map[*thread]time.Duration{}}
		t.all = append(t.all, at)
		return at
	})
}

const (
	throughPurego = "C through purego"
	pointerCheck  = "runtime.cgoCheckPointer"
)

// callee names what a goroutine with this stack calls, if it enters a system call.
func callee(frames []Frame) (name string, inC bool) {
	for _, f := range frames {
		pkg, name := splitName(f.Function)
		for _, prefix := range []string{"_Cfunc_", "_C2func_"} {
			if c, ok := strings.CutPrefix(name, prefix); ok {
				return "C." + c, true
			}
		}
		switch {
		case name == "_cgo_cmalloc":
			return "C.malloc", true
		case strings.HasSuffix(pkg, "/purego"):
			return throughPurego, true
		case pkg == "runtime", strings.Contains(strings.ToLower(name), "syscall"):
			continue // Its caller says which system call.
		}
		return f.Function, false
	}
	return "a system call", false
}

// An author is who wrote a frame's code. Doctor blames the greatest.
type author int

const (
	byRuntime author = iota // and the go command and cgo
	byTool                  // Treadle's library, and files that say they are generated
	byStandardLibrary
	byDependency
	byUser
)

// blame returns the innermost frame that is the user's, or failing that a
// dependency's, or the standard library's.
func (t *siteTable) blame(frames []Frame) (index int, by author) {
	for i, f := range frames {
		a := authorOf(f)
		if a == byUser && t.isGenerated(f.File) {
			a = byTool
		}
		if a > by {
			index, by = i, a
		}
	}
	if by == byStandardLibrary && slices.ContainsFunc(frames, inTreadle) {
		return 0, byTool
	}
	if by == byStandardLibrary && authorOf(frames[len(frames)-1]) == byRuntime {
		return 0, byRuntime // such as the tracer, writing its file
	}
	if checksPointers(frames, index) {
		index++
	}
	return index, by
}

// isGenerated reports whether a source file says that it is generated. Where the
// source is not at hand, it knows only the names that treadle bind gives.
func (t *siteTable) isGenerated(file string) bool {
	return lookUp(t.generated, file, func() bool {
		const largest = 64 << 20 // A trace may name any file.
		if info, err := os.Stat(file); err != nil || !strings.HasSuffix(file, ".go") || !info.Mode().IsRegular() || info.Size() > largest {
			return strings.HasSuffix(file, ".bind.go")
		}
		head, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.PackageClauseOnly|parser.ParseComments)
		return err == nil && ast.IsGenerated(head)
	})
}

// library returns the dependency that makes the call on the site's behalf, if any.
func (f *Finding) library() string {
	for _, frame := range f.Stack {
		if frame == f.Site {
			break
		}
		if pkg, _ := splitName(frame.Function); authorOf(frame) == byDependency && !strings.HasSuffix(pkg, "/purego") {
			return pkg
		}
	}
	return ""
}

// checksPointers reports whether frames[i] is the function literal in which cgo
// wraps a call in order to check its pointer arguments.
func checksPointers(frames []Frame, i int) bool {
	return i > 0 && i+1 < len(frames) && (strings.Contains(frames[i-1].Function, "._C") || frames[i-1].Function == pointerCheck) &&
		frames[i].File == frames[i+1].File && frames[i].Line == frames[i+1].Line
}

const treadle = "github.com/treadle/treadle"

// standard lists the top directories of the standard library. A trace does not
// say where GOROOT was, and a module's name need not have a dot.
var standard = strings.Fields(`archive bufio bytes cmp compress container context crypto database debug embed encoding
	errors expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp
	simd slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid vendor weak`)

func authorOf(f Frame) author {
	pkg, name := splitName(f.Function)
	top, _, _ := strings.Cut(pkg, "/")
	switch {
	case pkg == "", top == "runtime", strings.Contains(pkg, "_treadle/"),
		strings.HasPrefix(name, "_C"), strings.HasPrefix(name, "_cgo"), strings.HasPrefix(name, "gowrap"),
		strings.HasSuffix(f.File, "_testmain.go"), f.File == "<autogenerated>":
		return byRuntime
	case pkg == "main", strings.HasSuffix(f.File, "_test.go"):
		return byUser
	case slices.Contains(standard, top):
		return byStandardLibrary
	case inTreadle(f):
		return byTool
	case strings.Contains(f.File, "@v"), strings.Contains(f.File, "/vendor/"):
		return byDependency
	}
	return byUser
}

// inTreadle reports whether f is in this library, wherever its files were.
func inTreadle(f Frame) bool {
	pkg, _ := splitName(f.Function)
	return strings.HasPrefix(pkg, treadle) && !strings.HasPrefix(pkg, treadle+"/examples") && !strings.HasSuffix(f.File, "_test.go")
}

// splitName splits "a/b.(*T).f" into "a/b" and "(*T).f".
func splitName(function string) (pkg, name string) {
	path, _, _ := strings.Cut(function, "[") // Type arguments may hold slashes.
	slash := strings.LastIndexByte(path, '/') + 1
	dot := strings.IndexByte(path[slash:], '.')
	if dot < 0 {
		return "", function
	}
	return function[:slash+dot], function[slash+dot+1:]
}

// printable keeps text from a trace or a server from steering a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
