package handle

// The shared lists are lock-free stacks, linked through the keys of idle slots.
//
// They need no tag against the ABA problem, because a link is a handle, and a
// handle enters a given list at most once: what is popped is never pushed back.
// So if the head is unchanged, so is everything below it.

const (
	// A table renews its extent, rather than grow, once one slot in spentShare is
	// spent. That bounds both the idle memory and the handle values skipped.
	spentShare = 8

	// maxGrowth is the most slots added at once, which bounds add's pause.
	maxGrowth = 4096
)

// push puts on list a chain of slots that the caller owns.
func (t *table[V]) push(list *word, first Handle, last *slot[V]) {
	for {
		head := list.load()
		last.key.store(head)
		if list.compareAndSwap(head, first) {
			return
		}
	}
}

// pop takes a chain of at most n slots from list. It returns 0 if there are none.
func (t *table[V]) pop(list *word, n int) Handle {
	for {
		first := list.load()
		if first == 0 {
			return 0
		}
		// If the list changes, these keys may be any of the table's handles. That
		// is harmless, since the swap then fails.
		last := t.at(first)
		rest := last.key.load()
		for i := 1; i < n && rest != 0; i++ {
			last = t.at(rest)
			rest = last.key.load()
		}
		if list.compareAndSwap(first, rest) {
			last.key.store(0)
			return first
		}
	}
}

// popUsable returns a chain of at most n unused handles, or 0.
func (t *table[V]) popUsable(n int) Handle {
	if h := t.pop(&t.free, n); h != 0 {
		return h
	}
	first := t.pop(&t.reusable, n)
	if first == 0 {
		return 0
	}
	e := extent(t.extent.Load()) // After the pop, so it is newer than all of them.
	for s := t.at(first); s.key.load() != 0; {
		next := s.key.load()
		s.key.store(e.first(next))
		s = t.at(next)
	}
	return e.first(first)
}

// take returns an unused handle and its slot, which the caller then owns, or nil
// if there is none. The caller is pinned, and c may be nil.
func (t *table[V]) take(c *cache) (Handle, *slot[V]) {
	var single Handle
	from := &single
	switch {
	case c == nil:
		single = t.popUsable(1)
	case c.free.n > 0:
		from = &c.free.first
		c.free.n--
	default:
		from = &c.taken
		if c.taken == 0 {
			c.taken = t.popUsable(batch)
		}
	}
	h := *from
	if h == 0 {
		return 0, nil
	}
	s := t.at(h)
	*from = s.key.load()
	return h, s
}

// release is remove's slow path. It puts away s, whose handle was h, to be used
// for next, or as spent if that is 0. The caller is pinned, and c may be nil.
func (t *table[V]) release(c *cache, s *slot[V], h, next Handle) {
	switch {
	case c == nil && next != 0:
		t.push(&t.free, next, s)
	case c == nil:
		t.push(&t.spent, h, s)
		t.nspent.Add(1)
	case next != 0:
		c.free.push(next, &s.key)
		t.push(&t.free, c.free.first, t.at(c.free.last))
		c.free = chain{}
	default:
		if c.spent.push(h, &s.key); c.spent.n == batch {
			t.push(&t.spent, c.spent.first, t.at(c.spent.last))
			t.nspent.Add(batch)
			c.spent = chain{}
		}
	}
}

// replenish makes slots available, unless another goroutine just has.
func (t *table[V]) replenish() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.free.load() != 0 || t.reusable.load() != 0 {
		return
	}
	if t.nspent.Load() > t.renewAfter() {
		t.renew()
	} else {
		t.grow()
	}
}

// renewAfter returns how many slots must be spent for the table to renew its extent.
// With 32 bits, values are scarcer than memory, so half of each extent must be used.
func (t *table[V]) renewAfter() int64 {
	if size := t.dir.len(); is64 == 1 || size == 0 || uint64(size) > 1<<(maxWidth-1) {
		return int64(size / spentShare)
	}
	return 1 << extent(t.extent.Load()).width() / 2
}

// renew puts the spent slots back to work. Each extent is twice the last, so a
// busy table soon stops coming here, and a brief one wastes few values.
func (t *table[V]) renew() {
	old := extent(t.extent.Load())
	e := newExtent(old.width(), max(old.width(), min(old.sizeBits()+1, maxExtentBits)))
	t.nspent.Store(0)
	spent := t.spent.swap(0) // Before e is in use, or a slot could become reusable after spending it.
	t.extent.Store(uint64(e))
	t.reusable.store(spent)
}

// grow adds a block of slots. Its size is a power of two that divides the
// table's, so a block never straddles two widths.
func (t *table[V]) grow() {
	size := t.dir.len()
	e := extent(t.extent.Load())
	switch {
	case size == 0:
		e = newExtent(pageBits, pageBits)
	case size == 1<<e.width():
		e = newExtent(e.width()+1, e.width()+1+headStartBits)
	}

	block := make([]page[V], min(max(1<<e.width()/8, pageSlots), maxGrowth)/pageSlots)
	first := e.base() + Handle(size<<oddBits+oddBits)
	next := first
	for n := range block {
		for i := range pageSlots {
			next += 1 << oddBits
			block[n][i].key.store(next)
		}
	}
	last := &block[len(block)-1][pageSlots-1]
	last.key.store(0)

	t.extent.Store(uint64(e))
	t.dir.extend(block)
	t.push(&t.free, first, last)
}
