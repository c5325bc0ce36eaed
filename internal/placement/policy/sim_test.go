package policy

// A simulator: made-up workloads on a clock of their own. Its results show how
// the policy behaves, and are no measurement of any machine.

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/treadle/treadle/internal/placement/cpuset"
	"github.com/treadle/treadle/internal/placement/topology"
	"github.com/treadle/treadle/internal/test/fakesys"
)

const ms = time.Millisecond

// A place is what a model needs to know of a step.
type place struct{ cpus, cores, caches, nodes float64 }

// power is the work that a place can do. A second thread adds a quarter to a core.
func (p place) power() float64 { return p.cores + (p.cpus-p.cores)/4 }

// A model gives the events per second that a workload can do in a place.
type model func(p place, now time.Duration) float64

func contended(p place, _ time.Duration) float64 {
	return 5e7 / (1 + 0.5*min(p.cpus-1, 1) + 0.6*min(p.cores-1, 1) + 0.8*min(p.caches-1, 1) + min(p.nodes-1, 1))
}

func parallel(p place, _ time.Duration) float64 { return 2e5 * p.power() }

// pipeline has four stages that share much data: it is best in one cache.
func pipeline(p place, _ time.Duration) float64 {
	return 2e5 * min(p.power(), 4) / (1 + 0.5*min(p.caches-1, 1) + 0.3*min(p.nodes-1, 1))
}

func indifferent(place, time.Duration) float64 { return 1e6 }

func alternate(period time.Duration, a, b model) model {
	return func(p place, now time.Duration) float64 { return [2]model{a, b}[now/period%2](p, now) }
}

func switchAt(at time.Duration, before, after model) model {
	return func(p place, now time.Duration) float64 {
		if now < at {
			return before(p, now)
		}
		return after(p, now)
	}
}

func scaled(k float64, m model) model {
	return func(p place, now time.Duration) float64 { return k * m(p, now) }
}

type machine struct {
	name   string
	steps  []Step
	places []place
}

// machines returns made-up machines, and one for each directory in
// $TREADLE_TOPOLOGIES that holds a copy of a real machine's /sys.
func machines(t *testing.T) []machine {
	var all []machine
	add := func(name string, m *topology.Machine, err error) {
		if err != nil {
			t.Fatal(err)
		}
		var places []place
		steps := Steps(m, m.Online, BaseCPUs(m, m.Online)[0])
		for _, r := range steps {
			touches := func(s cpuset.Set) float64 { return min(float64(s.Intersect(r.CPUs).Len()), 1) }
			p := place{cpus: float64(r.CPUs.Len())}
			for _, core := range m.Cores {
				p.cores += touches(core)
			}
			for _, c := range m.Caches {
				if c.Level == 3 {
					p.caches += touches(c.CPUs)
				}
			}
			for _, n := range m.Nodes {
				p.nodes += touches(n.CPUs)
			}
			p.caches, p.nodes = max(p.caches, 1), max(p.nodes, 1)
			places = append(places, p)
		}
		all = append(all, machine{name, steps, places})
	}
	m, err := topology.Read(fakesys.Shape{Packages: 1, Nodes: 1, L3s: 1, Cores: 2, Threads: 1}.Files())
	add("2 cores", m, err)
	m, err = topology.Read(fakesys.Shape{Packages: 2, Nodes: 1, L3s: 2, Cores: 4, Threads: 2}.Files())
	add("2 sockets", m, err)
	if dir := os.Getenv("TREADLE_TOPOLOGIES"); dir != "" {
		roots, err := os.ReadDir(dir)
		if len(roots) == 0 {
			t.Fatalf("nothing in %s: %v", dir, err)
		}
		for _, root := range roots {
			m, err := topology.Read(os.DirFS(filepath.Join(dir, root.Name())))
			add(root.Name(), m, err)
		}
	}
	return all
}

