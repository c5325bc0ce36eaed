package threadvet

// Some calls reach more threads than their authors mean, and some fewer. Go applies
// Setuid and its like to every thread, whatever the lock, and Linux takes a process ID
// for that of the first thread:
//
//	runtime.LockOSThread()
//	syscall.Setreuid(-1, user) // every goroutine now acts as that user
//	defer syscall.Setreuid(-1, 0)

import (
	"fmt"
	"regexp"
)

var keepsWayBack = regexp.MustCompile(`Set(e|re|res)[ug]id$`)

func (c *checker) checkScopes() {
	for _, f := range c.funcs {
		all := filter(f.steps(credentials, changesAll), func(s step) bool { return s.source == s.site && s.held() })
		undone := later(filter(all, step.deferred))
		// A function that stays locked for a change that can be undone means it for its caller alone.
		lends := f.does((*site).isLock) && !f.does((*site).isUnlock) && f.steps("", startsChild, replacesSelf) == nil && f.steps(anyState, changes) == nil
		for _, s := range all {
			if (undone.has(s.site) || lends && keepsWayBack.MatchString(s.name())) && !s.deferred() && !f.blamed[credentials] {
				f.blamed[credentials] = true
				problem := fmt.Sprintf("%s changes the credentials of every thread, and not only of the one that is locked", s.name())
				c.reportStep("thread-state", s, problem, "make the bare system call", nil)
			}
		}
		c.checkConfinement(f)
		for _, s := range f.steps(anyState, changesFirst) {
			if s.source == s.site && !c.fact.LocksMain && !speaksOfThreads(c.commentsOn(f)) {
				problem := fmt.Sprintf("%s is given the process's ID, and so changes the %s of the first thread alone", s.name(), s.State)
				c.reportStep("thread-state", s, problem, "change each thread in /proc/self/task", nil)
			}
		}
	}
}

// checkConfinement reports a program that restricts its main thread, and starts no other program from there.
func (c *checker) checkConfinement(f *function) {
	if !c.isMain(f) || f.blamed[restrictions] || f.steps("", replacesSelf, startsChild) != nil || f.steps(restrictions, closes) != nil {
		return
	}
	for _, s := range f.steps(restrictions, changes) {
		if !s.reported && (s.name() == "SYS_SECCOMP" || s.name() == "SYS_LANDLOCK_RESTRICT_SELF") {
			problem := s.name() + " restricts one thread, and the program's other goroutines run on threads that are free"
			c.reportStep("thread-state", s, problem, "ask for every thread, with a TSYNC flag or syscall.AllThreadsSyscall", nil)
		}
	}
}
