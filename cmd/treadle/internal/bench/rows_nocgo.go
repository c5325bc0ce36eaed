//go:build !cgo

package bench

import "github.com/treadle/treadle/cmd/treadle/internal/measure"

// runtime/cgo does not link without cgo, so its design stands in for it.
const stdDesignName = "a counter and a sync.Map"

type stdDesign struct{}

var stdHandles mapDesign

func (stdDesign) create(v *int) uintptr { return stdHandles.create(v) }
func (stdDesign) lookUp(h uintptr) *int { return stdHandles.lookUp(h) }
func (stdDesign) remove(h uintptr)      { stdHandles.remove(h) }

func cWorkloads() cWork {
	refuse := func(*trial) error { return measure.Unsupported("it needs a treadle built with cgo") }
	s := sides{baseline: refuse, treadle: refuse}
	return cWork{s, s, s, s, s, s, s, s}
}
