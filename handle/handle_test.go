package handle

import (
	"os"
	"reflect"
	"runtime"
	"testing"
	"unsafe"
	"weak"

	"github.com/treadle/treadle/internal/rt"
	"github.com/treadle/treadle/internal/test/testutil"
)

func TestMain(m *testing.M) { os.Exit(testutil.NoLeaks(m.Run())) }

// scale returns n, or a tenth of it where tests run slowly.
func scale(n int) int {
	if testing.Short() || rt.Race {
		return n / 10
	}
	return n
}

// bothWays runs f on a quiet table and on one with caches, since whether a
// table gets them otherwise depends on the speed of the machine.
func bothWays[T any](t *testing.T, f func(*testing.T, *Table[T])) {
	t.Run("quiet", func(t *testing.T) { f(t, new(Table[T])) })
	t.Run("busy", func(t *testing.T) {
		if !rt.CanPin {
			t.Skip("no table has caches in this build")
		}
		table := new(Table[T])
		table.t.addCaches(runtime.GOMAXPROCS(0))
		f(t, table)
	})
}

func TestValuesOfEveryKind(t *testing.T) {
	before := Len()
	values := []any{nil, 0, 42, "text", (*int)(nil), new(int), []int{1}, map[int]int{1: 2}, struct{}{}, [3]float64{1, 2, 3}}
	var hs []Handle
	for _, v := range values {
		hs = append(hs, NewHandle(v))
	}
	if got := Len() - before; got != len(values) {
		t.Errorf("Len rose by %d, want %d", got, len(values))
	}
	runtime.GC()
	for i, h := range hs {
		if got, ok := h.Lookup(); !ok || !reflect.DeepEqual(got, values[i]) || !reflect.DeepEqual(h.Value(), got) {
			t.Errorf("Lookup = %#v, %v, want %#v", got, ok, values[i])
		}
		h.Delete()
	}
	if Len() != before {
		t.Errorf("Len = %d, want %d", Len(), before)
	}
}

func TestMisusePanicsAsInRuntimeCgo(t *testing.T) {
	const want = "runtime/cgo: misuse of an invalid Handle"
	deleted := NewHandle(1)
	deleted.Delete()
	defer NewHandle(2).Delete()
	for name, h := range map[string]Handle{"zero": 0, "deleted": deleted, "garbage": 12345, "a table's": new(Table[int]).New(nil)} {
		if got := testutil.Recovered(func() { h.Value() }); got != want {
			t.Errorf("Value of %s handle panicked with %v", name, got)
		}
		if got := testutil.Recovered(h.Delete); got != want {
			t.Errorf("Delete of %s handle panicked with %v", name, got)
		}
		if v, ok := h.Lookup(); v != nil || ok {
			t.Errorf("Lookup of %s handle = %v, %v", name, v, ok)
		}
	}
}

// runtime/cgo's small numbers fit these types, so a program may have used one.
func TestNarrowedHandlesFindNoOtherValue(t *testing.T) {
	var table Table[int]
	var own, global []Handle
	for i := range 3000 {
		own, global = append(own, table.New(&i)), append(global, NewHandle(i))
		defer global[i].Delete()
	}
	for name, narrow := range map[string]func(Handle) Handle{
		"double":   func(h Handle) Handle { return Handle(float64(h)) },
		"int":      func(h Handle) Handle { return Handle(int32(h)) },
		"unsigned": func(h Handle) Handle { return Handle(uint32(h)) },
		"short":    func(h Handle) Handle { return Handle(uint16(h)) },
		"47 bits":  func(h Handle) Handle { return Handle(uint64(h) % (1 << 47)) },
	} {
		for i := range own {
			_, inTable := table.Get(narrow(own[i]))
			_, isGlobal := narrow(global[i]).Lookup()
			if want := is64 == 0 && name != "short"; inTable != want || isGlobal != want {
				t.Fatalf("as a %s, handles %#x and %#x were found: %v and %v", name, own[i], global[i], inTable, isGlobal)
			}
		}
	}
}

// A fault while pinned would be fatal, not a panic.
func TestNilTablePanicsRecoverably(t *testing.T) {
	var table *Table[int]
	for _, f := range []func(){func() { table.New(nil) }, func() { table.Get(1) }, func() { table.Delete(1) }} {
		if _, ok := testutil.Recovered(f).(runtime.Error); !ok {
			t.Error("no run-time panic")
		}
	}
}

func TestNoAllocation(t *testing.T) {
	v := new(int)
	bothWays(t, func(t *testing.T, table *Table[int]) {
		// The mean is rounded down, which allows for the tables' first growth.
		if n := testing.AllocsPerRun(200, func() {
			for range 100 {
				h, g := table.New(v), NewHandle(v)
				table.Get(h)
				table.Delete(h)
				g.Value()
				g.Delete()
			}
		}); n != 0 {
			t.Errorf("%v allocations in 100 cycles", n)
		}
	})
}

func TestDeletedValuesAreCollected(t *testing.T) {
	type big [64]byte
	bothWays(t, func(t *testing.T, table *Table[big]) {
		a, b, c := new(big), new(big), new(big)
		refs := []weak.Pointer[big]{weak.Make(a), weak.Make(b), weak.Make(c)}
		h, g := table.New(a), NewHandle(b)
		table.New(c)
		a, b, c = nil, nil, nil //nolint:ineffassign // Unoptimized code may keep them alive.
		for i, drop := range []func(){func() { table.Delete(h) }, g.Delete, table.Clear} {
			if runtime.GC(); refs[i].Value() == nil {
				t.Errorf("value %d was collected while its handle was live", i)
			}
			drop()
			if runtime.GC(); refs[i].Value() != nil {
				t.Errorf("value %d outlived its handle", i)
			}
		}
		runtime.KeepAlive(table)
	})
}

func TestDroppedTableIsCollected(t *testing.T) {
	type conn struct{ table Table[conn] }
	ref := func() weak.Pointer[conn] {
		c := new(conn)
		c.table.New(c)
		return weak.Make(c)
	}()
	if runtime.GC(); ref.Value() != nil {
		t.Error("a table that only its own handle refers to is still there")
	}
}

func TestLayout(t *testing.T) {
	if got := unsafe.Sizeof(cache{}); got != rt.CacheLine {
		t.Errorf("a cache takes %d bytes, want %d", got, rt.CacheLine)
	}
	if got := unsafe.Sizeof(slot[any]{}); got != 3*ptrSize {
		t.Errorf("an untyped slot takes %d bytes, but load and store assume three words", got)
	}
}
