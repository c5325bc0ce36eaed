package timing

import (
	"math"
	"slices"
	"time"
)

// EnoughRounds is the fewest rounds that give a median a 95% interval.
const EnoughRounds = 6

// A Summary is the median of a sample, with its spread.
type Summary struct{ Median, Low, High float64 }

// Summarize returns the median of xs and its 95% confidence interval, or the range
// of xs if there are not [EnoughRounds]. With no xs, all are zero.
func Summarize(xs []float64) Summary {
	n, sorted := len(xs), slices.Sorted(slices.Values(xs))
	if n == 0 {
		return Summary{}
	}
	// The count of values below the true median is that of heads in n tosses. Leave out
	// as many at each end as keeps the chance of missing it there within 2.5%.
	out, logChance := 0, -float64(n)*math.Ln2
	for tail := math.Exp(logChance); ; out++ {
		logChance += math.Log(float64(n-out) / float64(out+1))
		if tail += math.Exp(logChance); tail > 0.025 {
			break
		}
	}
	return Summary{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[out], sorted[n-1-out]}
}

// Median returns the median of xs, or zero if there are none.
func Median(xs []float64) float64 { return Summarize(xs).Median }

// Paired combines the values that two variants had in each round that both finished.
func Paired(xs, ys []float64, combine func(x, y float64) float64) []float64 {
	each := make([]float64, min(len(xs), len(ys)))
	for i := range each {
		each[i] = combine(xs[i], ys[i])
	}
	return each
}

// Ratio sums up xs divided by ys, round by round.
func Ratio(xs, ys []float64) Summary {
	return Summarize(Paired(xs, ys, func(x, y float64) float64 { return x / y }))
}

// Percentile sorts samples and returns the one at rank p, from 0 to 1.
func Percentile(samples []time.Duration, p float64) time.Duration {
	slices.Sort(samples)
	return samples[min(int(p*float64(len(samples))), len(samples)-1)]
}
