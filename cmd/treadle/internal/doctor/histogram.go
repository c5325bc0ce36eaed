package doctor

import (
	"iter"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// A histogram counts durations. The zero value is empty.
type histogram struct {
	hdr      *hdrhistogram.Histogram // 5 kB, so it is made on first use
	n        int64
	sum, max time.Duration
}

// longestBin also holds whatever is longer.
const longestBin = 24 * time.Hour

func (h *histogram) made() *hdrhistogram.Histogram {
	if h.hdr == nil {
		h.hdr = hdrhistogram.New(1, int64(longestBin), 1) // Its bins are a sixteenth wide at most.
	}
	return h.hdr
}

func (h *histogram) add(d time.Duration) {
	d = max(d, 0)
	_ = h.made().RecordValue(int64(min(d, longestBin))) // It fails only beyond its range.
	h.n, h.sum, h.max = h.n+1, h.sum+d, max(h.max, d)
}

func (h *histogram) merge(from *histogram) {
	h.made().Merge(from.made())
	h.n, h.sum, h.max = h.n+from.n, h.sum+from.sum, max(h.max, from.max)
}

// bins yields the middle of each bin, and its count.
func (h *histogram) bins() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for _, bar := range h.made().Distribution() {
			if !yield(time.Duration(bar.From+bar.To)/2, bar.Count) {
				return
			}
		}
	}
}

// over returns about how many durations exceed limit.
func (h *histogram) over(limit time.Duration) (count int64) {
	for d, n := range h.bins() {
		if d > limit {
			count += n
		}
	}
	return count
}

// capped returns about what the sum would be if no duration exceeded limit.
// A thread that the OS sets aside stretches a few spans by milliseconds, and
// this keeps them from deciding a verdict.
func (h *histogram) capped(limit time.Duration) (sum time.Duration) {
	for d, n := range h.bins() {
		sum += time.Duration(n) * min(d, limit)
	}
	return sum
}

func (h *histogram) percentile(p float64) time.Duration {
	return min(time.Duration(h.made().ValueAtPercentile(p)), h.max)
}

func (h *histogram) latency() Latency {
	return Latency{P50: h.percentile(50), P99: h.percentile(99), Max: h.max}
}
