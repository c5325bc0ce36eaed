package bind

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// carried returns the type of the value that p's field holds.
func (p *param) carried() *ctype {
	if p.span != nil {
		return p.span.pointer
	} else if p.form == asOut {
		return p.typ.elem
	}
	return p.typ
}

// A slotType is the type of a field of an argument struct, in C and to cgo.
type slotType struct{ c, cgo string }

// slotType returns the type of p's field. Pointers are typed where possible,
// since ccall must search the whole object behind a void * for Go pointers.
// Those that C returns are integers, which ccall need not pin.
func (p *param) slotType(isResult bool) slotType {
	switch t := p.carried(); {
	case t.kind == kindNamed:
		return slotType{t.named.c, t.named.cgo()}
	case !t.isAddress():
		return slotType{t.scalar.c, "C." + t.scalar.cgo}
	case p.isCallback():
		return slotType{"_Bool", "C._Bool"} // whether there is one
	case isResult || p.form == asOut || p.form == asData:
		return slotType{"uintptr_t", "C.uintptr_t"}
	case t.pointsToBytes() && (p.form != asValue || t.elem.kind != kindVoid):
		return slotType{"char *", "*C.char"}
	case t.kind == kindPointer && t.elem.kind == kindNamed:
		return slotType{t.elem.named.c + " *", "*" + t.elem.named.cgo()}
	case t.kind == kindPointer && t.elem.scalar.c != "":
		return slotType{t.elem.scalar.c + " *", "*C." + t.elem.scalar.cgo}
	}
	return slotType{"void *", "unsafe.Pointer"}
}

// A slot is a field of an argument struct.
type slot struct {
	name, typ string // in C
	length    int    // if it is an array
	value     string // the Go that fills it, if it is an input
}

// inputSlots lists the fields that Go fills in. Their names start with a parameter's slot.
func (f *function) inputSlots() (slots []slot) {
	for _, p := range f.params {
		if p.form == asOut || p.form == asRelease || p.form == asFixed {
			continue
		}
		slots = append(slots, slot{name: p.slot, typ: p.slotType(false).c, value: f.toC(p)})
		if f.terminates(p) || p.form == asSpan {
			slots = append(slots, slot{name: p.slot + "_len", typ: "size_t", value: fmt.Sprintf("C.size_t(len(%s))", p.content())})
		}
		if p.isOptional() {
			slots = append(slots, slot{name: p.slot + "_set", typ: "_Bool", value: p.goName + " != nil"})
		}
	}
	if f.symbol != "" {
		slots = append(slots, slot{name: "f", typ: "uintptr_t", value: fmt.Sprintf("C.uintptr_t(uintptr(unsafe.Pointer(C.%s)))", f.symbol)})
	}
	return slots
}

func (f *function) outputSlots() (slots []slot) {
	for _, p := range f.all() {
		if f.handsBack(p) {
			slots = append(slots, p.resultSlots()...)
		}
	}
	if f.errno {
		slots = append(slots, slot{name: "e", typ: "int"})
	} else if f.returnsError() {
		slots = append(slots, slot{name: "message", typ: "uintptr_t"})
	}
	return slots
}

// resultSlots lists the fields in which C hands p to Go.
func (p *param) resultSlots() []slot {
	switch text := (slot{name: p.slot, typ: "struct treadle_text"}); {
	case p.span != nil, p.inPlace:
		return []slot{{name: p.slot + "_at", typ: "uintptr_t"}, {name: p.slot + "_n", typ: "intptr_t"}}
	case p.isCopy() && p.nullable:
		return []slot{text, {name: p.slot + "_set", typ: "_Bool"}}
	case p.isCopy():
		return []slot{text}
	case p.form == asOut:
		return []slot{{name: p.slot, typ: p.slotType(true).c, length: p.length}}
	}
	return []slot{{name: p.slot, typ: p.slotType(true).c}}
}

func (w *cWriter) argsStruct(tag string, slots []slot) {
	var fields []string
	for _, s := range slots {
		fields = append(fields, declare(s.typ, s.name)+brackets(s.length))
	}
	w.printf("struct %s { %s; };", tag, cmp.Or(strings.Join(fields, "; "), "char unused"))
}

// brackets returns what makes an array of a type, if it has a length.
func brackets(length int) string {
	if length == 0 {
		return ""
	}
	return fmt.Sprintf("[%d]", length)
}

