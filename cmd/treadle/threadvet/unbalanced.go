package threadvet

// Locks nest, and each unlock undoes one of them. A lock too many ties a thread
// to the caller's goroutine for good. An unlock too many undoes the caller's lock:
//
//	runtime.LockOSThread()
//	defer runtime.LockOSThread()

import (
	"fmt"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"golang.org/x/tools/go/ssa"
)

const deferUnlock = "defer runtime.UnlockOSThread after the lock"

func (c *checker) checkBalance() {
	var paired, onlyUnlock int
	var careless, holders []*function
	lendsLock := slices.ContainsFunc(c.funcs, func(f *function) bool { return f.summary.Locks.mayLock() })
	for _, f := range c.funcs {
		c.checkLockCalls(f, lendsLock)
		switch locks, unlocks := f.does((*site).isLock), f.does((*site).isUnlock); {
		case locks && unlocks:
			paired++
		case unlocks:
			onlyUnlock++
		case locks && c.staysLockedForNothing(f):
			careless = append(careless, f)
		}
		if f.does((*site).isLock) && f.summary.Locks.mayLock() && f.Parent() == nil {
			holders = append(holders, f)
		}
	}
	if onlyUnlock > 0 {
		for _, f := range holders {
			c.checkFailures(f)
		}
	}
	for _, f := range careless {
		why := "although it ends what it locks for"
		outermost := f.origin.root == f || f.exported()
		switch {
		case slices.Contains(slices.Collect(maps.Values(f.contains)), true):
		case onlyUnlock > 0:
			continue
		case outermost && paired >= minHabit && len(careless) < minHabit:
			why = "unlike the other functions that lock"
		case f.steps(tracees, uses) != nil: // A tracer's thread ends its session as it ends.
			continue
		case outermost && len(careless) >= minHabit, !namesSetUp.MatchString(f.Name()) && !speaksOfThreads(c.commentsOn(f)):
			why = "and sets up nothing that needs the lock"
		default:
			continue
		}
		problem := fmt.Sprintf("%s never unlocks, %s, so its caller stays locked to its thread", f.Name(), why)
		c.reportStep("unbalanced", f.where((*site).isLock)[0], problem, deferUnlock, nil)
	}
}

// A function with such a name may mean to keep its caller on the thread, or never return.
var namesSetUp = regexp.MustCompile(`(?i)lock|thread|init|start|main|run|loop|set|new|open|create|begin|enter|attach|exec|serve|work|pin|bind|make|listen|show|launch|child`)

// minHabit is how many functions of a package make a habit: of unlocking, or of never
// unlocking. With fewer, what one of them does may as well be meant.
const minHabit = 4

// staysLockedForNothing reports whether f returns with the lock, and neither its effects nor its comments say why.
func (c *checker) staysLockedForNothing(f *function) bool {
	switch {
	case !f.summary.Locks.only(positive), len(f.sites) < 2, f.origin == nil, c.inTest(f.Pos()):
		return false
	case f.does(func(s *site) bool { return s.isLock() && s.deferred() }): // checkLockCalls reports the cause.
		return false
	case f.origin.doubtful && f.Parent() == nil:
		return false
	case f.origin.root == f && f.origin.certain() && f.origin.place != inHandler: // Its goroutine ends with it.
		return false
	case f.origin.root == f && !f.exported() && f.Parent() == nil: // It is stored, and may well be where a program starts.
		return false
	}
	leavesState := slices.ContainsFunc(f.summary.Effects, func(e effect) bool {
		return e.is(anyState, opens, closes, needsMain, startsMain) && e.State != cpuTime
	})
	return !leavesState && f.steps(anyState, changes, changesAll) == nil && !f.contains[messages] && !mentionsLock.MatchString(f.doc().Text()) && !c.explained(f)
}

