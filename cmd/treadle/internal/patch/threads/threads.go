// Package threads is the setting threads=N, which its runtime file explains.
package threads

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

// Change is this part of the patch.
var Change = change.Change{
	Files: files,
	Edits: change.Edits{"runtime/proc.go": {
		change.After("main", "gcenable()", "treadleStartThreads()"),
		// Threads that are started ahead of need do part of stopm, and return to mstart1.
		change.InOrder("stopm", "lock(&sched.lock)", "mput(gp.m)", "unlock(&sched.lock)", "mPark()", "acquirep(gp.m.nextp.ptr())"),
		change.InOrder("mstart1", "fn()", "acquirep(gp.m.nextp.ptr())", "schedule()"),
	}},
}