// shim writes the function that unpacks the arguments and makes the call. It is
// static, like all else here, so two packages can bind the same function.
func (w *cWriter) shim(f *function) {
	w.printf("static void treadle_shim_%s(void *_v) {\n\tstruct %s *_a __attribute__((unused)) = _v;", f.goName, f.argsTag())
	var args, after []string
	for _, p := range f.params {
		arg, cleanup := w.argument(f, p)
		args, after = append(args, arg), append(after, cleanup)
	}
	for _, p := range f.params {
		if p.isCallback() && p.callback.setter != "" {
			owner := args[slices.Index(f.params, p.callback.data)]
			w.printf("\tif (_a->%s) (void)(%s);", p.slot, f.substitute(p.callback.setter, args, "data", "(void *)"+owner))
		}
	}
	callee := f.cName
	if f.symbol != "" {
		callee = fmt.Sprintf("((__typeof__(&*%s))_a->f)", f.cName)
	}
	call := fmt.Sprintf("%s(%s);", callee, strings.Join(args, ", "))
	if f.result.typ.kind != kindVoid {
		call = declare(f.result.typ.c, "_r") + " = " + call
	}
	switch {
	case f.failure != "":
		w.printf("\terrno = 0;\n\t%s\n\t_a->e = _r == (%s)(%s) ? errno : 0;", call, f.result.typ.c, f.failure)
	case f.errno:
		w.printf("\terrno = 0;\n\t%s\n\t_a->e = errno;", call)
	default:
		w.printf("\t%s", call)
	}
	if f.check.failure != "" {
		// The message is fetched here, before another call on this thread can change it. A batch wants none.
		w.printf("\tif (!_a->message && (%s)) {", f.substitute(f.check.failure, args, "result", "_r"))
		w.printf("\t\tconst char *_m = %s;", f.substitute(f.check.message, args, "result", "_r"))
		w.printf("\t\t_a->message = (uintptr_t)treadle_copy(_m, _m ? strlen(_m) : 0);\n\t}")
	}
	// A copied result may point into an argument, so the arguments are freed last.
	for _, p := range f.all() {
		length := ""
		if n := f.param(f.length); p == &f.result && n != nil {
			length = strings.TrimPrefix(args[slices.Index(f.params, n)], "&")
		} else if p == &f.result && f.length != "" {
			length = fmt.Sprintf("_r ? %s(%s) : 0", f.length, strings.Join(args, ", "))
		}
		if f.handsBack(p) && p.length == 0 {
			w.store(p, length)
		}
	}
	if f.free != "" {
		w.printf("\tif (_r) %s((void *)_r);", f.free)
	}
	w.printf("%s}", strings.Join(after, ""))
}

// handsBack reports whether the shim has something to store for p.
func (f *function) handsBack(p *param) bool {
	return p.form == asOut || p.updated || p == &f.result && !p.typ.isVoid
}

// store hands to Go the local variable of a result, or of a callback's parameter. A string with no length ends at its NUL.
func (w *cWriter) store(p *param, length string) {
	switch value, length := "_"+p.slot, cmp.Or(length, fmt.Sprintf("_%s ? strlen((const char *)_%[1]s) : 0", p.slot)); {
	case p.span != nil && p.inPlace && p.typ.kind == kindPointer:
		w.printf("\tif (%s) _a->%s_at = (uintptr_t)%[1]s->%[3]s, _a->%[2]s_n = %[1]s->%[4]s;", value, p.slot, p.span.data, p.span.size)
	case p.span != nil:
		w.printf("\t_a->%[2]s_at = (uintptr_t)%[1]s.%[3]s, _a->%[2]s_n = %[1]s.%[4]s;", value, p.slot, p.span.data, p.span.size)
	case p.inPlace:
		w.printf("\t_a->%s_at = (uintptr_t)%s, _a->%[1]s_n = %[3]s;", p.slot, value, length)
	case p.isCopy():
		if w.printf("\ttreadle_keep(&_a->%s, %s, %s, %s);", p.slot, value, length, elementSize(p.carried())); p.nullable {
			w.printf("\t_a->%s_set = !!%s;", p.slot, value)
		}
	case p.carried().isAddress():
		w.printf("\t_a->%s = (uintptr_t)%s;", p.slot, value)
	case p.carried().kind == kindNamed: // For an assignment, GCC stores the halves and stalls on loading the whole.
		w.printf("\tmemcpy(&_a->%s, &%s, sizeof %[2]s);", p.slot, value)
	default:
		w.printf("\t_a->%s = %s;", p.slot, value)
	}
}

