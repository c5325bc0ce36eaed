// The switch and the counts of the change named handle, added to the runtime by
// "treadle build". The table itself is in runtime/cgo, which a program may lack.

package runtime

var treadleHandleChange treadleChange

func init() {
	treadleHandleChange.add("handle", []treadleMetric{
		{name: "made", unit: "handles", help: "Values of cgo.Handle that were made."},
		{name: "long_lived_pages", unit: "pages", help: "Pages of the table that were set aside for handles that outlived their neighbours."},
	})
}

// Handles takes the table's counts, and reports whether the change is on.
func (Treadle) Handles(made, longLivedPages func() uint64) bool {
	c := &treadleHandleChange
	c.counts[0].read, c.counts[1].read = made, longLivedPages
	return c.on
}
