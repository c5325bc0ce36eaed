// Package interleave checks a concurrent protocol through the interleavings of
// its steps, under sequential consistency.
//
// [Explore] runs real code through all that have no more than a few preemptions.
// The code must call this package at each step. A test adds those calls to copies
// of the source files, so that the product has none; see thread_test.go.
package interleave
