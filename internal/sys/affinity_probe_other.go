//go:build !linux

package sys

// ProbeTasks is Tasks, which here needs no file.
func ProbeTasks() ([]int, error) { return Tasks() }
