// Package handle passes Go values through C, or through anything else that can
// hold only an integer or an opaque pointer. It needs no cgo.
//
// [NewHandle], [Handle.Value] and [Handle.Delete] replace those of runtime/cgo.
// A [Table] is typed, reports a bad handle instead of panicking, and can be
// counted, listed and cleared. [Handle.Pointer] gives a handle the form of a
// void pointer. [Track] and [CheckLeaks] find handles that nobody deleted.
//
// A process never issues the same handle twice. So a handle that was deleted,
// or that belongs to another table, finds nothing.
//
// In the terms of the Go memory model, the creation of a handle synchronizes
// before any look-up or deletion that finds it.
//
// # Limits
//
// A process has 2⁶⁰ handle values on a 64-bit platform, where in a table that
// lasts a handle uses up from 1 to 16 of them. On a 32-bit one it has 2³², a handle
// uses up 1 or 2, and a table holds about 14 million live handles. Beyond a
// limit, creating a handle panics, and existing ones stay valid.
package handle

// A Handle is an integer that stands for a Go value. It needs all the bits of
// a uintptr, unlike runtime/cgo's small numbers: in C, keep it in a uintptr_t.
// One that has been through an int or a double that cannot hold it is invalid,
// from the first. The zero Handle is never valid.
type Handle uintptr

// misuse is runtime/cgo's panic value, for programs that recover it.
const misuse = "runtime/cgo: misuse of an invalid Handle"

// global holds the handles made by NewHandle.
var global table[any]

// NewHandle returns a handle for v. It keeps v alive until [Handle.Delete].
func NewHandle(v any) Handle { return global.add(v) }

// Value returns the value of a handle made by [NewHandle].
// It panics if h is invalid.
func (h Handle) Value() any {
	v, ok := global.get(h)
	if !ok {
		panic(misuse)
	}
	return v
}

// Lookup is like [Handle.Value], but reports false if h is invalid.
func (h Handle) Lookup() (any, bool) { return global.get(h) }

// Delete invalidates a handle made by [NewHandle].
// It panics if h is invalid, as it is for the loser of two racing calls.
func (h Handle) Delete() {
	if _, ok := global.remove(h); !ok {
		panic(misuse)
	}
}

// Len counts the handles made by [NewHandle] and not yet deleted, in the way
// that [Table.Len] does.
func Len() int { return global.count() }
