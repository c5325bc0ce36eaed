package thread

// The only way to another goroutine's stack is to stop the world and print them all,
// which takes a second with 100,000 goroutines. This file keeps that within a budget.

import (
	"bytes"
	"runtime"
	"sync"
	"time"

	"github.com/treadle/treadle/internal/rt"
)

const (
	// goroutineTime and goroutineBytes are what one goroutine is expected to add to a
	// dump. If they were lower, the first would overrun the budget or its buffer. If
	// higher, it would come later. Time beyond the estimate is paid for afterwards.
	goroutineTime  = 10 * time.Microsecond
	goroutineBytes = 1 << 10

	// dumpShare is the part of the program's time that dumps may take: one in so many.
	// A larger part slows the program, and a smaller leaves more reports without a stack.
	dumpShare = 100

	// A dump of fewGoroutines is too brief to ration. With more of them, a tiny
	// StallAfter would slow the program. With fewer, small programs would lack stacks.
	fewGoroutines = 200

	// briefDump is the longest pause that is made for a thread which only lags, and what
	// the budget begins with. A longer one may take half as long as it has been stuck.
	// With more, a dump would itself be a stall. With less, fewer reports would have a stack.
	briefDump = 20 * time.Millisecond

	// maxDump is the most bytes that are searched. Goroutines come roughly in the order
	// of their creation, so a thread's is seldom beyond that. More would take more memory.
	maxDump = 64 << 20
)

// A dumpBudget is shared by all watchdogs.
type dumpBudget struct {
	mu   sync.Mutex
	from int64 // the time since then has earned the next dump
}

var dumps = dumpBudget{from: rt.Nanotime() - int64(briefDump*dumpShare)}

// take reports whether a dump of n goroutines may begin now, and if so books it.
func (b *dumpBudget) take(now int64, n int, stuck time.Duration) bool {
	if n <= fewGoroutines {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	cost := time.Duration(n) * goroutineTime
	if cost > max(briefDump, stuck/2) || now-b.from < int64(cost*dumpShare) {
		return false
	}
	b.from = now
	return true
}

// settle books how long that dump took.
func (b *dumpBudget) settle(n int, took time.Duration) {
	if n > fewGoroutines {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.from += int64(max(0, took-time.Duration(n)*goroutineTime) * dumpShare)
	}
}

// stackOf returns the stack that begins with header, of a goroutine that has been
// stuck for so long. It reports false if that would cost too much just now.
func stackOf(header []byte, stuck time.Duration) (stack []byte, ok bool) {
	n, began := runtime.NumGoroutine(), rt.Nanotime()
	if !dumps.take(began, n, stuck) {
		return nil, false
	}
	defer func() { dumps.settle(n, time.Duration(rt.Nanotime()-began)) }()
	for size := min(fewGoroutines+n, maxDump/goroutineBytes) * goroutineBytes; ; size = min(4*size, maxDump) {
		dump := make([]byte, size)
		dump = dump[:runtime.Stack(dump, true)]
		last := len(dump) < size || size == maxDump
		// The caller's own stack comes first.
		if i := bytes.Index(dump, append([]byte("\n\n"), header...)); i >= 0 {
			if stack, _, whole := bytes.Cut(dump[i+2:], []byte("\n\n")); whole || last {
				return append(bytes.Clone(bytes.TrimSpace(stack)), '\n'), true
			}
		}
		if last {
			return []byte("(its stack was not found)\n"), true
		}
	}
}
