// Package handle is the change that puts a new table behind runtime/cgo.Handle.
// The table's files become part of package runtime/cgo. They are compiled here too,
// so that tests and experiments can reach them.
//
// The library's table would not do. It finds a slot from the bits of a
// handle, which makes its handles too large for a C int, and it keeps the memory
// of its peak size.
package handle

import (
	"embed"

	"github.com/treadle/treadle/cmd/treadle/internal/patch/change"
)

//go:embed all:_std table.go table_unsafe.go order_*.go
var files embed.FS

const misuse = `panic("runtime/cgo: misuse of an invalid Handle")`

// Change is this part of the patch.
var Change = change.Change{
	Switches: []string{"handle"},
	Into:     "runtime/cgo",
	Files:    files,
	Edits: change.Edits{
		"runtime/cgo/handle.go": {
			change.First("NewHandle", "(v any) Handle", "if treadleOn { return Handle(treadleHandles.add(v)) }"),
			change.First("Handle.Value", "() any", "if treadleOn { return treadleValue(h) }"),
			change.First("Handle.Delete", "()", "if treadleOn { treadleDelete(h); return }"),
			// The new table fails as the old one does.
			change.InOrder("NewHandle", `panic("runtime/cgo: ran out of handle space")`),
			change.InOrder("Handle.Value", misuse),
			change.InOrder("Handle.Delete", misuse),
		},
	},
}
