package affinity

import "github.com/treadle/treadle/internal/placement/cpuset"

// An ownership tells the threads that a Mover may move from those that the user has
// pinned with a system call. The OS keeps one mask for a thread, whoever set it, so
// the mask is all that there is to go by. The first row that fits decides:
//
//	the thread's mask is                            so it is
//	the whole allowed set                           ours: that is no pin
//	as when we last found it to be the user's       the user's, though it may now equal ours
//	the current one                                 ours
//	the previous one, on a thread not yet seen      ours: it was born during the move
//	any other                                       the user's
//
// Threads that PinThread holds are in the record, and no sweep asks about them.
type ownership struct {
	allowed  cpuset.Set
	current  cpuset.Set // the mask in force; the allowed set when wide
	previous cpuset.Set // the mask before the last move; empty once another sweep has followed

	// seen holds the threads of the last sweep: the mask if it is the user's, or else empty.
	seen map[int]cpuset.Set
}

// ours judges a thread by its mask, as the table says.
func (o *ownership) ours(task int, mask cpuset.Set) bool {
	userMask, seen := o.seen[task]
	switch mask {
	case o.allowed:
		return true
	case userMask:
		return false
	}
	return mask == o.current || !seen && mask == o.previous
}

// oursDuring is ours for a sweep to target, which can meet two more masks of ours. One
// is cut, the current mask as a change from outside has cut it down. The other is target,
// on a thread that appeared late, as the child of one that has moved already.
func (o *ownership) oursDuring(task int, mask, target, cut cpuset.Set, late bool) bool {
	userMask, seen := o.seen[task]
	return o.ours(task, mask) || mask != userMask && (mask == cut || !seen && late && mask == target)
}

// moved records a whole sweep to target, and reports whether that is a new mask.
func (o *ownership) moved(target cpuset.Set, seen map[int]cpuset.Set) (changed bool) {
	o.seen, o.previous = seen, cpuset.Empty
	if changed = target != o.current; changed {
		o.previous, o.current = o.current, target
	}
	return changed
}

// partlyMoved records a sweep that failed after some threads had moved. Any of ours may
// now have either mask, as a thread that was born during a move may.
func (o *ownership) partlyMoved(target cpuset.Set) {
	o.previous = target
	for task, userMask := range o.seen {
		if userMask == cpuset.Empty {
			delete(o.seen, task)
		}
	}
}
