package cost

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"
)

// A pair makes one call in two ways. Each gives a number that depends on the result.
type pair struct {
	name       string
	want       int
	hand, bind func() int
}

var (
	keptText  string
	keptBytes []byte
	keptError error
)

func text(s string) int { keptText = s; return len(s) }

func bytes(b []byte, err error) int { keptBytes = b; return len(b) - failed(err) }

func failed(err error) int {
	if keptError = err; err != nil {
		return 1
	}
	return 0
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pairs(t testing.TB) []pair {
	// The transaction is this goroutine's, and other goroutines only read through it while this one waits.
	runtime.LockOSThread()
	env := must(MdbEnvCreate())
	must(0, MdbEnvOpen(env, t.TempDir(), 0, 0o644))
	txn := must(MdbTxnBegin(env, nil, 0))
	t.Cleanup(func() { MdbTxnAbort(txn); MdbEnvClose(env) })
	dbi := must(MdbDbiOpen(txn, nil, 0))
	for i := range 1000 {
		must(0, MdbPut(txn, dbi, fmt.Append(nil, "key", i), make([]byte, 32), 0))
	}
	key, data, double := []byte("key500"), []byte{1, 2, 3}, func(x int32) int32 { return 2 * x }
	a, b := ObjectNew(), ObjectNew()
	t.Cleanup(handSetHook(a, double))
	t.Cleanup(ObjectSetHook(b, double))
	return []pair{
		{"numbers", 3, func() int { return int(handAdd(1, 2)) }, func() int { return int(Add(1, 2)) }},
		{"struct", 2, func() int { return int(handSwap(Point{1, 2}).X) }, func() int { return int(Swap(Point{1, 2}).X) }},
		{"out", 4, func() int { q, r := handDivide(7, 2); return int(q + r) }, func() int { q, r := Divide(7, 2); return int(q + r) }},
		{"slice", 3, func() int { return int(handLast(data)) }, func() int { return int(Last(data)) }},
		{"string", 5, func() int { return int(handMeasure("hello")) }, func() int { return int(Measure("hello")) }},
		{"result-20", 20, func() int { return text(handTextOf(20)) }, func() int { return text(TextOf(20)) }},
		{"result-200", 200, func() int { return text(handTextOf(200)) }, func() int { return text(TextOf(200)) }},
		{"result-1000", 1000, func() int { return text(handTextOf(1000)) }, func() int { return text(TextOf(1000)) }},
		{"success", 0, func() int { return failed(handTry(a, 0)) }, func() int { return failed(ObjectTry(a, 0)) }},
		{"failure", 1, func() int { return failed(handTry(a, 5)) }, func() int { return failed(ObjectTry(a, 5)) }},
		{"callback", 40, func() int { return int(handApply(double)) }, func() int { return int(Apply(double)) }},
		{"kept-callback", 40, func() int { return int(handFire(a)) }, func() int { return int(ObjectFire(b)) }},
		{"mdb_get", 32, func() int { return bytes(handGet(txn, dbi, key)) }, func() int { return bytes(MdbGet(txn, dbi, key)) }},
		{"mdb_get-raw", 32, func() int { return bytes(handView(txn, dbi, key)) }, func() int { return bytes(MdbView(txn, dbi, key)) }},
	}
}

func TestWrappersAllocateNoMore(t *testing.T) {
	for _, p := range pairs(t) {
		if hand, bind := p.hand(), p.bind(); hand != p.want || bind != p.want {
			t.Errorf("%s: got %d by hand and %d from the wrapper, want %d", p.name, hand, bind, p.want)
		}
		if hand, bind := testing.AllocsPerRun(100, func() { p.hand() }), testing.AllocsPerRun(100, func() { p.bind() }); bind > hand {
			t.Errorf("%s: %v allocations, against %v by hand", p.name, bind, hand)
		}
	}
}

// BenchmarkRatio alternates short runs of the two ways, and gives the quartiles of their ratio.
func BenchmarkRatio(b *testing.B) {
	const calls = 5000
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // A collection would fall on one side. They allocate alike.
	run := func(f func() int) float64 {
		start := time.Now()
		for range calls {
			f()
		}
		return float64(time.Since(start)) / calls
	}
	for _, p := range pairs(b) {
		b.Run(p.name, func(b *testing.B) {
			var hands, ratios []float64
			for b.Loop() {
				runtime.GC()
				run(p.hand)
				first, bind, second := run(p.hand), run(p.bind)+run(p.bind), run(p.hand)
				hands, ratios = append(hands, first), append(ratios, bind/(first+second))
			}
			slices.Sort(hands)
			slices.Sort(ratios)
			n := len(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(hands[n/2], "hand-ns")
			b.ReportMetric(ratios[n/4], "q1-ratio")
			b.ReportMetric(ratios[n/2], "median-ratio")
			b.ReportMetric(ratios[3*n/4], "q3-ratio")
		})
	}
}
