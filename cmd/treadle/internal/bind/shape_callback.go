package bind

import "slices"

// shapeCallback works out how the function p finds its way back to Go: by a
// handle in a void * parameter of f, or else by the address of its owner, another
// parameter, which C hands back as it is or because a setter has made it the data.
func (b *builder) shapeCallback(f *function, p *param) {
	c, what, key := &callback{function: p.typ.callee()}, f.describe(p), p.data
	if p.callback = c; key != firstWord(key) {
		tokens := cTokens(p.data)
		first := slices.IndexFunc(tokens, func(token string) bool { return token != "data" && f.param(token) != nil })
		if first < 0 || !slices.Contains(tokens, "data") {
			fail("callback( ) takes a parameter, or C that sets the data of one, as in callback(set_user_data(object, data))")
		}
		c.setter, key = p.data, tokens[first]
	}
	// A library's handle may be a void * too. It comes before the callback, where data seldom does.
	other := f.param(key)
	isHandle := other != nil && other.typ.isHandle() && p.needsRelease() && slices.Index(f.params, other) < slices.Index(f.params, p)
	if c.setter == "" && (other == nil || other.typ.isVoidPointer() && !other.isOwner() && !isHandle) {
		c.data = f.serving(p, key, asData, (*ctype).isVoidPointer, "callback's data", "a plain void *")
	} else {
		c.data = f.serving(p, key, asValue, func(t *ctype) bool { return t.kind == kindPointer }, "callback's data", "a plain pointer")
		if !p.needsRelease() {
			fail("%s is found by the address of %s, which other calls share, so it must be kept until Go releases it; write kept callback(%s)", what, key, p.data)
		}
	}
	switch first := c.data.serves[0]; {
	case first.kept != p.kept || first.releasedBy != p.releasedBy:
		fail("%s and %s share %s, so they must be kept in the same way", f.describe(first), what, key)
	case c.fixed >= 0:
		fail("Go cannot read the arguments after the dots of %s", what)
	case c.has(func(q *param) bool { return q.out || q.kept || q.isCallback() || q.form == asFixed }):
		fail("out, kept, callback( ) and = do not apply to the parameters of %s", what)
	case p.accessor != "" && len(c.params) == 0:
		fail("%s has no parameter to give to %s", what, p.accessor)
	}
	for _, q := range c.all() {
		if b.checkCopy(q.typ); q.updated { // C may have left it to be filled in.
			q.form, q.span, q.updated = asValue, nil, false
		}
		q.inPlace = q.isCopy() || q.span != nil
	}
	if p.accessor != "" {
		return
	}
	if c.carrier = c.findCarrier(key); c.carrier == nil {
		fail("cannot tell how %s gets %s back; write out its type, and name that parameter %[2]s too; "+
			"or write callback(%[2]s, f) if a function f finds it from the first parameter", what, key)
	}
	if c.carrier.typ.isVoidPointer() && (c.data.form == asData || c.carrier.typ.c != c.data.typ.c) {
		c.carrier.form = asData
	}
}

// findCarrier returns the parameter in which c gets its data back: the only one that passes a test.
func (c *callback) findCarrier(key string) *param {
	isData := func(q *param) bool { return q.typ.isVoidPointer() }
	if c.setter != "" {
		key = "data"
	}
	isOwner := c.data.form != asData
	for _, test := range []func(q *param) bool{
		func(q *param) bool { return q.name == key && (isOwner || isData(q)) },
		func(q *param) bool {
			return isOwner && c.setter == "" && q.typ.elem.named != nil && q.typ.elem.named == c.data.typ.elem.named
		},
		isData,
		func(q *param) bool { return isData(q) && !q.typ.elem.isConst },
		func(q *param) bool { return isOwner && q == c.params[0] },
	} {
		found := slices.DeleteFunc(slices.Clone(c.params), func(q *param) bool { return q.form != asValue || q.typ.kind != kindPointer || !test(q) })
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}
