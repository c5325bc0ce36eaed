// The controller's place in the run queues, added to the runtime by "treadle build".
//
// Behind every busy goroutine, the controller could take seconds over a trial of a
// few milliseconds. So while it is runnable it is at the head of the global queue and
// nowhere else, and each P looks there first. That queue is never searched, since it
// can be long and all Ps need its lock.
//
//	runqput, globrunqput   put it at the head
//	injectglist            takes it out of the batch, and does the same
//	globrunqputhead        puts others second
//
// No other batch can hold it: those come from the Ps' queues, or are of user goroutines.
//
// Safety. runqput may already take sched.lock and use the global queue, when the P's
// overflows, and its callers wake a P either way. The controller starves nobody
// because it mostly sleeps, so it must not wait in a loop on Gosched while it is awake.
// That rules out os.Exit, which waits in that way for the runtime's own exit hooks.

package runtime

// treadleGoesFirst reports whether gp is the controller. Once that has ended, its g
// may be another's.
func treadleGoesFirst(gp *g) bool { return gp == treadleAgent.g && treadleAgent.awake.Load() }

// treadleControllerIsFirst looks at the global queue. Without sched.lock it is a hint.
func treadleControllerIsFirst() bool {
	head := sched.runq.head.ptr()
	return head != nil && treadleGoesFirst(head)
}

func treadlePutFirst(controller *g) {
	lock(&sched.lock)
	globrunqputhead(controller)
	unlock(&sched.lock)
}

// treadlePutSecond puts gp behind the controller. The caller holds sched.lock.
func treadlePutSecond(gp *g) {
	controller := sched.runq.pop()
	sched.runq.push(gp)
	sched.runq.push(controller)
}

// treadleSiftBatch moves the controller from q to its place, and reports whether it was in q.
func treadleSiftBatch(q *gQueue) (found bool) {
	if !treadleAgent.awake.Load() {
		return false
	}
	for range q.size {
		if gp := q.pop(); treadleGoesFirst(gp) {
			treadlePutFirst(gp)
			found = true
		} else {
			q.pushBack(gp)
		}
	}
	return found
}

// treadleTakeController returns the controller if it is waiting to run, and otherwise nil.
func treadleTakeController() (controller *g) {
	if !treadleControllerIsFirst() {
		return nil
	}
	lock(&sched.lock)
	if treadleControllerIsFirst() {
		controller = globrunqget()
	}
	unlock(&sched.lock)
	return controller
}

// treadleStandAside keeps the controller, if that is the caller, from going ahead of the
// goroutine that is ending the program.
func treadleStandAside() {
	if treadleIsController() {
		treadleAgent.awake.Store(false)
	}
}
