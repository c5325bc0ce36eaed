package handle

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"weak"
)

// lap is the number of handles after which the ring reuses a place.
const lap = ringSize * pageSize

func oneP(t *testing.T) {
	procs := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(procs) })
}

func (t *table) oldPages() (n int) {
	for range t.old.Range {
		n++
	}
	return n
}

func (t *table) churn(n int) {
	for range n {
		t.remove(t.add(nil))
	}
}

func TestHandlesCountUpFromOne(t *testing.T) {
	oneP(t)
	var tab table
	for want := uintptr(1); want < 2*lap; want++ {
		if h := tab.add(nil); h != want || tab.count() != uint64(want) {
			t.Fatalf("got handle %d and a count of %d, want %d", h, tab.count(), want)
		}
	}
}

func TestAgainstMap(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var tab table
	r := rand.New(rand.NewPCG(1, 2))
	model := map[uintptr]any{}
	var last uintptr
	for step := range 200_000 {
		if step%20_000 == 0 {
			runtime.GOMAXPROCS(1 + r.IntN(8))
		}
		// Any number at all, or one near the newest, which may be unissued.
		h := uintptr(r.Uint64N(uint64(last + lap)))
		if r.IntN(4) > 0 {
			h = last + 8 - uintptr(r.IntN(32))
		}
		want, live := model[h]
		switch r.IntN(4) {
		case 0:
			v := []any{nil, step, &step, "text"}[r.IntN(4)]
			last = tab.add(v)
			if _, taken := model[last]; taken || last == 0 {
				t.Fatalf("step %d: add gave %d", step, last)
			}
			model[last] = v
		case 1:
			if got, ok := tab.get(h); got != want || ok != live {
				t.Fatalf("step %d: get(%d) = %v, %v; want %v, %v", step, h, got, ok, want, live)
			}
		default:
			if ok := tab.remove(h); ok != live {
				t.Fatalf("step %d: remove(%d) = %v", step, h, ok)
			}
			delete(model, h)
		}
	}
	if _, ok := tab.get(0); ok || tab.remove(0) {
		t.Error("zero is a handle")
	}
	for h, want := range model {
		if got, _ := tab.get(h); got != want || !tab.remove(h) {
			t.Fatalf("handle %d has %v, want %v", h, got, want)
		}
	}
	if kept, left := tab.kept.Load(), tab.oldPages(); kept == 0 || left > len(*tab.cursors.Load()) {
		t.Errorf("%d pages entered the map, and %d are left", kept, left)
	}
}

func TestMemoryFollowsLiveHandles(t *testing.T) {
	oneP(t)
	heap := func() int {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int(m.HeapAlloc)
	}
	const ringBytes, bytesPerHandle = 200 << 10, 600
	tab, stay := new(table), make([]uintptr, 1000)
	start := heap()
	for i := range stay {
		stay[i] = tab.add(nil)
		tab.churn(500)
	}
	if used := heap() - start; used > ringBytes+len(stay)*bytesPerHandle {
		t.Errorf("%d old handles hold %d bytes", len(stay), used)
	}
	for _, h := range stay {
		tab.remove(h)
	}
	if used := heap() - start; used > ringBytes || tab.oldPages() > 0 {
		t.Errorf("no handles hold %d bytes, and %d pages in the map", used, tab.oldPages())
	}
}

func TestDeletedValueIsCollected(t *testing.T) {
	tab, v := new(table), new([100]byte)
	w := weak.Make(v)
	h := tab.add(v)
	if runtime.GC(); w.Value() == nil {
		t.Fatal("a live handle's value was collected")
	}
	tab.remove(h)
	if runtime.GC(); w.Value() != nil {
		t.Error("a deleted handle's value was kept")
	}
	runtime.KeepAlive(tab)
}

// The last handle is deleted after newPage has seen it, and before keep.
func TestPageEmptiedOnItsWayToTheMap(t *testing.T) {
	var tab table
	p := tab.newPage()
	tab.clearBits(p, allSlots)
	if tab.keep(p); tab.oldPages() != 0 {
		t.Error("an empty page stays in the map")
	}
}

// Another goroutine gives the P a page while add is making one.
func TestPageThatItsPDoesNotNeed(t *testing.T) {
	oneP(t)
	var tab table
	p := tab.newPage()
	mine, theirs := p.issue("mine"), tab.add("theirs")
	tab.adopt(p)
	if v, _ := tab.get(mine); v != "mine" || tab.count() != 2 {
		t.Errorf("got %v, and a count of %d", v, tab.count())
	}
	tab.remove(mine)
	tab.remove(theirs)
	if tab.churn(2 * lap); tab.oldPages() != 0 {
		t.Error("slots that will never be issued keep a page alive")
	}
}

func TestRunningOut(t *testing.T) {
	oneP(t)
	var tab table
	tab.pages.Store(uint64(^uintptr(0) / pageSize))
	for range pageSize {
		tab.add("last")
	}
	defer func() {
		if v, _ := tab.get(^uintptr(0)); recover() == nil || v != "last" {
			t.Errorf("add did not panic, or the last handle has %v", v)
		}
	}()
	tab.add(nil)
}

// Goroutines race to look up and delete each other's handles, some of which are
// old enough to be moving to the map, and some of which are not yet issued.
func TestStress(t *testing.T) {
	type value struct{ handle atomic.Uintptr }
	const workers, rounds = 6, 3 * lap
	var (
		tab     table
		shared  [64]atomic.Uintptr
		deleted atomic.Int64
		wg      sync.WaitGroup
	)
	check := func(h uintptr) bool {
		v, ok := tab.get(h)
		if ok {
			if got := v.(*value).handle.Load(); got != h && got != 0 {
				t.Errorf("handle %d has the value of %d", h, got)
			}
		}
		return ok
	}
	remove := func(h uintptr) {
		if tab.remove(h) {
			deleted.Add(1)
		}
		if h != 0 && check(h) {
			t.Errorf("handle %d outlived its deletion", h)
		}
	}
	add := func() uintptr {
		v := new(value)
		h := tab.add(v)
		v.handle.Store(h)
		return h
	}
	for range workers {
		wg.Go(func() {
			var own [lap / workers]uintptr
			for i := range rounds {
				place := &shared[rand.IntN(len(shared))]
				check(place.Load() + uintptr(i%3))
				remove(place.Load())
				remove(place.Swap(add()))

				h := &own[i%len(own)]
				if *h != 0 && !check(*h) {
					t.Errorf("live handle %d was not found", *h)
				}
				remove(*h)
				*h = add()
				if i%100 == 0 {
					runtime.Gosched()
				}
			}
			for _, h := range own {
				remove(h)
			}
		})
	}
	wg.Wait()
	for i := range shared {
		remove(shared[i].Load())
	}
	const made = 2 * workers * rounds
	if deleted.Load() != made || tab.count() != made {
		t.Errorf("%d handles were made, %d counted and %d deleted", made, tab.count(), deleted.Load())
	}
	if largest := tab.pages.Load() * pageSize; largest > made+made/4 {
		t.Errorf("%d handles reached %d", made, largest)
	}
	if left := tab.oldPages(); left > len(*tab.cursors.Load()) {
		t.Errorf("%d pages are left in the map", left)
	}
}
