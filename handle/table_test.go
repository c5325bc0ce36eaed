package handle

import (
	"maps"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/treadle/treadle/internal/rt"
)

func mustMiss[T any](t *testing.T, table *Table[T], h Handle) {
	if v, ok := table.Get(h); ok || v != nil {
		t.Fatalf("Get(%#x) = %v, %v", h, v, ok)
	}
	if v, ok := table.t.get(h); ok || v != nil {
		t.Fatalf("get(%#x) = %v, %v", h, v, ok)
	}
	if v, ok := table.Delete(h); ok || v != nil {
		t.Fatalf("Delete(%#x) = %v, %v", h, v, ok)
	}
}

func TestAgainstAMap(t *testing.T) {
	bothWays(t, func(t *testing.T, table *Table[int]) {
		var (
			random = rand.New(rand.NewPCG(1, 2))
			other  Table[int]
			model  = map[Handle]*int{}
			issued = map[Handle]bool{}
			live   []Handle
			dead   = []Handle{0}
			target int
		)
		for i := range scale(200_000) {
			if i%1000 == 0 {
				target = 1 << random.IntN(11)
				if got := maps.Collect(table.All()); !maps.Equal(got, model) || table.Len() != len(model) {
					t.Fatalf("All gave %d handles and Len %d, want %d", len(got), table.Len(), len(model))
				}
				if random.IntN(8) == 0 {
					table.Clear()
					other.Clear()
					clear(model)
					dead, live = append(dead, live...), nil
				}
			}
			if random.IntN(2*target) >= len(live) {
				h := table.New(&i)
				if issued[h] {
					t.Fatalf("%#x was issued twice", h)
				}
				issued[h], model[h], live = true, &i, append(live, h)
				mustMiss(t, &other, h)
				mustMiss(t, table, other.New(&i))
			} else {
				j := random.IntN(len(live))
				h := live[j]
				if v, ok := table.Get(h); !ok || v != model[h] {
					t.Fatalf("Get(%#x) = %p, %v, want %p", h, v, ok, model[h])
				}
				if v, ok := table.Delete(h); !ok || v != model[h] {
					t.Fatalf("Delete(%#x) = %p, %v, want %p", h, v, ok, model[h])
				}
				delete(model, h)
				live[j] = live[len(live)-1]
				dead, live = append(dead, h), live[:len(live)-1]
			}
			mustMiss(t, table, dead[len(dead)-1])
			mustMiss(t, table, dead[random.IntN(len(dead))])
		}
	})
}

func TestGarbageFindsNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, table *Table[int]) {
		mustMiss(t, table, 0)
		mustMiss(t, table, new(Table[int]).New(nil))
		for range 500 {
			table.New(nil)
		}
		n := 0
		for h := range table.All() {
			if n++; n%2 == 0 {
				table.Delete(h)
			}
		}
		live := maps.Collect(table.All())
		try := func(h Handle) {
			if _, ok := live[h]; !ok {
				mustMiss(t, table, h)
			}
		}
		// The keys of idle slots are the best guesses: they are in the table's memory.
		for i := range table.t.dir.len() {
			key := table.t.dir.slot(i).key.load()
			try(key)
			for bit := range bits.UintSize {
				try(key ^ 1<<bit)
			}
		}
		random := rand.New(rand.NewPCG(3, 4))
		for i := range Handle(5000) {
			try(i)
			try(-i)
			try(Handle(random.Uint64()))
		}
		if table.Len() != 250 {
			t.Errorf("Len = %d, want 250", table.Len())
		}
	})
}

func TestAllStopsAndAllowsChange(t *testing.T) {
	var table Table[int]
	seen := map[Handle]int{}
	for i := range 100 {
		seen[table.New(&i)] = 0
	}
	for range table.All() {
		break // The runtime panics if All goes on.
	}
	for h, v := range table.All() {
		if v != nil {
			seen[h]++
		}
		table.Delete(h)
		table.New(nil)
		table.New(nil)
	}
	for h, n := range seen {
		if n != 1 {
			t.Errorf("%#x came %d times", h, n)
		}
	}
}

