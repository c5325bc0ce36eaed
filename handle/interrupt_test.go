//go:build race

package handle

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// An interrupted run does random operations on a real table. Between any two
// memory accesses of one, others may run from start to end, as they could on
// another thread. Those may be interrupted in turn.
type interrupted struct {
	Table[int]
	random *rand.Rand
	depth  int // of interruptions

	values map[Handle]*int // of every handle that was issued
	live   []Handle        // those that no remove has been started for
	winner map[Handle]bool // those that a remove has succeeded for
	recent Handle          // the subject of the operation that was last started
	faults []string        // reported later, since the goroutine may be pinned
}

const maxDepth = 2

func newInterrupted(seed uint64) *interrupted {
	return &interrupted{random: rand.New(rand.NewPCG(seed, 0)), values: map[Handle]*int{}, winner: map[Handle]bool{}}
}

func (r *interrupted) fault(format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf(format, args...))
}

func (r *interrupted) interrupt() {
	if r.depth == maxDepth || r.random.IntN(8<<(3*r.depth)) != 0 {
		return
	}
	r.depth++
	for range 1 << r.random.IntN(7) {
		r.operate()
	}
	r.depth--
}

// choose returns a handle, often the one that the interrupted operation has.
func (r *interrupted) choose() Handle {
	if r.random.IntN(3) > 0 && len(r.live) > 0 {
		r.recent = r.live[r.random.IntN(len(r.live))]
	}
	return r.recent
}

func (r *interrupted) operate() {
	switch n := r.random.IntN(10); {
	case n < 4 && len(r.live) < 24:
		r.add()
	case n < 7:
		r.remove(r.choose())
	case n < 8:
		r.get(r.choose(), r.Get)
	case n < 9:
		r.get(r.choose(), r.t.get)
	default: // Look as Len does, which finds a handle before New has returned it.
		for i := range r.t.dir.len() {
			if s := r.t.dir.slot(i); s.key.v != 0 && Handle(s.key.v).index() == i && s.val == nil {
				r.fault("slot %d is live and has no value", i)
			}
		}
	}
}

func (r *interrupted) add() {
	// It must not have to wait for the operation that it interrupted.
	if r.t.mu.TryLock() {
		r.t.mu.Unlock()
	} else if r.t.free.v == 0 {
		return
	} else {
		defer func(depth int) { r.depth = depth }(r.depth)
		r.depth = maxDepth // Nobody else may take the free slot.
	}
	v := new(int)
	r.t.adds.v = 0 // Interruptions would share a P's cache, as threads cannot.
	h := r.New(v)
	if r.values[h] != nil {
		r.fault("%#x was issued twice", h)
	}
	r.values[h], r.live = v, append(r.live, h)
}

func (r *interrupted) remove(h Handle) {
	wasLive := slices.Contains(r.live, h)
	r.live = slices.DeleteFunc(r.live, func(live Handle) bool { return live == h })
	v, ok := r.Delete(h)
	if ok && (r.winner[h] || v != r.values[h]) || !ok && wasLive && !r.winner[h] {
		r.fault("Delete(%#x) = %p, %v; its value is %p, and another won: %v", h, v, ok, r.values[h], r.winner[h])
	}
	r.winner[h] = r.winner[h] || ok
}

func (r *interrupted) get(h Handle, get func(Handle) (*int, bool)) {
	wasDead := r.winner[h]
	v, ok := get(h)
	if ok && (wasDead || v != r.values[h]) || !ok && slices.Contains(r.live, h) {
		r.fault("Get(%#x) = %p, %v; its value is %p, and it was dead: %v", h, v, ok, r.values[h], wasDead)
	}
}

// checkSlots checks that each slot is either live or on one list.
func (r *interrupted) checkSlots() {
	n := uintptr(len(r.live))
	for _, list := range []*word{&r.t.free, &r.t.spent, &r.t.reusable} {
		for h := Handle(list.v); h != 0 && n <= r.t.dir.len(); h = Handle(r.t.at(h).key.v) {
			n++
		}
	}
	if n != r.t.dir.len() {
		r.fault("%d of %d slots are accounted for", n, r.t.dir.len())
	}
}

func TestInterruptedAnywhere(t *testing.T) {
	defer func() { betweenAccesses = nil }()
	for seed := range uint64(200) {
		r := newInterrupted(seed)
		betweenAccesses = r.interrupt
		for i := 0; i < 40 && r.faults == nil; i++ {
			r.operate()
			r.checkSlots()
		}
		if r.faults != nil {
			t.Fatalf("seed %d: %s", seed, r.faults[0])
		}
	}
}

// A slot that is freed while the extent is being renewed can spend its share of
// the new extent at once. It must not then be taken for one that is reusable.
func TestInterruptedWhileRenewing(t *testing.T) {
	defer func() { betweenAccesses = nil }()
	r := newInterrupted(0)
	betweenAccesses = func() {
		if r.t.mu.TryLock() {
			r.t.mu.Unlock()
		} else if r.depth == 0 && r.t.spent.v != 0 && len(r.live) > 0 {
			r.depth++
			for r.remove(r.live[0]); r.t.free.v != 0; r.remove(r.live[len(r.live)-1]) {
				r.add()
			}
			r.depth--
		}
	}
	for range 2000 {
		if r.add(); len(r.live) > 4 {
			r.remove(r.live[len(r.live)-1])
		}
	}
	if r.faults != nil {
		t.Fatal(r.faults[0])
	}
}
