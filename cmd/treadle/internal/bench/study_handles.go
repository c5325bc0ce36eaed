package bench

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	cgohandle "github.com/treadle/treadle/cmd/treadle/internal/patch/handle"
	"github.com/treadle/treadle/handle"
	"github.com/treadle/treadle/internal/timing"
)

// A design maps integers to values.
type design interface {
	create(v *int) uintptr
	lookUp(h uintptr) *int // nil if there is none
	remove(h uintptr)
}

// mapDesign is runtime/cgo's, which cannot be used itself: it needs cgo, and it
// panics on a stale handle.
type mapDesign struct {
	values sync.Map
	last   atomic.Uintptr
}

func (d *mapDesign) create(v *int) uintptr {
	h := d.last.Add(1)
	d.values.Store(h, v)
	return h
}

func (d *mapDesign) lookUp(h uintptr) *int {
	v, _ := d.values.Load(h)
	p, _ := v.(*int)
	return p
}

func (d *mapDesign) remove(h uintptr) { d.values.Delete(h) }

// sliceDesign is the post's. The lock is taken for writing only to grow the slice.
type sliceDesign struct {
	mu    sync.RWMutex
	slots []atomic.Pointer[any]
	next  atomic.Uintptr
	free  *sync.Pool // of indexes; if nil, none is used twice
}

func (d *sliceDesign) create(v *int) uintptr {
	var (
		h      uintptr
		reused bool
	)
	if d.free != nil {
		h, reused = d.free.Get().(uintptr)
	}
	if !reused {
		h = d.next.Add(1) - 1
	}
	d.mu.RLock()
	if h >= uintptr(len(d.slots)) {
		d.mu.RUnlock()
		d.grow(h)
		d.mu.RLock()
	}
	boxed := any(v)
	d.slots[h].Store(&boxed)
	d.mu.RUnlock()
	return h
}

func (d *sliceDesign) grow(h uintptr) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if n := uintptr(len(d.slots)); h >= n {
		d.slots = append(d.slots, make([]atomic.Pointer[any], 2*h+1-n)...)
	}
}

func (d *sliceDesign) lookUp(h uintptr) *int {
	d.mu.RLock()
	boxed := d.slots[h].Load()
	d.mu.RUnlock()
	if boxed == nil {
		return nil
	}
	return (*boxed).(*int)
}

func (d *sliceDesign) remove(h uintptr) {
	d.mu.RLock()
	d.slots[h].Store(nil)
	d.mu.RUnlock()
	if d.free != nil {
		d.free.Put(h) //nolint:staticcheck // The design boxes its indexes.
	}
}

type anyDesign struct{}

func (anyDesign) create(v *int) uintptr { return uintptr(handle.NewHandle(v)) }
func (anyDesign) remove(h uintptr)      { handle.Handle(h).Delete() }
func (anyDesign) lookUp(h uintptr) *int {
	v, _ := handle.Handle(h).Lookup()
	p, _ := v.(*int)
	return p
}

type tableDesign struct{ handle.Table[int] }

func (d *tableDesign) create(v *int) uintptr { return uintptr(d.New(v)) }
func (d *tableDesign) remove(h uintptr)      { d.Delete(handle.Handle(h)) }
func (d *tableDesign) lookUp(h uintptr) *int {
	v, _ := d.Get(handle.Handle(h))
	return v
}

// builtDesign is the code that "treadle build" puts behind runtime/cgo.Handle.
type builtDesign struct{ cgohandle.Table }

func (d *builtDesign) create(v *int) uintptr { return d.Add(v) }
func (d *builtDesign) remove(h uintptr)      { d.Remove(h) }
func (d *builtDesign) lookUp(h uintptr) *int {
	v, _ := d.Get(h)
	p, _ := v.(*int)
	return p
}

var staleShare = column{head: "STALE HITS", unit: "stale-share", format: percent}

