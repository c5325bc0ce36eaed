// Package handoff is the change that makes calls to a locked goroutine cheaper. Its
// runtime file explains how.
package handoff

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std
var files embed.FS

const enqueue = "runqput(mp.p.ptr(), gp, next)"

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"handoff"},
	Files:    files,
	Edits: change.Edits{
		"runtime/runtime2.go": {change.Field("m", "treadleHandoff treadleHandoffM"), change.Field("p", "treadleHandoff treadleHandoff")},
		"runtime/proc.go": {
			change.Before("ready", enqueue, "if gp.lockedm != 0 && next { next = treadleRunsNext(mp, gp) }"),
			change.After("retake", "preemptone(pp)", "pp.treadleHandoff.sliceEnded.Store(now)"),
			change.InOrder("ready", "mp := acquirem()", "casgstatus(gp, _Gwaiting, _Grunnable)", enqueue, "wakep()"),
		},
	},
}