// checkLockCalls looks at f's locks and unlocks. With lendsLock, some function of the package returns with the lock held.
func (c *checker) checkLockCalls(f *function, lendsLock bool) {
	locks := f.where(func(s *site) bool { return s.isLock() && !s.deferred() })
	unlocks := f.does((*site).isUnlock)
	neverLocked := f.Parent() != nil && c.onlyIn(f, place.detached) && !f.locks && !f.does((*site).opaque)
	locked := forward(locks, nil)
	// An unlock is one too many if it is the last to move the lock, and every return after it is below the depth at entry.
	tooLow := backward(f.where(func(s *site) bool { return s.returns() && s.atExit.only(negative) }), nil)
	excused := backward(f.where(func(s *site) bool { return s.delta.moves() || s.returns() && !s.atExit.only(negative) }), nil)
	for _, s := range f.sites {
		found := finding{check: "unbalanced", pos: s.pos()}
		switch {
		case s.isLock() && s.deferred() && s.before.only(positive) && !unlocks:
			found.problem = "this deferred call locks the thread a second time, so it is never unlocked"
			found.mend = "defer runtime.UnlockOSThread"
			found.fix = lockToUnlock(s)
		case s.spawns() && (s.calls("runtime.LockOSThread") || s.calls("runtime.UnlockOSThread")):
			found.problem = "this acts on a new goroutine, and not on the caller"
			found.mend = "call it directly"
		case !s.isUnlock():
			continue
		case neverLocked && s.before.only(level):
			found.problem = "this goroutine holds no lock, and cannot undo another's"
			found.mend = "unlock on the goroutine that locked"
		case s.deferred() && !f.locks && !f.calledLocked && !lendsLock && f.Parent() == nil && !f.speaksOfLock:
			found.problem = "nothing takes the lock that this deferred call undoes"
			found.mend = "call runtime.LockOSThread first"
		case !s.deferred() && locked.has(s) && locks[0].before.only(level) && tooLow.has(s) && !excused.has(s):
			found.problem = "this unlocks the thread once more than the function locks it, which undoes a caller's lock"
			found.mend = "unlock once for each lock"
		default:
			continue
		}
		c.report(found)
	}
	if locks != nil {
		c.checkEarlyReturns(f, locks[0].site)
	}
}

// checkEarlyReturns reports a return that skips the unlock at the end of f, or in
// the function that f returns. To stay locked is right for a thread that cannot be
// put back, and harmless for a goroutine that ends.
func (c *checker) checkEarlyReturns(f *function, lock *site) {
	if c.isMain(f) || f.isInit() || c.inTest(f.Pos()) || c.onlyIn(f, place.detached) {
		return
	}
	changed := forward(f.steps(anyState, changes), nil)
	returns := f.where(func(s *site) bool { return s.returns() && s.atExit != 0 })
	var last *site
	for _, ret := range returns {
		if last == nil || !ret.Pos().IsValid() || last.Pos().IsValid() && ret.Pos() > last.Pos() {
			last = ret.site // A return with no position is the end of the body.
		}
	}
	if last == nil || returnsError(last.Instruction.(*ssa.Return)) && f.pendingReleases()[last].site == nil || c.explained(f) {
		return
	}
	unlocksAtEnd := last.atExit.only(level) && f.does(func(s *site) bool { return s.delta.mayUnlock() && s.Block().Dominates(last.Block()) })
	returnsUnlock := returnsFunc(last.Instruction.(*ssa.Return)) && slices.ContainsFunc(f.AnonFuncs, func(literal *ssa.Function) bool { return c.bySSA[literal].does((*site).isUnlock) })
	if !unlocksAtEnd && !returnsUnlock {
		return
	}
	skipsRestore := f.beforeRestores()
	for _, ret := range returns {
		if ret.atExit.only(deeper) && (!changed.has(ret.site) || skipsRestore.has(ret.site)) && ret.Pos().IsValid() && !returnsFunc(ret.Instruction.(*ssa.Return)) {
			problem := fmt.Sprintf("this return skips the unlock for line %d, so the caller stays locked to its thread", c.line(lock))
			c.reportStep("unbalanced", ret, problem, deferUnlock, nil)
		}
	}
}

