package thread

import "slices"

// An entry is a queued piece of work:
//
//	post  call
//	f     nil   a post
//	nil   c     a call whose caller waits for it to run
//	f     c     a post whose sender waits for room; never in the ring
type entry struct {
	post    func()
	call    *call
	counted bool // a post that uses up some of the quota
	spare   bool // in the ring, a copy of call.spare that saves the receiver a miss
}

func (e entry) refused() bool { return e.call != nil && e.call.is(refused) }

// keptEntries is how much room an empty list keeps, in entries. More holds on to
// memory after a flood, and less allocates again and again under many callers.
const keptEntries = 4 * QueueLimit

// An entryList is a first-in, first-out list of entries, of any length. Its holder
// guards it.
type entryList struct {
	entries []entry
	head    int
}

func (l *entryList) all() []entry { return l.entries[l.head:] }
func (l *entryList) first() entry { return l.entries[l.head] }
func (l *entryList) len() int     { return len(l.entries) - l.head }

func (l *entryList) push(e entry) {
	if len(l.entries) == cap(l.entries) {
		// Reclaim before growing, or callers that keep timing out on a stuck
		// thread would grow the list without end.
		l.entries = slices.DeleteFunc(slices.Delete(l.entries, 0, l.head), entry.refused)
		l.entries, l.head = slices.Grow(l.entries, len(l.entries)), 0
	}
	l.entries = append(l.entries, e)
}

func (l *entryList) pop() entry {
	e := l.entries[l.head]
	l.entries[l.head] = entry{}
	if l.head++; l.len() == 0 {
		l.entries, l.head = l.entries[:0], 0
		if cap(l.entries) > keptEntries {
			l.entries = nil
		}
	}
	return e
}

// dropRefused removes the refused entries at the front.
func (l *entryList) dropRefused() {
	for l.len() > 0 && l.entries[l.head].refused() {
		l.pop()
	}
}

// live returns the number of entries that have not been refused.
func (l *entryList) live() (n int) {
	for _, e := range l.all() {
		if !e.refused() {
			n++
		}
	}
	return n
}
