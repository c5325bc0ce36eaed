//go:build cgo

package handle

import (
	"runtime/cgo"
	"testing"
)

// BenchmarkWindow keeps a number of handles live, and replaces the oldest.
func BenchmarkWindow(b *testing.B) {
	for _, size := range []struct {
		name string
		live int
	}{{"1", 1}, {"1e3", 1e3}, {"1e6", 1e6}} {
		run := func(b *testing.B, add func(any) uintptr, use func(uintptr)) {
			b.RunParallel(func(pb *testing.PB) {
				live := make([]uintptr, size.live)
				for i := 0; pb.Next(); i++ {
					if i == len(live) {
						i = 0
					}
					if live[i] != 0 {
						use(live[i])
					}
					live[i] = add(b)
				}
				for _, h := range live {
					if h != 0 {
						use(h)
					}
				}
			})
		}
		b.Run("live="+size.name+"/table=stock", func(b *testing.B) {
			run(b, func(v any) uintptr { return uintptr(cgo.NewHandle(v)) },
				func(h uintptr) { cgo.Handle(h).Value(); cgo.Handle(h).Delete() })
		})
		b.Run("live="+size.name+"/table=pages", func(b *testing.B) {
			tab := new(table)
			run(b, tab.add, func(h uintptr) { tab.get(h); tab.remove(h) })
		})
	}
}
