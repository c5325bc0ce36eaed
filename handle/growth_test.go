package handle

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/treadle/treadle/internal/rt"
)

// A table that lasts soon stops growing and renewing its extent, so TestStress
// seldom sees those race. Young tables do little else.
func TestYoungTablesUnderContention(t *testing.T) {
	for round := range scale(300) {
		var (
			table   Table[Handle]
			made    [4][]Handle
			workers sync.WaitGroup
		)
		for w := range made {
			workers.Go(func() {
				random := rand.New(rand.NewPCG(uint64(round), uint64(w)))
				held := make([]Handle, 1<<random.IntN(7))
				for i := range 500 {
					// Caches arrive in mid-use, and perhaps not for every P.
					if rt.CanPin && round%2 == 0 && i == 100 {
						table.t.addCaches(1 + w%runtime.GOMAXPROCS(0))
					}
					h := &held[random.IntN(len(held))]
					if v, ok := table.Delete(*h); ok != (*h != 0) || ok && *v != *h {
						t.Errorf("Delete(%#x) lost its value", *h)
					}
					v := new(Handle)
					*v = table.New(v)
					*h, made[w] = *v, append(made[w], *v)
				}
			})
		}
		workers.Wait()
		mustBeDistinct(t, made[:])
		table.Clear()
		mustBeIdle(t, &table.t)
	}
}

func mustBeDistinct(t *testing.T, made [][]Handle) {
	t.Helper()
	issued := map[Handle]bool{}
	for _, hs := range made {
		for _, h := range hs {
			if issued[h] {
				t.Fatalf("%#x was issued twice", h)
			}
			issued[h] = true
		}
	}
}
