package control

import (
	"math"
	"runtime/metrics"
	"time"

	"github.com/treadle/treadle/internal/placement/chanstat"
	"github.com/treadle/treadle/internal/placement/policy"
	"github.com/treadle/treadle/internal/sys"
)

// switchesPerSample is the runtime's gTrackingPeriod: its histogram of waits to
// run holds one in this many. A test fails if a release of Go changes that much.
const switchesPerSample = 8

// newUsageReader returns a function that reads what the process has used so far.
func newUsageReader() func() policy.Usage {
	samples := []metrics.Sample{{Name: "/sched/latencies:seconds"}, {Name: "/sync/mutex/wait/total:seconds"}, {Name: "/sched/threads/total:threads"}}
	return func() policy.Usage {
		system := sys.ReadUsage()
		u := policy.Usage{CPU: system.CPU, IOCalls: system.IOCalls, Threads: system.Threads, Sleeps: system.Sleeps, HasSleeps: system.HasSleeps}
		u.Handoffs, u.HasHandoffs = chanstat.Handoffs()
		metrics.Read(samples)
		if v := samples[0].Value; v.Kind() == metrics.KindFloat64Histogram {
			waits := v.Float64Histogram()
			for i, n := range waits.Counts {
				u.Switches += n * switchesPerSample
				if least := waits.Buckets[i]; least >= policy.MinStall.Seconds() {
					u.Stalled += time.Duration(n*switchesPerSample) * duration(least)
				}
			}
		}
		if v := samples[1].Value; v.Kind() == metrics.KindFloat64 {
			u.LockWait = duration(v.Float64())
		}
		if v := samples[2].Value; v.Kind() == metrics.KindUint64 {
			u.Threads = max(u.Threads, int(v.Uint64())) // This leaves out those of C code.
		}
		return u
	}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// A collector holds the garbage collector's settings, which it reads without allocating.
type collector []metrics.Sample

func newCollector() collector {
	return collector{{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"}}
}

// off reports whether nothing but a call of runtime.GC would start a collection.
func (c collector) off() bool {
	metrics.Read(c)
	percent, limit := c[0].Value, c[1].Value
	return percent.Kind() == metrics.KindUint64 && int64(percent.Uint64()) < 0 &&
		limit.Kind() == metrics.KindUint64 && limit.Uint64() == math.MaxInt64
}