// checkFailures reports a function that returns with the lock for another to undo, and does so even
// when it fails. Its caller then has nothing to close.
func (c *checker) checkFailures(f *function) {
	if c.isMain(f) || c.inTest(f.Pos()) || c.onlyIn(f, place.detached) || c.explained(f) || c.resultType(f) == nil {
		return
	}
	changed := forward(f.steps(anyState, changes), nil)
	for _, s := range f.where(func(s *site) bool { return s.returns() && s.atExit.only(deeper) && !changed.has(s) }) {
		if results := s.Instruction.(*ssa.Return).Results; len(results) > 1 && isZero(results[0]) && isError(results[len(results)-1].Type()) && s.Pos().IsValid() {
			c.reportStep("unbalanced", s, "this return gives the caller nothing to undo the lock with, so it stays locked to its thread", "unlock before it", nil)
		}
	}
}

// beforeRestores finds the nodes that lie between a change that has succeeded and the plain call that undoes it.
func (f *function) beforeRestores() nearest {
	var from []step
	for _, state := range f.states(changes) {
		for _, seq := range filter(f.restores(state), func(seq sequence) bool { return !seq.last.deferred() }) {
			if succeeded, _ := seq.first.outcomes(); succeeded != seq.first.site {
				from = append(from, step{site: succeeded})
			}
		}
	}
	return forward(from, func(s *site) bool { return s.has(anyState, changes, closes) })
}

// fails reports whether a return is seen to give an error: a new one, or one that it has just tested.
func fails(ret *ssa.Return) bool {
	if len(ret.Results) == 0 || !isError(ret.Results[len(ret.Results)-1].Type()) || len(ret.Block().Preds) != 1 {
		return false
	}
	before := ret.Block().Preds[0]
	branch, _ := before.Instrs[len(before.Instrs)-1].(*ssa.If)
	if branch == nil {
		return false
	}
	test, _ := branch.Cond.(*ssa.BinOp)
	return returnsError(ret) || test != nil && test.Op == token.NEQ && isError(test.X.Type()) && before.Succs[0] == ret.Block() && !isZero(ret.Results[len(ret.Results)-1])
}

// returnsError reports whether a return is seen to make a new error.
func returnsError(ret *ssa.Return) bool {
	if len(ret.Results) == 0 {
		return false
	}
	call, ok := ret.Results[len(ret.Results)-1].(*ssa.Call)
	return ok && slices.Contains([]string{"errors.New", "fmt.Errorf"}, tableName(calledFunc(&call.Call)))
}

// returnsFunc reports whether a return gives the caller a function, which may be the one that unlocks.
func returnsFunc(ret *ssa.Return) bool {
	return slices.ContainsFunc(ret.Results, func(v ssa.Value) bool { return isFunc(v.Type()) && !isZero(v) })
}

var speaksOfLock = regexp.MustCompile(`(?i)unlock|locked`)

// explained reports whether a comment in the function speaks of staying locked.
func (c *checker) explained(f *function) bool {
	return f.Syntax() != nil && speaksOfLock.MatchString(c.commentsIn(f.Syntax().Pos(), f.Syntax().End()))
}

// commentsOn returns the text of f's doc comment, and of the comments in it.
func (c *checker) commentsOn(f *function) string {
	if f.Syntax() == nil {
		return ""
	}
	return f.doc().Text() + c.commentsIn(f.Syntax().Pos(), f.Syntax().End())
}

// commentsIn returns the text of the comments between two positions.
func (c *checker) commentsIn(from, to token.Pos) string {
	var text strings.Builder
	if file := c.fileAt(from); file != nil {
		first := sort.Search(len(file.Comments), func(i int) bool { return file.Comments[i].Pos() > from })
		for i := first; i < len(file.Comments) && file.Comments[i].Pos() < to; i++ {
			text.WriteString(file.Comments[i].Text())
		}
	}
	return text.String()
}
