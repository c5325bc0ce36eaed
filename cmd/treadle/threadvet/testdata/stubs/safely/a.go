// Package safely starts goroutines, and has nothing to do with threads.
package safely

func Go(f func()) { go f() }
