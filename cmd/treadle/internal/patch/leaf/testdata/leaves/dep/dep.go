// Package dep stands for somebody else's binding.
package dep

// static int dep_twice(int n) { return 2 * n; }
import "C"

func Twice(n int) int { return int(C.dep_twice(C.int(n))) }
