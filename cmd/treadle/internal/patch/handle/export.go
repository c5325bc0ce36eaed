package handle

// A Table maps handles to values. The zero Table is empty and ready.
type Table struct{ t table }

// Add returns a new handle for v.
func (t *Table) Add(v any) uintptr { return t.t.add(v) }

// Get returns the value of h, or false if h is not live.
func (t *Table) Get(h uintptr) (any, bool) { return t.t.get(h) }

// Remove deletes h, and reports whether it was live.
func (t *Table) Remove(h uintptr) bool { return t.t.remove(h) }
