//go:build (amd64 || 386) && !race

package handle

// orderedStores reports whether a plain store is a release. x86 makes stores
// visible in program order, and the compiler emits them in that order.
const orderedStores = true
