package threadvet

// Locks nest, and each unlock undoes one of them. A lock too many ties a thread
// to the caller's goroutine for good. An unlock too many undoes the caller's lock:
//
//	runtime.LockOSThread()
//	defer runtime.LockOSThread()

import (
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"sort"

	"golang.org/x/tools/go/ssa"
)

const deferUnlock = "defer runtime.UnlockOSThread after the lock"

func (c *checker) checkBalance() {
	paired := filter(c.funcs, func(f *function) bool { return f.does((*site).isLock) && f.does((*site).isUnlock) })
	unpaired := filter(c.funcs, func(f *function) bool { return f.does((*site).isLock) != f.does((*site).isUnlock) })
	for _, f := range c.funcs {
		c.checkLockCalls(f)
	}
	for _, f := range unpaired {
		c.checkNeverUnlocks(f, len(unpaired) == 1 && len(paired) >= minPaired)
	}
}

func (c *checker) checkLockCalls(f *function) {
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

// checkEarlyReturns reports a return that skips the unlock at the end of f. To
// stay locked is right for a thread that has been changed, and harmless for a
// goroutine that ends.
func (c *checker) checkEarlyReturns(f *function, lock *site) {
	if c.isMain(f) || f.isInit() || c.inTest(f.Pos()) || c.onlyIn(f, place.detached) || f.steps(anyState, changes) != nil {
		return
	}
	returns := f.where(func(s *site) bool { return s.returns() && s.atExit != 0 })
	var last *site
	for _, ret := range returns {
		if last == nil || !ret.Pos().IsValid() || last.Pos().IsValid() && ret.Pos() > last.Pos() {
			last = ret.site // A return with no position is the end of the body.
		}
	}
	if last == nil || !last.atExit.only(level) || returnsError(last.Instruction.(*ssa.Return)) || c.explained(f) ||
		!f.does(func(s *site) bool { return s.isUnlock() && s.Block().Dominates(last.Block()) }) {
		return
	}
	for _, ret := range returns {
		if ret.atExit.only(deeper) && ret.Pos().IsValid() && !returnsFunc(ret.Instruction.(*ssa.Return)) {
			problem := fmt.Sprintf("this return skips the unlock for line %d, so the caller stays locked to its thread", c.line(lock))
			c.reportStep("unbalanced", ret, problem, deferUnlock, nil)
		}
	}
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

// minPaired is how many functions of a package must lock and unlock for one that
// only locks to look like a slip. With fewer, it may as well be meant.
const minPaired = 4

// checkNeverUnlocks reports a lock that outlasts its function for no reason: the
// function has ended what it locked for, or it is the odd one in its package.
func (c *checker) checkNeverUnlocks(f *function, isOdd bool) {
	locks := f.where((*site).isLock)
	leavesState := slices.ContainsFunc(f.summary.Effects, func(e effect) bool { return e.is(anyState, opens, closes, needsMain, startsMain) })
	if len(locks) != 1 || !f.summary.Locks.only(positive) || !f.exposed() || f.origin.root == f && f.origin.certain() || c.inTest(f.Pos()) ||
		leavesState || f.steps(anyState, changes) != nil || f.contains[messages] || mentionsLock.MatchString(f.doc().Text()) || c.explained(f) {
		return
	}
	const problem = "%s never unlocks, %s, so its caller stays locked to its thread"
	if slices.Contains(slices.Collect(maps.Values(f.contains)), true) {
		c.reportStep("unbalanced", locks[0], fmt.Sprintf(problem, f.Name(), "although it ends what it locks for"), deferUnlock, nil)
	} else if isOdd && len(f.sites) > 1 && f.origin.root == f {
		c.reportStep("unbalanced", locks[0], fmt.Sprintf(problem, f.Name(), "unlike the other functions that lock"), deferUnlock, nil)
	}
}

var speaksOfLock = regexp.MustCompile(`(?i)unlock|locked`)

// explained reports whether a comment in the function speaks of staying locked.
func (c *checker) explained(f *function) bool {
	file := c.fileAt(f.Pos())
	if file == nil || f.Syntax() == nil {
		return false
	}
	from := func(pos token.Pos) int {
		return sort.Search(len(file.Comments), func(i int) bool { return file.Comments[i].Pos() > pos })
	}
	return slices.ContainsFunc(file.Comments[from(f.Syntax().Pos()):from(f.Syntax().End())], func(comment *ast.CommentGroup) bool {
		return speaksOfLock.MatchString(comment.Text())
	})
}
