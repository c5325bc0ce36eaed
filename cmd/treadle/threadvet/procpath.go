package threadvet

// A path in /proc that holds the thread's ID names the goroutine's thread only
// while the goroutine is locked to it:
//
//	path := fmt.Sprintf("/proc/self/task/%d/ns/net", unix.Gettid())
//	os.Open(path) // that thread may be in another namespace by now
//
// The kernel resolves /proc/thread-self within one system call, so a read of it
// is sound by itself. A write to one of its attr files changes the thread.
// /proc/self is the first thread's, whichever thread opens it.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

const threadSelf = "thread-self"

var (
	taskDirectory = regexp.MustCompile(`(^|/)task(/|$)|/proc/%[dv]/`)               // A thread has a directory in /proc itself too.
	recordsID     = regexp.MustCompile(`^os\.(File\.)?Write|\.(Put|Update|Store)$`) // as in a cgroup's file, or a filter's map
	systemPackage = regexp.MustCompile(`^(syscall|golang.org/x/sys/\w+)\.`)
)

// firstThreadFiles are the files that show a namespace of the first thread.
var firstThreadFiles = map[int64]*regexp.Regexp{
	netKind:    regexp.MustCompile(`^/proc/(self/ns/net|(self/)?net/)`),
	mountKind:  regexp.MustCompile(`^/proc/(self/ns/mnt|(self/)?mount)`),
	utsKind:    regexp.MustCompile(`^/proc/self/ns/uts`),
	ipcKind:    regexp.MustCompile(`^/proc/self/ns/ipc`),
	cgroupKind: regexp.MustCompile(`^/proc/self/ns/cgroup`),
	everyKind:  regexp.MustCompile(`^/proc/self/ns/\?$`),
}

// findProcEffects adds the effects of a call that is given a path in /proc.
func (s *site) findProcEffects() {
	fn, args := calledFunc(s.call()), arguments(s.call())
	if fn == nil || buildsText(s.call()) || logsText.MatchString(fn.Name()) {
		return
	}
	for i, e := range s.effects {
		if e.Role == readsProcess && slices.ContainsFunc(args, func(arg ssa.Value) bool { return resultOf(arg) == "Getpid" }) {
			s.effects[i].Role = readsFirstThread
		}
	}
	for _, arg := range args {
		path := textOf(arg, 0)
		add := func(r role, state string, kinds int64) {
			s.effects = append(s.effects, effect{Role: r, State: state, Kinds: kinds, Path: []string{fn.Name() + " of " + path}, source: s})
		}
		if !strings.Contains(path, "/proc/") && !strings.Contains(path, threadSelf) || path == "/proc/net/psched" { // That is the same everywhere.
			continue
		}
		if strings.Contains(path, "self/ns") {
			add(reads, namespaces, everyKind)
		}
		if (strings.Contains(path, threadSelf+"/attr/") || strings.Contains(path, "/task/?/attr/")) && opensForWriting(tableName(fn), args) {
			add(changes, labels, everyKind)
		}
		if (strings.HasPrefix(path, "/proc/self/attr/") || path == "/proc/self/loginuid") && opensForWriting(tableName(fn), args) {
			add(needsMain, labels, everyKind) // A thread may write only its own.
		}
		for kind, files := range firstThreadFiles {
			if files.MatchString(path) {
				add(readsFirstThread, namespaces, kind)
			} else if files.MatchString(strings.Replace(path, "?", "self", 1)) {
				add(readsProcess, namespaces, kind)
			}
		}
	}
}

// checkFirstThreadFiles reports a look at /proc/self from a thread whose namespaces differ from the first thread's.
func (c *checker) checkFirstThreadFiles(f *function, changed int64) {
	if c.isMain(f) || f.isInit() || c.fact.LocksMain && !f.origin.certain() {
		return
	}
	entered := inputsOf(f.steps(namespaces, changes))
	for _, s := range f.steps(namespaces, readsFirstThread) {
		problem := s.name() + " shows the namespace of the process's first thread"
		switch {
		case s.source.in.blamed[s.name()] || s.has(namespaces, changes):
			continue
		case !entered[s.Instruction] && c.feelsChange(s.site, s.effect):
			problem += ", and not the one that this thread was given"
		case f.contains[namespaces] && s.has(namespaces, reads) && s.held() && !c.fact.LocksMain:
			problem += ", which another goroutine may have changed, so it is no sure way back"
		case s.source == s.site && strings.Contains(s.name(), "/ns/") && f.exposed() && (f.origin.certain() || f.origin.root.exported()) && !c.fact.LocksMain && changed&s.Kinds != 0:
			c.reportStep("thread-state", s, problem+", which may be the one that this package changes", "use /proc/thread-self", nil)
			continue
		default:
			continue
		}
		s.source.in.blamed[s.name()] = true // One finding for each read is enough.
		c.reportStep("thread-state", s, problem, "use /proc/thread-self", nil)
	}
}