// wordInC matches a literal, a member, or a word that may name a parameter.
var wordInC = regexp.MustCompile(`"(\\.|[^"])*"|'(\\.|[^'])*'|(\.|->)?\s*\w+`)

// substitute puts into the input's C the arguments for the names of f's parameters, and value for word.
func (f *function) substitute(code string, args []string, word, value string) string {
	values := make(map[string]string)
	for i, p := range f.params {
		values[p.name], values[fmt.Sprint("arg", i+1)] = args[i], args[i]
	}
	values[word] = value
	return wordInC.ReplaceAllStringFunc(code, func(s string) string {
		if name := strings.TrimSpace(s); values[name] != "" {
			return strings.TrimSuffix(s, name) + "(" + values[name] + ")"
		}
		return s
	})
}

// stackString is the size in bytes of the buffer in which a shim terminates a string.
// With less, paths and short queries would need malloc. With more, they gain nothing.
const stackString = 256

// argument writes what p needs before the call. It returns the argument itself,
// and the statement that p needs afterwards.
func (w *cWriter) argument(f *function, p *param) (arg, after string) {
	arg, local := "_a->"+p.slot, "_"+p.slot
	switch {
	case p.form == asFixed:
		w.printf("\t%s = %s;", declare(p.typ.c, local), p.value)
		return local, ""
	case p.form == asSpan:
		record, name := p.typ, local
		if p.typ.kind == kindPointer {
			record, local = p.typ.elem, "&"+local
		}
		w.printf("\t%s %s = {.%s = (void *)%s, .%s = %[4]s_len};", record.named.c, name, p.span.data, arg, p.span.size)
		if arg = local; !p.updated {
			return arg, ""
		}
	case p.form == asOut && p.length > 0:
		w.printf("\tmemset(%s, 0, sizeof %[1]s);", arg)
	case p.form == asOut:
		w.printf("\t%s = {0};", declare(p.typ.elem.c, local))
		if p.free != "" {
			after = fmt.Sprintf("\tif (%s) %s((void *)%[1]s);\n", local, p.free)
		}
		return "&" + local, after
	case p.isCallback():
		return fmt.Sprintf("%s ? %s : 0", arg, f.trampoline(p)), ""
	case p.form == asRelease && p.serves[0].isCallback():
		return fmt.Sprintf("_a->%s ? %s : 0", p.serves[0].callback.data.slot, w.export(f, p)), ""
	case p.form == asRelease:
		return "free", ""
	case p.isGivenCopy():
		made := fmt.Sprintf("treadle_copy(%s, %s)", arg, f.size(p))
		if p.form == asSlice || p.form == asArray {
			made = fmt.Sprintf("%s ? %s : 0", arg, made)
		} else if p.nullable {
			made = fmt.Sprintf("%s_set ? %s : 0", arg, made)
		}
		w.printf("\tvoid *%s = %s;", local, made)
		arg = local
	case f.terminates(p):
		w.printf("\tchar %s_buf[%d], *%[1]s = treadle_terminate(%[1]s_buf, %[2]d, %[3]s, %[3]s_len);", local, stackString, arg)
		arg, after = local, fmt.Sprintf("\tif (%s != %[1]s_buf) free(%[1]s);\n", local)
	case p.form == asString:
		// Go's empty string may have no address, and to C, NULL is seldom the same as "".
		arg = fmt.Sprintf(`(%s ? %[1]s : "")`, arg)
	case !p.typ.isAddress():
		return arg, ""
	}
	if p.isOptional() {
		arg = fmt.Sprintf("(_a->%s_set ? %s : 0)", p.slot, arg)
	}
	return fmt.Sprintf("(%s)%s", p.typ.c, arg), after
}

// size returns the number of bytes in a string, slice or array.
func (f *function) size(p *param) string {
	switch p.form {
	case asCString:
		return "_a->" + p.slot + "_len"
	case asArray:
		return fmt.Sprintf("%d * %s", p.length, elementSize(p.typ))
	}
	return fmt.Sprintf("(size_t)_a->%s * %s", f.param(p.bound).slot, elementSize(p.typ))
}

