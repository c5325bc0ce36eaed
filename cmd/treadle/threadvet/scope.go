package threadvet

// Some calls reach more threads than their authors mean, and some fewer. Go applies
// Setuid and its like to every thread, whatever the lock, and Linux takes a process ID
// for that of the first thread:
//
//	runtime.LockOSThread()
//	syscall.Setreuid(-1, user) // every goroutine now acts as that user
//	defer syscall.Setreuid(-1, 0)

import "fmt"

func (c *checker) checkScopes() {
	for _, f := range c.funcs {
		all := filter(f.steps(credentials, changesAll), func(s step) bool { return s.source == s.site && s.held() })
		undone := later(filter(all, step.deferred))
		for _, s := range all {
			if undone.has(s.site) && !s.deferred() && !f.blamed[credentials] {
				f.blamed[credentials] = true
				problem := fmt.Sprintf("%s changes the credentials of every thread, and not only of the one that is locked", s.name())
				c.reportStep("thread-state", s, problem, "make the bare system call", nil)
			}
		}
		for _, s := range f.steps(anyState, changesFirst) {
			if s.source == s.site && !c.fact.LocksMain && !speaksOfThreads(c.commentsOn(f)) {
				problem := fmt.Sprintf("%s is given the process's ID, and so changes the %s of the first thread alone", s.name(), s.State)
				c.reportStep("thread-state", s, problem, "change each thread in /proc/self/task", nil)
			}
		}
	}
}