func handleDesigns() *Experiment {
	with := func(name, about string, d design) variant {
		return variant{name: name, about: about, measure: func(t *trial) error { return cycleHandles(t, d) }}
	}
	return &Experiment{
		Name: "handle-designs", asks: "What is the fastest way to give C a reference to a Go value?",
		source: `"Optimizing CGO handles", by a developer of FrankenPHP (Go CL 600875; i7-11800H)`,
		op:     "a handle's life", rounds: [scales]int{6, 10, 10},
		workers: usually("workers", maxWorkers, 1, min(max(2, runtime.GOMAXPROCS(0)), maxWorkers)),
		size:    knob{"handles", 20_000_000, [scales][]int{{1, 1000}, {1, 1000, 100_000}, {1, 10, 100, 1000, 1e4, 1e5, 1e6, 1e7}}},
		variants: []variant{
			with("sync.Map", "runtime/cgo's design: a counter and a sync.Map", new(mapDesign)),
			with("slice-pool", "a slice of atomic pointers under an RWMutex, and a sync.Pool of free indexes", &sliceDesign{free: new(sync.Pool)}),
			with("slice", "the same without the free list, so the slice only grows", new(sliceDesign)),
			with("treadle-build", "the table that treadle build puts behind runtime/cgo.Handle", new(builtDesign)),
			with("treadle", "handle.NewHandle", anyDesign{}),
			with("treadle-table", "handle.Table", new(tableDesign)),
		},
		columns: []column{bytesPerOp, staleShare},
		published: func(variant string, p Point) string {
			if p.Size > 1 {
				return ""
			} else if p.Workers == 1 {
				return map[string]string{"sync.Map": "449 ns", "slice-pool": "99 ns"}[variant]
			}
			return map[string]string{"sync.Map": "562 ns", "slice-pool": "98 ns", "slice": "252 ns"}[variant]
		},
		conclude: concludeHandles,
		plot:     func(p *page.Page, r *Result) { r.timeCurves(p, r.bySize()) },
	}
}

func concludeHandles(r *Result) {
	least, _ := r.span(sizeOf)
	serial := func(p Point) bool { return p.Size == least && p.Workers == 1 }
	parallel := func(p Point) bool { return p.Size == least && p.Workers > 1 }
	r.find(faster, r.speedUp("slice-pool", "sync.Map", serial), timing.Times, "the slice with a free list was # as fast as sync.Map; published: 4.5x")
	r.find(faster, r.speedUp("slice-pool", "sync.Map", parallel), timing.Times, "in parallel it was # as fast as sync.Map; published: 5.7x")
	r.find(faster, r.speedUp("slice-pool", "slice", parallel), timing.Times, "in parallel the free list made the slice # as fast; published: 2.6x")
	r.find(noClaim, r.speedUp("treadle", "slice-pool", everywhere), timing.Times, "Over all points, Treadle's NewHandle was # as fast as the slice with a free list")
	r.find(noClaim, r.speedUp("treadle-build", "sync.Map", everywhere), timing.Times, "Over all points, the table of treadle build was # as fast as sync.Map")
	r.note("Stale hits: how often a deleted handle found the value of a later one.")
}

// cycleHandles has each worker create its share of the handles, look each up
// and delete each, over and over.
func cycleHandles(t *trial, d design) error {
	share := max(1, t.Size/t.Workers)
	passes := max(1, 20_000/share) // enough to hide the start of the workers
	values, handles := make([][]int, t.Workers), make([][]uintptr, t.Workers)
	for w := range values {
		// The spare room keeps workers off each other's cache lines.
		values[w], handles[w] = make([]int, share), make([]uintptr, share, share+32)
	}
	err := t.warmAndRepeat(t.Workers*share*passes, func() error {
		return together(t.Workers, goroutine, func(w int) error {
			for range passes {
				if !cycle(d, values[w], handles[w]) {
					return errWrongValue
				}
			}
			return nil
		})
	})
	if err == nil {
		t.Samples[0].Extra[staleShare.unit] = staleHits(d)
	}
	return err
}

func cycle(d design, values []int, handles []uintptr) bool {
	for i := range handles {
		handles[i] = d.create(&values[i])
	}
	for i, h := range handles {
		if d.lookUp(h) != &values[i] {
			return false
		}
	}
	for _, h := range handles {
		d.remove(h)
	}
	return true
}

// staleHits returns the share of deleted handles that find a value once another
// handle has been made.
func staleHits(d design) float64 {
	const tries = 1000
	hits, v := 0, new(int)
	for range tries {
		stale := d.create(v)
		d.remove(stale)
		next := d.create(v)
		if d.lookUp(stale) != nil {
			hits++
		}
		d.remove(next)
	}
	return float64(hits) / tries
}