func elementSize(pointer *ctype) string {
	if pointer.pointsToBytes() {
		return "1"
	}
	return fmt.Sprintf("sizeof(%s)", pointer.elem.c)
}

// entries writes the ways from Go to the shim: its address for ccall, and for
// plain cgo a function that takes the arguments one by one. So cgo checks each
// pointer as it would in a call written by hand, and the struct stays off the heap.
func (w *cWriter) entries(f *function) {
	if f.usesCcall() {
		w.printf("static void *treadle_func_%s(void) { return (void *)treadle_shim_%[1]s; }", f.goName)
	}
	if !f.cgo {
		return
	}
	var params, inputs, outputs []string
	results := f.outputSlots()
	for _, s := range f.inputSlots() {
		params, inputs = append(params, declare(s.typ, "_"+s.name)), append(inputs, fmt.Sprintf(".%s = _%[1]s", s.name))
	}
	for _, s := range results {
		outputs = append(outputs, fmt.Sprintf("memcpy(&_r.%s, &_a.%[1]s, sizeof _r.%[1]s);", s.name))
	}
	result, returns := "void", ""
	if f.hasSoleOutput() {
		result, returns = results[0].typ, " return _a."+results[0].name+";"
	} else if results != nil {
		w.argsStruct("treadle_results_"+f.goName, results)
		result = "struct treadle_results_" + f.goName
		returns = fmt.Sprintf("\n\t%s _r; %s return _r;", result, strings.Join(outputs, " "))
	}
	w.printf("static inline %s(%s) {", declare(result, "treadle_cgo_"+f.goName), cmp.Or(strings.Join(params, ", "), "void"))
	w.printf("\tstruct %s _a = {%s}; treadle_shim_%s(&_a);%s\n}", f.argsTag(), cmp.Or(strings.Join(inputs, ", "), "0"), f.goName, returns)
}

// hasSoleOutput reports whether f has just one output, which C can return by itself.
func (f *function) hasSoleOutput() bool {
	outputs := f.outputSlots()
	return len(outputs) == 1 && outputs[0].length == 0
}

// isCopy reports whether a result is copied into a string or a slice.
func (p *param) isCopy() bool {
	return p.copied || p.form == asCString || p.form == asString || p.form == asSlice
}

// isGivenCopy reports whether C gets a copy of p that is its own to free.
func (p *param) isGivenCopy() bool { return p.releasedBy != nil && !p.isCallback() }

// terminates reports whether the shim, and not Go, makes p's NUL-terminated copy.
func (f *function) terminates(p *param) bool {
	return p.form == asCString && (p.isGivenCopy() || !p.kept && f.terminatesInC())
}

// terminatesInC reports whether f takes C strings and its shim lends it their
// copies, which costs Go no allocation. Those copies end with the call, so a
// function that could return a pointer into one, as strchr does, gets copies
// on Go's heap instead.
func (f *function) terminatesInC() bool {
	if !f.has(func(p *param) bool { return p.form == asCString && !p.kept }) {
		return false
	}
	seen := make(map[*named]bool)
	if !f.result.isCopy() && f.result.typ.reachesBytes(seen) || f.result.form == asSlice && f.result.typ.elem.reachesBytes(seen) {
		return false
	}
	return !f.has(func(p *param) bool {
		// An opaque object that the caller passes in, such as a lua_State, is not handed back.
		writable := (p.form != asSpan || p.updated) && p.typ.kind == kindPointer && !p.typ.elem.isConst && (p.form == asOut || !p.typ.elem.isOpaque())
		return writable && !p.copied && p.typ.elem.reachesBytes(seen)
	})
}

// reachesBytes reports whether a value of type t may be, hold or lead to a pointer into a string.
func (t *ctype) reachesBytes(seen map[*named]bool) bool {
	switch {
	case t.isOpaque():
		return true
	case t.isHandle(), t.kind == kindPointer && t.elem.isOpaque():
		return false
	case t.kind == kindNamed && !seen[t.named]:
		seen[t.named] = true
		return slices.ContainsFunc(t.named.fields, func(f field) bool { return f.typ.reachesBytes(seen) })
	case t.kind != kindPointer:
		return false
	}
	return t.pointsToBytes() || t.elem.scalar.goType == "int8" || t.elem.reachesBytes(seen)
}
