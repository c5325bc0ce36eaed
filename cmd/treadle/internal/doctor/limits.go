package doctor

import (
	"fmt"
	"runtime/metrics"
)

// DefaultMaxMemory is the default of [Options.MaxMemory], in bytes. Two cores
// that do nothing but call C need under half of it. A larger value lets a
// hostile file exhaust a small machine before it is refused.
const DefaultMaxMemory = 1 << 30

const (
	// maxExpansion is how many times its size a gzipped trace may unpack to.
	// Real traces stay under 30, and gzip cannot exceed 1,032. A larger value
	// lets a small file keep doctor busy for longer.
	maxExpansion = 200

	// freeExpansion is how many bytes may unpack at any ratio, since a trace
	// may start with a table that packs unusually well.
	freeExpansion = 16 << 20
)

// A limitError refuses an input for its size. Nothing is reported on a part of
// such an input.
type limitError string

func (e limitError) Error() string { return string(e) }

func (in *input) withinLimits() error {
	if in.plain.bytes > freeExpansion+maxExpansion*in.raw.bytes {
		return limitError(fmt.Sprintf("the gzip data unpacks to over %d times its size, which no trace does", maxExpansion))
	}
	return in.checkHeap()
}

// checkHeap bounds the growth of the heap. The size of the input would be a poor
// measure: the trace reader spends from 2 to over 100 bytes on each byte.
func (in *input) checkHeap() error {
	if heapSize()-in.heapStart > in.heapGrowth {
		return limitError(fmt.Sprintf("reading the trace takes over %d MiB of memory; if the machine has more, raise --max-memory", in.heapGrowth>>20))
	}
	return nil
}

func heapSize() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
