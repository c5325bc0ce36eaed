package headers

import (
	"math"
	"reflect"
	"testing"
	"unsafe"

	"github.com/treadle/treadle/ccall"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func newWorkers(t *testing.T) *ccall.Workers {
	w, err := ccall.NewWorkers(ccall.WorkersConfig{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

func TestDeclarations(t *testing.T) {
	equal(t, Length("four"), 4)
	equal(t, First()+10*Second()+100*One(), 121)
	equal(t, Renamed(1)+RenamedV2(1), 6)
	equal(t, Loaded(3), -3)
	equal(t, Adder() != nil, true)
	equal(t, Greeting(), "hello")
	equal(t, WordFor(0), "none") // Its parameter has no name.
	equal(t, *NameOf(1), 'b')
}

func TestRefinements(t *testing.T) {
	var count Count = Sum([]Byte{1, 2, 3})
	equal(t, count, uint(6))
	equal(t, MakeId(), [4]byte{1, 2, 3, 4})
	equal(t, Visit(func(x int32) int32 { return 2 * x }), 41)

	// These keep the wrapper that the pattern gave them.
	sum, err := OffloadAdd(t.Context(), newWorkers(t), 1, 2)
	equal(t, err, nil)
	equal(t, sum, Add(1, 2))
	var b ccall.Batch
	call := AddNegate(&b, 4)
	b.Run()
	equal(t, call.Result(), Negate(4))
}

func TestTypes(t *testing.T) {
	equal(t, Next(GREEN), BLUE)
	equal(t, SameFlag(FLAG_TOP), uint32(1<<31))
	equal(t, Swap(Point{X: 1, Y: 2}), Point{X: 2, Y: 1})
	equal(t, Walk(&Node{Next: nil, At: [2]Point{1: {Y: 8}}}), 8)
	equal(t, IntOf(WordOf(5)), 5)
	equal(t, RefN(RefNew()), 7)
	var stat Stat_
	Stat(&stat)
	equal(t, stat.Size, 9)
	equal(t, reflect.TypeFor[Timeval]().Field(0).Name, "tv_sec") // It is not the library's own, so it is left to cgo.
	var both [2]int32
	Pair(&both)
	equal(t, both, [2]int32{1, 2})
	equal(t, Corner(unsafe.Pointer(&[2][3]int32{1: {2: 6}})), 6)
}

func TestConstants(t *testing.T) {
	const numbers = ANSWER + NEGATIVE + SIZE + RED + BLUE
	equal(t, numbers, 14)
	equal(t, uint64(HUGE), math.MaxUint64)
	equal(t, LETTER, 'x')
	equal(t, VERSION, "1.2")
	equal(t, TINY, 1.25e-9)
	equal(t, THIRD, float64(float32(1.0/3)))
	equal(t, 1/WHOLE, 0.5)
	equal(t, IsMark(MARK), 1)
}