// Workers swap handles through a few mailboxes, so each is looked up and deleted
// by several at once, beside Clear, collection and a changing GOMAXPROCS.
func TestStress(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	type item struct {
		handle  atomic.Uintptr // once known
		deleted atomic.Int32
	}
	bothWays(t, func(t *testing.T, table *Table[item]) {
		var (
			boxes   [8]atomic.Uintptr
			made    [4][]Handle
			workers sync.WaitGroup
			done    = make(chan struct{})
		)
		check := func(h Handle, it *item) {
			if owner := Handle(it.handle.Load()); owner != h && owner != 0 {
				t.Errorf("%#x found the value of %#x", h, owner)
			}
		}
		remove := func(h Handle) {
			if it, ok := table.Delete(h); ok {
				if check(h, it); it.deleted.Add(1) > 1 {
					t.Errorf("two deletes of %#x won", h)
				}
			}
		}
		for w := range made {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(5, uint64(w)))
				for range scale(100_000) {
					it := new(item)
					h := table.New(it)
					it.handle.Store(uintptr(h))
					made[w] = append(made[w], h)
					remove(Handle(boxes[random.IntN(len(boxes))].Swap(uintptr(h))))
					h = Handle(boxes[random.IntN(len(boxes))].Load())
					if it, ok := table.Get(h); ok {
						check(h, it)
						remove(h)
					}
				}
			})
		}
		go func() { workers.Wait(); close(done) }()
		for i := 0; i < 20 && !closed(done); i++ {
			runtime.GOMAXPROCS(1 + (i+1)%4)
			for h, it := range table.All() {
				check(h, it)
			}
			table.Clear()
			runtime.GC()
		}
		<-done

		mustBeDistinct(t, made[:])
		for i := range boxes {
			remove(Handle(boxes[i].Load()))
		}
		mustBeIdle(t, &table.t)
	})
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// mustBeIdle checks that each slot is empty, and on exactly one list.
func mustBeIdle[T any](t *testing.T, table *table[*T]) {
	t.Helper()
	heads := []Handle{table.free.load(), table.spent.load(), table.reusable.load()}
	for _, c := range table.caches.all() {
		heads = append(heads, c.free.first, c.spent.first, c.taken)
	}
	seen := map[uintptr]bool{}
	for _, h := range heads {
		for ; h != 0; h = table.at(h).key.load() {
			if seen[h.index()] || table.at(h).val != nil {
				t.Fatalf("slot %d is listed twice, or holds a value", h.index())
			}
			seen[h.index()] = true
		}
	}
	if len(seen) != int(table.dir.len()) {
		t.Errorf("%d of %d slots are on a list", len(seen), table.dir.len())
	}
}

func TestOneOfRacingDeletesWins(t *testing.T) {
	bothWays(t, func(t *testing.T, table *Table[int]) {
		hs := make([]Handle, scale(100_000))
		for i := range hs {
			hs[i] = table.New(nil)
		}
		var (
			wg   sync.WaitGroup
			wins atomic.Int64
		)
		for range 4 {
			wg.Go(func() {
				for _, h := range hs {
					if _, ok := table.Delete(h); ok {
						wins.Add(1)
					}
				}
			})
		}
		if wg.Wait(); wins.Load() != int64(len(hs)) {
			t.Errorf("%d deletes won %d handles", wins.Load(), len(hs))
		}
		mustBeIdle(t, &table.t)
	})
}

// An interface is two words, and must never come back as one word of each of two.
func TestUntypedValuesAreNeverTorn(t *testing.T) {
	var (
		latest atomic.Uintptr
		done   = make(chan struct{})
		number = new(int)
		text   = new(string)
	)
	go func() {
		defer close(done)
		for i := range scale(300_000) {
			h := NewHandle([]any{number, text}[i%2])
			latest.Store(uintptr(h))
			h.Delete()
		}
	}()
	for !closed(done) {
		if v, ok := Handle(latest.Load()).Lookup(); ok && v != number && v != text {
			t.Errorf("got %T(%p)", v, v)
			<-done
		}
	}
}

func TestCachesFollowUse(t *testing.T) {
	if !rt.CanPin {
		t.Skip("no table has caches in this build")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var table Table[int]
	// addAt makes an add that ends a count, which began at the given time.
	addAt := func(since int64) int {
		table.t.adds.store(busyAdds - 1)
		table.t.since.Store(since)
		table.t.noteUncached()
		return len(table.t.caches.all())
	}
	if n := addAt(rt.Nanotime() - int64(busyTime)); n != 0 {
		t.Errorf("a quiet table has %d caches", n)
	}
	for _, procs := range []int{1, 3} {
		runtime.GOMAXPROCS(procs)
		if n := addAt(rt.Nanotime() + 1e12); n != procs {
			t.Errorf("a busy table has %d caches for %d Ps", n, procs)
		}
	}
}
