package bench

import (
	"crypto/sha256"
	"errors"
	"runtime"

	"github.com/treadle/treadle/cmd/treadle/internal/page"
	"github.com/treadle/treadle/internal/timing"
)

const pellizzonSource = `Erik Pellizzon, "The rise of green threads" (slides; 8-core laptop)`

// The published sizes.
var (
	hashCounts = []int{10, 100, 1000, 10_000, mostHashes}
	crewSizes  = []int{8, 32, 100}
)

const mostHashes = 100_000

func hashKnob(byDefault []int) knob {
	return knob{"hashes", 100_000_000, [scales][]int{{10, 1000}, byDefault, hashCounts}}
}

func hashing(name, about string, staff staffing) variant {
	return variant{name: name, about: about, measure: func(t *trial) error {
		run, err := staff(t.Workers)
		if err != nil {
			return err
		}
		batch := func(hashes int) func() error {
			want, sums := hashChain(hashes), make([][sha256.Size]byte, t.Workers)
			work := func(i int) error { sums[i] = hashChain(hashes); return nil }
			return func() error {
				clear(sums)
				err := run(work)
				for _, sum := range sums {
					if err == nil && sum != want {
						err = errors.New("a worker's hash is wrong")
					}
				}
				return err
			}
		}
		if err := batch(min(t.Size, 100))(); err != nil { // Warm up.
			return err
		}
		return t.repeat(1, batch(t.Size))
	}}
}

// hashChain hashes 256 bytes n times. Each sum goes into the next input.
func hashChain(n int) (sum [sha256.Size]byte) {
	var data [256]byte
	for range n {
		sum = sha256.Sum256(data[:])
		copy(data[:], sum[:])
	}
	return sum
}

func plotHashing(p *page.Page, r *Result) { r.speedCurves(p, r.bySize()) }

func spawn() *Experiment {
	return &Experiment{
		Name: "spawn", asks: "Start goroutines or threads?", source: pellizzonSource,
		op: "all the workers", rounds: [scales]int{6, 6, 10},
		workers: knob{"workers", maxWorkers, [scales][]int{crewSizes[:2], crewSizes[:2], crewSizes}}, size: hashKnob(hashCounts),
		variants: []variant{
			hashing("goroutines", "a new goroutine for each worker", fresh(goroutine)),
			hashing("threads", "a new goroutine that locks its thread and exits locked", fresh(thread)),
			hashing("treadle", "a new treadle.Thread, and a Close that waits until it is gone", freshThreads),
			hashing("treadle-pool", "a new goroutine that hashes on a treadle.Pool of GOMAXPROCS, started before", threadPool(runtime.GOMAXPROCS(0))),
		},
		published: func(variant string, p Point) string {
			switch {
			case variant == "threads" && p.Size <= 10:
				return "0.87-0.91x"
			case variant == "threads" && p.Size >= mostHashes:
				return "1x"
			}
			return ""
		},
		conclude: func(r *Result) {
			least, most := r.span(sizeOf)
			low, high := func(p Point) bool { return p.Size == least }, func(p Point) bool { return p.Size == most }
			if least <= 1000 {
				r.find(faster, r.speedUp("goroutines", "threads", low), timing.Times, "at %d hashes goroutines were # as fast as threads; published: 1.10-1.15x", least)
			}
			if most >= mostHashes {
				r.find(tied, r.speedUp("goroutines", "threads", high), timing.Times, "at %d hashes they were # as fast; published: a tie", most)
			}
			r.find(noClaim, r.speedUp("treadle", "threads", low), timing.Times, "At %d hashes new Treadle threads were # as fast as bare ones", least)
			r.find(noClaim, r.speedUp("treadle-pool", "threads", low), timing.Times, "There Treadle's pool was # as fast as new threads")
		},
		plot: plotHashing,
	}
}

func reuse() *Experiment {
	cores := min(runtime.NumCPU(), runtime.GOMAXPROCS(0))
	few := max(1, cores/2) // The claim is about fewer workers than cores.
	sizes := append([]int{few}, crewSizes...)
	return &Experiment{
		Name: "reuse", asks: "Keep goroutines or threads waiting for work?", source: pellizzonSource,
		op: "all the workers", rounds: [scales]int{6, 6, 10},
		workers: knob{"workers", maxWorkers, [scales][]int{{few, 4 * cores}, sizes, sizes}}, size: hashKnob(hashCounts[:4]),
		variants: []variant{
			hashing("goroutines", "goroutines that each wait on a channel", kept(goroutine)),
			hashing("threads", "the same, each locked to its thread", kept(thread)),
			hashing("treadle", "a treadle.Thread for each worker, given work with Go", keptThreads),
			hashing("treadle-pool", "a new goroutine that hashes on a treadle.Pool of GOMAXPROCS", threadPool(runtime.GOMAXPROCS(0))),
			builtThreads("the threads, in a program that treadle build made", "hash {workers} {size}"),
		},
		setUp: buildOrLeaveOut(threadsProgram),
		published: func(variant string, p Point) string {
			if variant != "threads" {
				return ""
			} else if p.Workers < cores {
				return "1-1.1x"
			}
			return "under 1x"
		},
		conclude: func(r *Result) {
			below, beyond := func(p Point) bool { return p.Workers < cores }, func(p Point) bool { return p.Workers >= cores }
			r.find(faster, r.speedUp("threads", "goroutines", below), timing.Times, "with fewer workers than CPUs, threads were # as fast as goroutines; published: up to 1.1x")
			r.find(slower, r.speedUp("threads", "goroutines", beyond), timing.Times, "with as many workers as CPUs or more, threads were # as fast as goroutines; published: slower")
			r.find(noClaim, r.speedUp("treadle", "threads", everywhere), timing.Times, "Over all points, Treadle's threads were # as fast as bare ones")
			r.find(noClaim, r.speedUp("treadle-pool", "threads", everywhere), timing.Times, "Its pool was # as fast as bare threads")
			r.find(noClaim, r.speedUp(builtVariant, "threads", everywhere), timing.Times, "With treadle build, bare threads were # as fast")
		},
		plot: plotHashing,
	}
}
