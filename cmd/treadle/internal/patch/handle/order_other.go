//go:build !(amd64 || 386) || race

package handle

// orderedStores reports whether a plain store is a release.
const orderedStores = false