// onEach runs f for each machine and several seeds.
func onEach(t *testing.T, f func(t *testing.T, s sim)) {
	for _, m := range machines(t) {
		t.Run(m.name, func(t *testing.T) {
			for seed := range uint64(8) {
				if f(t, sim{machine: m, seed: seed, noise: 0.05, lateNarrow: 20 * ms}); t.Failed() {
					t.Fatalf("seed %d", seed)
				}
			}
		})
	}
}

type sim struct {
	machine
	seed  uint64
	noise float64 // the relative deviation of the speed over 5 ms

	// How much a sleep may overrun, as it does when every P is busy: on one
	// CPU, and on more.
	lateNarrow, late time.Duration

	// demand, if not nil, is the rate at which work arrives, at random.
	demand func(now time.Duration) float64

	// usage gives a second of what the process uses. If it is nil, there is
	// always evidence for a trial.
	usage func(now time.Duration, narrow bool) Sample

	batch bool
	vote  bool // use the vote, with every channel hot
}

type event struct {
	at time.Duration
	Order
}

type outcome struct {
	events  []event
	done    float64         // in units of the best placement's speed at each moment
	stays   []time.Duration // by step
	delayed float64         // the share of work that arrived behind a queue of over 5 ms
}

func (s sim) widest() int { return len(s.places) - 1 }

func (s sim) run(work model, length time.Duration) outcome {
	const step, moveCost = ms, 200 * time.Microsecond
	random := rand.New(rand.NewPCG(s.seed, 1))
	out := outcome{stays: make([]time.Duration, len(s.places))}
	m, o := NewMeasure(s.steps, s.batch)
	var (
		now                  time.Duration
		wobble, queue, total float64
	)
	for now < length {
		sample, events := Sample{Start: now}, 0.0
		late := s.late
		if o.Step == 0 {
			late = max(late, s.lateNarrow)
		}
		for end := now + o.Wait + time.Duration(random.Int64N(int64(late)+1)); now < end; now += step {
			wobble = 0.8*wobble + 0.6*s.noise*random.NormFloat64()
			best := 0.0
			for _, p := range s.places {
				best = max(best, work(p, now))
			}
			speed := work(s.places[o.Step], now)
			n := speed * math.Exp(wobble) * step.Seconds()
			if s.demand != nil {
				arrivals := poisson(random, s.demand(now)*step.Seconds())
				if total += arrivals; queue > 5*n {
					out.delayed += arrivals
				}
				n = min(n, queue+arrivals)
				queue += arrivals - n
			}
			events += n
			out.done += speed / max(best, 1) * step.Seconds()
			out.stays[o.Step] += step
		}
		sample.End, sample.Events = now, uint64(events)
		if used := lockedRing; !o.Idle {
			if s.usage != nil {
				used = s.usage(now, o.Step != s.widest())
			}
			sample.Usage = lasting(used, now-sample.Start)
		}
		from := o.Step
		if s.vote {
			o = Vote(from, s.widest(), 1, 1)
		} else {
			o = m.Next(sample)
		}
		if o.Step != from {
			now += moveCost
		}
		if o.Kind != None {
			out.events = append(out.events, event{now, o})
		}
	}
	out.done /= now.Seconds()
	out.delayed /= max(total, 1)
	return out
}

func poisson(random *rand.Rand, mean float64) (n float64) {
	for t := random.ExpFloat64(); t < mean; t += random.ExpFloat64() {
		n++
	}
	return n
}

// moves returns the changes of the chosen step.
func (o outcome) moves() (moves []event) {
	for _, e := range o.events {
		if e.Kind == Move {
			moves = append(moves, e)
		}
	}
	return moves
}

// firstAfter returns how long after the given time an event first matched.
func (o outcome) firstAfter(at time.Duration, match func(event) bool) time.Duration {
	for _, e := range o.events {
		if e.at >= at && match(e) {
			return e.at - at
		}
	}
	return math.MaxInt64
}
