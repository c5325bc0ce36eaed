package bind

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
)

// The Go functions of one call go into a struct, and a handle to that is the
// void * that C gives back. For each, C gets a trampoline of the header's type,
// which packs its arguments into a struct for a function that Go exports.
//
// If the call has no void * to spare, the struct is filed under the address of
// the callbacks' owner. Each wrapper has a map of its own for that, so any number
// of setters can share the one void * that a library keeps for an object.

func (f *function) trampoline(p *param) string { return "treadle_callback_" + f.goName + "_" + p.slot }

// funcsType names the struct behind the handle in data, and table names their table.
func (f *function) funcsType(data *param) string {
	return "_treadle_funcs_" + f.goName + "_" + data.slot
}
func (f *function) table(data *param) string { return "_treadle_table_" + f.goName + "_" + data.slot }

// export names the Go function behind p. All packages of a program share such names.
func (f *file) export(fn *function, p *param) string {
	sum := sha256.Sum256([]byte(f.home))
	return fmt.Sprintf("treadle_%x_%s_%s", sum[:6], fn.goName, p.slot)
}

// trampolines writes the C side of f's callbacks.
func (w *cWriter) trampolines(f *function) {
	for _, p := range f.params {
		if p.isCallback() || p.form == asRelease && p.serves[0].isCallback() {
			w.printf("extern void %s(void *);", w.export(f, p))
		}
		if !p.isCallback() {
			continue
		}
		c, name := p.callback, f.trampoline(p)
		w.checkParams(c.function)
		slots, data := []slot{{name: "data", typ: "uintptr_t"}}, p.accessor+"(_p0)"
		if c.carrier != nil {
			data = "_" + c.carrier.slot
		}
		var params []string
		for _, q := range c.params {
			params, slots = append(params, declare(q.typ.c, "_"+q.slot)), append(slots, q.resultSlots()...)
		}
		r := c.result.typ
		if !r.isVoid {
			slots = append(slots, c.result.resultSlots()...)
		}
		w.argsStruct(name, slots)
		w.printf("static %s(%s) {", declare(r.c, name), cmp.Or(strings.Join(params, ", "), "void"))
		w.printf("\tstruct %s _s = {.data = (uintptr_t)%s}, *_a = &_s;", name, data)
		for _, q := range c.params {
			if q.form == asString || q.form == asSlice {
				w.store(q, "_"+c.param(q.bound).slot)
			} else if q.isInput() {
				w.store(q, "")
			}
		}
		w.printf("\t%s(_a);", w.export(f, p))
		if r.isAddress() {
			w.printf("\treturn (%s)_a->r;", r.c)
		} else if r.kind != kindVoid {
			w.printf("\treturn _a->r;")
		}
		w.printf("}")
		w.assert(sameType(p.typ.c, "__typeof__(&"+name+")"), "%s of %s has other parameters in the header", f.describe(p), f.cName)
	}
}

func (w *goWriter) callbackType(c *callback) string {
	if c.result.typ.kind == kindVoid {
		return fmt.Sprintf("func(%s)", w.inputs(c.function))
	}
	return fmt.Sprintf("func(%s) %s", w.inputs(c.function), goType(c.result.typ))
}

// exports writes the Go side of f's callbacks.
func (w *goWriter) exports(f *function) {
	for _, data := range f.params {
		if !data.carriesCallbacks() {
			continue
		}
		w.printf("\ntype %s struct {\n", f.funcsType(data))
		for _, p := range data.serves {
			w.printf("%s %s\n", p.slot, w.callbackType(p.callback))
		}
		if data.isOwner() {
			w.printf("}\n\nvar %s sync.Map\n", f.table(data))
		} else {
			w.printf("}\n\nvar %s handle.Table[%s]\n", f.table(data), f.funcsType(data))
		}
		for _, p := range data.serves {
			w.exportCallback(f, p)
		}
		if release := data.serves[0].releasedBy; release != nil {
			w.printf("\n//export %s\nfunc %[1]s(data unsafe.Pointer) { %s.Delete(handle.FromPointer(data)) }\n", w.export(f, release), f.table(data))
		}
	}
}

func (w *goWriter) exportCallback(f *function, p *param) {
	c := p.callback
	w.printf("\n//export %s\nfunc %[1]s(call unsafe.Pointer) {\nargs := (*C.struct_%s)(call)\n", w.export(f, p), f.trampoline(p))
	data, why := w.reinterpret("unsafe.Pointer", "data"), "after the call had returned; if C keeps it, write kept before it"
	if p.kept {
		why = "after it was released"
	}
	if c.data.isOwner() {
		why += ", or with other data than " + c.data.goName
		w.printf("found, _ := %s.Load(%s)\nfuncs, ok := found.(*%s)\n", f.table(c.data), data, f.funcsType(c.data))
	} else {
		w.printf("funcs, ok := %s.Get(handle.FromPointer(%s))\n", f.table(c.data), data)
	}
	w.printf("if !ok {\npanic(%q)\n}\n", fmt.Sprintf("%s: C called %s %s", f.cName, p.goName, why))
	var list []string
	for _, q := range c.params {
		if q.form == asSlice || q.form == asSpan { // These stay in C's memory.
			list = append(list, w.view(q))
		} else if q.isInput() {
			list = append(list, w.toGo(q))
		}
	}
	call := fmt.Sprintf("funcs.%s(%s)", p.slot, strings.Join(list, ", "))
	switch r := c.result.typ; {
	case r.kind == kindVoid:
		w.printf("%s\n", call)
	case r.isAddress() || r.kind == kindNamed:
		w.printf("%s = %s\n", w.reinterpret(goType(r), "r"), call)
	default:
		w.printf("args.r = %s(%s)\n", c.result.slotType(true).cgo, call)
	}
	w.printf("}\n")
}

// startLifetimes gives callbacks and kept arguments their lifetimes.
// It returns the statements that end those if the call is never made.
func (w *goWriter) startLifetimes(f *function) (undo string) {
	var release string
	for _, data := range f.params {
		if !data.carriesCallbacks() {
			continue
		}
		var names, tests []string
		for _, p := range data.serves {
			names, tests = append(names, p.goName), append(tests, p.goName+" != nil")
		}
		if data.isOwner() {
			// A later call replaces the entry, and may be for a new object at this address. Its entry is not ours to delete.
			entry := fmt.Sprintf("(unsafe.Pointer(%s), _%s_funcs)\n", data.goName, data.slot)
			w.printf("_%s_funcs := &%s{%s}\n%s.Store%s", data.slot, f.funcsType(data), strings.Join(names, ", "), f.table(data), entry)
			release += f.table(data) + ".CompareAndDelete" + entry
			continue
		}
		w.printf("var %s handle.Handle\nif %s {\n%[1]s = %[3]s.New(&%s{%s})\n}\n",
			data.goName, strings.Join(tests, " || "), f.table(data), f.funcsType(data), strings.Join(names, ", "))
		switch end, first := fmt.Sprintf("%s.Delete(%s)\n", f.table(data), data.goName), data.serves[0]; {
		case first.releasedBy != nil:
			undo += end
		case first.kept:
			release += end
		default:
			w.printf("defer %s", end)
		}
	}
	if f.has((*param).isPinned) {
		w.printf("pins := new(runtime.Pinner)\npinned := %s.New(pins)\n", w.helper("pinned"))
		release += fmt.Sprintf("if pins, ok := %s.Delete(pinned); ok {\npins.Unpin()\n}\n", w.helper("pinned"))
	}
	if release != "" {
		w.printf("release = func() {\n%s}\n", release)
		undo += "release()\n"
	}
	return undo
}