// findChangedKinds returns the kinds of namespace that the package changes under a lock.
func (c *checker) findChangedKinds() (kinds int64) {
	for _, f := range filter(c.funcs, func(f *function) bool { return f.locks && !c.inTest(f.Pos()) && !c.isMain(f) }) {
		for _, s := range f.steps(namespaces, changes) {
			kinds |= s.Kinds
		}
	}
	return kinds
}

func opensForWriting(name string, args []ssa.Value) bool {
	const accessMode = 3 // O_ACCMODE; O_RDONLY is 0
	switch name {
	case "os.WriteFile", "io/ioutil.WriteFile":
		return true
	case "os.OpenFile", "syscall.Open", xunix + ".Open":
		flags, _ := intValue(args[1])
		return flags&accessMode != 0
	}
	return false
}

// constantText returns the constant strings of f, joined as a path.
func (f *function) constantText() string {
	var all []string
	var operands []*ssa.Value
	for instr := range f.instructions() {
		operands = instr.Operands(operands[:0])
		for _, op := range operands {
			if text := stringValue(*op); text != "" {
				all = append(all, text)
			}
		}
	}
	return strings.Join(all, "/")
}

// checkProcPaths follows each thread ID in f to the call that uses it as a path.
func (c *checker) checkProcPaths(f *function) {
	text := f.constantText()
	// Beside thread-self, other paths are the fallback for kernels before 3.17.
	hasFallback := strings.Contains(text, threadSelf)
	if hasFallback {
		for _, s := range f.sites {
			s.effects = filter(s.effects, func(e effect) bool { return e.Role != readsFirstThread && !e.is(labels, needsMain) })
		}
	}
	namesTask := !hasFallback && strings.Contains(text, "/proc") && taskDirectory.MatchString(text)
	state := procEntry
	if strings.Contains(text, "/ns") {
		state = namespaces
	}
	sources := f.steps(anyState, returnsID, returnsPath)
	if namesTask && sources == nil {
		f.pass(effect{Role: buildsPath, State: state, Path: []string{"/proc"}})
	}
	// After a change to the thread, the lock is a matter for the checks on changes.
	changed := earlier(f.steps(anyState, changes))
	paths := c.newTracer(func(v ssa.Value) bool {
		call, ok := v.(*ssa.Call)
		return v.Parent() == f.Function && (!ok || buildsText(&call.Call))
	})
	for _, id := range sources {
		value, ok := id.Instruction.(*ssa.Call)
		if !ok {
			continue
		}
		if id.Role == returnsID && namesTask {
			id.Role, id.State = returnsPath, state
		}
		if id.Role == returnsID && !id.Locked && !id.held() && isKept(value) && c.blame(f, effect{Role: opens, State: threadID, Path: id.Path, source: id.source}) {
			c.reportStep("thread-state", id, "the result of "+id.name()+" is kept, but no lock keeps the goroutine on that thread", "take the ID under runtime.LockOSThread", nil)
		}
		for _, use := range paths.uses(value) {
			switch s := use.site; {
			case s.returns():
				f.pass(id.effect)
			case id.Role == returnsPath:
				c.checkProcPath(id, s, id.State, changed.has(s))
			case s.foreign != "" || systemPackage.MatchString(tableName(calledFunc(s.call()))) || recordsID.MatchString(tableName(calledFunc(s.call()))):
				c.checkProcPath(id, s, threadID, changed.has(s) || s.has(anyState, changes, opens))
			default:
				for _, e := range filter(s.effects, func(e effect) bool { return e.Role == buildsPath }) {
					c.checkProcPath(id, s, e.State, changed.has(s))
				}
			}
		}
	}
}

// isKept reports whether v is sent, or stored in a package's variable or in an object that was made elsewhere.
func isKept(v ssa.Value) bool {
	return slices.ContainsFunc(referrers(v), func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.Convert:
			return isKept(instr)
		case *ssa.Store:
			field, isField := instr.Addr.(*ssa.FieldAddr)
			return variableAt(instr.Addr) != nil && (!isField || isParameter(field.X))
		}
		_, sent := instr.(*ssa.Send)
		return sent
	})
}

func (c *checker) checkProcPath(id step, use *site, state string, changed bool) {
	if !use.doesWork() && use.foreign == "" {
		return
	}
	use.effects = append(use.effects, effect{Role: readsByID, State: state, Path: id.Path, source: use})
	id.State = procEntry
	what := "a path made from"
	if state == threadID {
		what = "the result of"
	}
	if changed || heldAcross(id.site, use) || !c.blame(id.in, id.effect) {
		return
	}
	c.report(finding{
		check:   "thread-state",
		pos:     use.pos(),
		problem: fmt.Sprintf("%s uses %s %s with no lock across both: %s", c.calleeName(step{site: use}), what, id.name(), harm(id.effect)),
		mend:    lockAround,
		path:    c.pathTo(id),
		fix:     lockFunction(id.in, true),
	})
}
