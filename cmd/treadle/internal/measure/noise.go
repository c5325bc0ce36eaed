package measure

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/timing"
)

// The limits beyond which a machine is too noisy to trust.
const (
	maxLost    = 0.10
	maxDrift   = 0.15
	maxScatter = 0.25
)

// A probe takes probeTime, and is left out within probeGap of the last.
const probeTime, probeGap = 25 * time.Millisecond, 400 * time.Millisecond

// Noise is how far the machine was from having nothing else to do. Its JSON
// fields are public API.
type Noise struct {
	Lost  float64 `json:"lost"`  // the share of time that busy threads were kept off their CPUs
	Drift float64 `json:"drift"` // the interquartile range of their speed, over its median

	// Scatter is that measure for the rounds of a typical figure, in the part of
	// the run where it was greatest. It shows what falls between the probes.
	Scatter float64 `json:"scatter"`

	probed time.Time
	speeds []float64 // one for each probe
	worst  string    // the part that Scatter is of
}

// Probe keeps every P busy for a moment, and takes in what it saw. Call it
// between measurements.
func (n *Noise) Probe() {
	if time.Since(n.probed) < probeGap {
		return
	}
	const steps = 2000
	// A step takes microseconds, so a far longer one was interrupted.
	gap := max(200*time.Microsecond, 3*ClockTick())
	var (
		wg          sync.WaitGroup
		mu          sync.Mutex
		total, lost time.Duration
		count       int
	)
	for range min(runtime.GOMAXPROCS(0), runtime.NumCPU()) {
		wg.Go(func() {
			var last, away time.Duration
			done, x := 0, uint64(1)
			for began := time.Now(); last < probeTime; done++ {
				x = Churn(x, steps)
				now := time.Since(began)
				if now-last > gap {
					away += now - last
				}
				last = now
			}
			mu.Lock()
			defer mu.Unlock()
			total, lost, count = total+last, lost+away, count+done
		})
	}
	wg.Wait()
	n.probed = time.Now()
	n.add(float64(lost)/float64(total), float64(count)/float64(max(total-lost, 1)))
}

func (n *Noise) add(lost, speed float64) {
	n.speeds = append(n.speeds, speed)
	n.Lost += (lost - n.Lost) / float64(len(n.speeds))
	n.Drift = scatter(n.speeds)
}

// Observe takes in one part of the run: for each of its figures, the rounds' values.
func (n *Noise) Observe(part string, figures [][]float64) {
	var each []float64
	for _, values := range figures {
		each = append(each, scatter(values))
	}
	if timing.Median(each) > n.Scatter {
		n.Scatter, n.worst = timing.Median(each), part
	}
}

// scatter returns the interquartile range of xs over their median, or zero if
// there are too few for the quartiles to leave out both extremes.
func scatter(xs []float64) float64 {
	n, sorted := len(xs), slices.Sorted(slices.Values(xs))
	if n < 5 || sorted[n/2] == 0 {
		return 0
	}
	return (sorted[n-1-n/4] - sorted[n/4]) / sorted[n/2]
}

// Warning says why the figures are not to be trusted, or is empty.
func (n *Noise) Warning() string {
	const noisy = "the machine is too noisy for firm figures: "
	switch {
	case n.Lost > maxLost:
		return fmt.Sprintf(noisy+"between measurements, other work took %.0f%% of the CPUs' time", 100*n.Lost)
	case n.Drift > maxDrift:
		return fmt.Sprintf(noisy+"between measurements, the CPUs' speed varied by %.0f%%", 100*n.Drift)
	case n.Scatter > maxScatter:
		return fmt.Sprintf(noisy+"in %s, a typical figure varied by %.0f%% from round to round", n.worst, 100*n.Scatter)
	}
	return ""
}

// ClockTick returns the least time that the clock can tell from none.
var ClockTick = sync.OnceValue(func() time.Duration {
	tick := time.Hour
	for range 5 {
		var d time.Duration
		for began := time.Now(); d == 0; {
			d = time.Since(began)
		}
		tick = min(tick, d)
	}
	return tick
})
