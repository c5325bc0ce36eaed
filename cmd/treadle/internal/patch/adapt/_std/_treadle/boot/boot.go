// Package boot is what "treadle build --adapt" makes each program import. It
// compiles only against the instrumented runtime.
package boot

import (
	"runtime"

	"_treadle/internal/placement/agent"
)

func init() { agent.Start(runtime.Treadle{}, wrapSpawn) }
