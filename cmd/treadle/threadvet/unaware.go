package threadvet

// A function may leave the lock to its callers, but only if they can know of it. In a
// package that neither locks nor speaks of threads, the authors take the state to be the process's:
//
//	// DropCapabilities gives up the privileges that the server does not need.
//	func DropCapabilities() error { return unix.Capset(&header, &none) } // on one thread only

import (
	"fmt"
	"go/ast"
	"regexp"
	"slices"
)

var (
	namesThreads = regexp.MustCompile(`(?i)thread`)
	// These speak of data races, or of a function's name, and not of where a call runs.
	otherThreads = regexp.MustCompile(`(?i)thread[- ]?safe|multi-?thread|threaded|pthread|\w+thread\w*|thread[a-z]{2,}`)
)

func speaksOfThreads(text string) bool {
	return namesThreads.MatchString(text) && (mentionsLock.MatchString(text) || namesThreads.MatchString(otherThreads.ReplaceAllString(text, "")))
}

// findUnaware reports whether the package shows no sign of knowing that goroutines move.
func (c *checker) findUnaware() bool {
	return !c.fact.Locks && !c.fact.LocksMain && !slices.ContainsFunc(c.Files, func(file *ast.File) bool {
		return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool { return speaksOfThreads(group.Text()) })
	})
}

func (c *checker) checkUnaware() {
	for _, f := range c.funcs {
		if !f.exposed() || f.origin.root != f || f.origin.certain() || c.inTest(f.Pos()) || c.callersLock || speaksOfThreads(c.commentsOn(f)) {
			continue
		}
		for _, s := range f.steps(anyState, changes, opens, needsLock, uses) {
			if !c.unaware && (s.Role != changes || f.calledLocked || !f.exported()) || s.held() || f.blamed[s.State] || s.reported || s.Locked || s.Guessed && s.Role != needsLock || s.State == treadleThread || s.has("", startsChild) ||
				s.Role != changes && states[s.State].callersLock && (s.Role == uses || s.State != messages) || s.isBinding() || s.passesOn() {
				continue
			}
			f.blamed[s.State] = true
			problem := fmt.Sprintf("%s, but %s neither locks the thread nor asks its callers to: %s", describe(s.effect), f.Name(), harm(s.effect))
			c.reportStep("thread-state", s, problem, "lock the thread for as long as that is needed, or say in the doc comment that callers must", nil)
		}
	}
}

// passesOn reports whether the step is all the work of its function, which leaves the details to its own caller.
func (s step) passesOn() bool {
	return len(s.in.Params) > 0 && !s.in.does(func(other *site) bool { return other != s.site && other.doesWork() })
}
