// Package cstack calls C functions without telling the Go scheduler, on a
// guarded stack that belongs to the current P. It is apart from ccall because
// a package that uses cgo cannot hold Go assembly.
//
// The thread's own stack would be better, but only the runtime knows how much of
// it is in use, since a callback leaves C frames there. Its two ways onto that
// stack, asmcgocall and systemstack, cannot be linked to from Go 1.27 on.
package cstack

// Size is the number of bytes of stack that a function gets.
const Size = 1 << 20

// Headroom lies unused between a function's first frame and the Stack above it,
// so that a function that overruns a local buffer can still be reported. It is a
// whole number of pages on every system, and the assembly repeats it.
const Headroom = 64 << 10

// A Stack is the record above a stack, which grows down away from it. The
// assembly and ccall's C code share this layout, whose size is a multiple of 16.
type Stack struct {
	_ [4]uintptr // the caller's registers, for unwind

	// Whoever abandons a call sets these first.
	Failure     uintptr // not 0
	Address, PC uintptr

	low uintptr    // where the guard begins
	_   [4]uintptr // for C
}
