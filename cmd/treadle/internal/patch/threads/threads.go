// Package threads is the setting threads=N and the change named trim, which start threads
// ahead of need and shrink them afterwards. Their runtime files explain how.
package threads

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"trim"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {change.Field("m", "treadleTrimmedAt uint64")},
		"runtime/proc.go": {
			change.Before("stopm", "mPark()", "if sched.nmidle > treadleKeptThreads { treadleTrimWhenIdle() }"),
			change.InOrder("mPark", "notesleep(&gp.m.park)", "noteclear(&gp.m.park)"),
			change.After("main", "gcenable()", "treadleStartThreads()"),
			// Threads that are started ahead of need do part of stopm, and return to mstart1.
			change.InOrder("stopm", "lock(&sched.lock)", "mput(gp.m)", "unlock(&sched.lock)", "mPark()", "acquirep(gp.m.nextp.ptr())"),
			change.InOrder("mstart1", "fn()", "acquirep(gp.m.nextp.ptr())", "schedule()"),
		},
	},
}
