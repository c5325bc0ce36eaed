package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (w *goWriter) wrappers(f *function) {
	w.exports(f)
	if f.usesCcall() {
		w.printf("\nvar %s = ccall.Func(C.treadle_func_%s())\n", f.shimVar(), f.goName)
	}
	if f.cgo || f.leaf {
		w.direct(f)
	}
	if f.batch {
		w.batch(f)
	}
	if f.offload {
		w.offload(f)
	}
}

// direct writes the wrapper that makes the call on the caller's own thread.
func (w *goWriter) direct(f *function) {
	how := "[ccall.Leaf]"
	if f.cgo {
		how = "cgo"
	}
	w.funcDoc(f, "%s calls this C function through "+how+":", f.goName)
	w.printf("func %s(%s) %s {\n", f.goName, w.inputs(f), w.outputs(f, f.returnsError()))
	w.checkInputs(f, f.returnsError())
	if w.startLifetimes(f); f.cgo {
		w.callCgo(f)
	} else {
		w.prepare(f, "args")
		w.printf("ccall.Leaf(%s, &args)\n", f.shimVar())
	}
	w.returnResults(f, f.returnsError())
	w.printf("}\n")
	w.from = "args."
}

// callCgo writes the call much as one would by hand, so that a simple wrapper is inlined.
func (w *goWriter) callCgo(f *function) {
	held := f.returnsIntoArguments() || f.has((*param).isPinned)
	if held {
		w.prepare(f, "_in")
	}
	var values []string
	for _, s := range f.inputSlots() {
		if held {
			s.value = "_in." + s.name
		}
		values = append(values, s.value)
	}
	if f.result.inPlace { // Another goroutine's call could overwrite a result that belongs to the thread.
		w.printf("runtime.LockOSThread()\ndefer runtime.UnlockOSThread()\n")
	}
	if outputs := f.outputSlots(); f.hasSoleOutput() {
		w.from = "_out_"
		w.printf("%s%s := ", w.from, outputs[0].name)
	} else if len(outputs) > 0 {
		w.printf("args := ")
	}
	w.printf("C.treadle_cgo_%s(%s)\n", f.goName, strings.Join(values, ", "))
}

// returnsIntoArguments reports whether f's arguments must outlive the reading of
// its results. An address comes back as an integer, and may lie in one of them.
func (f *function) returnsIntoArguments() bool {
	return !f.hasSoleOutput() && slices.ContainsFunc(f.all(), func(p *param) bool { return f.handsBack(p) && p.carried().kind == kindPointer })
}

func (w *goWriter) offload(f *function) {
	spare := "_treadle_spare_" + f.goName
	call := fmt.Sprintf("%s(ctx, workers, %s, &%s, &args)", w.helper("offload"), f.shimVar(), spare)
	w.printf("\nvar %s sync.Pool\n", spare)
	w.funcDoc(f, "%s calls this C function on one of the workers, through [ccall.Offload]:", f.verb("offload"))
	w.printf("func %s(ctx context.Context, workers *ccall.Workers, %s) %s {\n", f.verb("offload"), w.inputs(f), w.outputs(f, true))
	w.checkInputs(f, true)
	undo := w.startLifetimes(f)
	w.prepare(f, "args")
	w.printf("if err = %s; err != nil {\n%s%s\n}\n", call, undo, f.returnError("err"))
	w.returnResults(f, true)
	w.printf("}\n")
}

// batch writes wrappers that give a plain result in place of an error: nothing would free its message.
func (w *goWriter) batch(checked *function) {
	f := new(*checked)
	f.check, f.result.hidden = check{}, false
	add, call, hasResults := f.verb("add"), f.callType(), len(f.results()) > 0 || f.errno
	w.funcDoc(f, "%s adds a call of this C function to the batch:", add)
	w.printf("func %s(batch *ccall.Batch, %s) ", add, w.inputs(f))
	if hasResults {
		w.printf("*%s ", call)
	}
	w.printf("{\n")
	w.checkInputs(f, false)
	w.prepare(f, "args")
	if checked.check.failure != "" {
		w.printf("args.message = 1\n")
	}
	if !hasResults {
		w.printf("ccall.Add(batch, %s, args)\n}\n", f.shimVar())
		return
	}
	for _, p := range f.results() {
		if p.isCopy() {
			// Result may be called many times or never, so it cannot be what frees a long string.
			w.printf("args.%s.owner = new(*C.char)\nruntime.SetFinalizer(args.%[1]s.owner, func(p **C.char) { C.free(unsafe.Pointer(*p)) })\n", p.slot)
		}
	}
	w.printf("return (*%s)(ccall.Add(batch, %s, args))\n}\n", call, f.shimVar())

	w.printf("\n// %s is a call made by [%s]. It is valid until its batch is reset.\n", call, add)
	w.printf("type %s C.struct_%s\n", call, f.argsTag())
	w.printf("\n// Result returns what %s returned when the batch last ran.\n", f.cName)
	w.printf("func (args *%s) Result() %s {\n", call, w.outputs(f, f.errno))
	w.returnResults(f, f.errno)
	w.printf("}\n")
}

func (w *goWriter) funcDoc(f *function, format, name string) {
	w.printf("\n// "+format+"\n//\n//\t%s\n", name, f.signature(f.cName, true))
	w.userDoc(w.lifetimes(f))
	w.userDoc(f.doc)
}

// lifetimes says how long f's arguments last, and where its result ends.
func (w *goWriter) lifetimes(f *function) (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	for _, p := range f.all() {
		switch {
		case p.updated:
			say("C must not keep %s after the call, which sets it to what C has left there.", p.goName)
		case p.returnsSpan() && p.marker == "raw":
			say("The slice %s is C's own memory.", cmp.Or(p.goName, "result"))
		case p == &f.result:
			if p.form == asCString {
				say("The result ends at C's first NUL.")
			}
		case p.isCallback() && p.releasedBy != nil:
			say("C may call %s until it calls %s.", p.goName, p.releasedBy.goName)
		case p.isCallback() && p.kept:
			say("C may call %s until release is called.", p.goName)
		case p.isCallback():
			say("C may call %s only until this call returns.", p.goName)
		case p.isGivenCopy():
			say("C keeps a copy of %s, and frees it.", p.goName)
		case p.kept:
			say("C may keep %s until release is called.", p.goName)
		case p.isLent():
			say("C must not keep %s after the call.", p.goName)
		}
	}
	return sentences
}

// results lists what f gives back, errno aside: its own result, then its out parameters.
func (f *function) results() []*param {
	return slices.DeleteFunc(append([]*param{&f.result}, f.params...), func(p *param) bool { return !f.handsBack(p) || p.updated || p.hidden })
}

// resultNames lists all that a wrapper returns before its error.
func (f *function) resultNames() (names []string) {
	for _, p := range f.results() {
		names = append(names, cmp.Or(p.goName, "result"))
	}
	if f.has((*param).needsRelease) {
		names = append(names, "release")
	}
	return names
}

func (w *goWriter) inputs(f *function) string {
	var list []string
	for _, p := range f.params {
		if p.isInput() {
			list = append(list, p.goName+" "+w.paramType(p))
		}
	}
	return strings.Join(list, ", ")
}

func (w *goWriter) outputs(f *function, withError bool) string {
	list := f.resultNames()
	if !withError && slices.Equal(list, []string{"result"}) {
		return w.paramType(&f.result)
	}
	for i, p := range f.results() {
		list[i] += " " + w.paramType(p)
	}
	if f.has((*param).needsRelease) {
		list[len(list)-1] += " func()"
	}
	if withError {
		list = append(list, "err error")
	}
	return "(" + strings.Join(list, ", ") + ")"
}

// returnError returns the statement that leaves a wrapper with zero results and an error.
func (f *function) returnError(err string) string {
	return "return " + strings.Join(append(f.resultNames(), err), ", ")
}

// checkInputs writes the tests for arguments that C would misread. A wrapper
// that has an error to return returns it; the others panic.
func (w *goWriter) checkInputs(f *function, canReturn bool) {
	refuse := func(condition, format string, args ...any) {
		err := fmt.Sprintf("errors.New(%q)", f.cName+": "+fmt.Sprintf(format, args...))
		if canReturn {
			w.printf("if %s {\n%s\n}\n", condition, f.returnError(err))
		} else {
			w.printf("if %s {\npanic(%s)\n}\n", condition, err)
		}
	}
	fits := func(p *param, length *ctype) {
		if s := length.scalar; s.twin != "" || !slices.Contains([]string{"int", "uint", "uintptr", "int64", "uint64"}, s.goType) {
			refuse(fmt.Sprintf("int(C.%s(len(%s))) != len(%[2]s)", s.cgo, p.content()), "the length of %s does not fit in %s", p.goName, length.c)
		}
	}
	for _, p := range f.params {
		if p.isOptional() && p.isInput() {
			w.printf("var %s %s\nif %s != nil {\n%[1]s = *%[3]s\n}\n", p.content(), w.paramType(p)[1:], p.goName)
		}
	}
	for _, p := range f.params {
		switch s := p.typ.scalar; {
		case p.form == asCString:
			refuse(fmt.Sprintf("strings.IndexByte(%s, 0) >= 0", p.content()), "%s contains a NUL byte", p.goName)
			if n := p.limit; n != nil { // C may read the NUL too.
				refuse(fmt.Sprintf("%s > 0 && uint64(%[1]s) > uint64(len(%s))+1", n.goName, p.goName),
					"%s exceeds the length of %s; if it means something else, write string before %[2]s in a prototype", n.goName, p.goName)
			}
		case p.form == asSpan:
			fits(p, p.span.length)
		case p.form == asLength:
			first := p.serves[0]
			for _, other := range p.serves[1:] {
				refuse(fmt.Sprintf("len(%s) != len(%s)", other.content(), first.content()), "%s and %s differ in length", first.goName, other.goName)
			}
			fits(first, p.typ)
		case p.form == asValue && s.twin != "":
			refuse(fmt.Sprintf("%s(C.%s(%s)) != %[3]s", s.goType, s.cgo, p.goName), "%s does not fit in %s", p.goName, p.typ.c)
		}
	}
}

// content names the variable that holds p's string or slice.
func (p *param) content() string {
	if p.isOptional() {
		return "_" + p.slot
	}
	return p.goName
}

// prepare declares a variable that holds f's arguments, and pins those that C keeps.
func (w *goWriter) prepare(f *function, name string) {
	w.printf("%s := C.struct_%s{", name, f.argsTag())
	for _, s := range f.inputSlots() {
		w.printf("\n%s: %s,", s.name, s.value)
	}
	if w.printf("\n}\n"); f.returnsIntoArguments() {
		w.printf("defer runtime.KeepAlive(&%s)\n", name)
	}
	for _, p := range f.params {
		if p.isPinned() {
			w.printf("pins.Pin(unsafe.Pointer(%s.%s))\n", name, p.slot)
		}
	}
}

// toC returns the expression that fills p's field.
func (f *function) toC(p *param) string {
	to, value, t := p.slotType(false).cgo, p.content(), p.typ
	switch {
	case p.form == asLength:
		return fmt.Sprintf("%s(len(%s))", to, p.serves[0].content())
	case p.isCallback():
		return fmt.Sprintf("%s != nil", value)
	case p.form == asData:
		return fmt.Sprintf("%s(uintptr(%s.Pointer()))", to, value)
	case p.form == asCString && !f.terminates(p):
		value = fmt.Sprintf("&append(append(make([]byte, 0, len(%s)+1), %[1]s...), 0)[0]", value)
	case p.form == asCString || p.form == asString:
		value = fmt.Sprintf("unsafe.StringData(%s)", value)
	case p.form == asSlice || p.form == asSpan:
		value = fmt.Sprintf("unsafe.SliceData(%s)", value)
	case p.form == asArray:
	case t.kind == kindNamed:
		return fmt.Sprintf("*(*%s)(unsafe.Pointer(&%s))", to, value)
	case goType(t) == "unsafe.Pointer":
		return value
	case t.kind != kindPointer:
		return fmt.Sprintf("%s(%s)", to, value)
	}
	if value = fmt.Sprintf("unsafe.Pointer(%s)", value); to == "unsafe.Pointer" {
		return value
	}
	return fmt.Sprintf("(%s)(%s)", to, value)
}

// toGo returns the expression that reads a result from p's field.
func (w *goWriter) toGo(p *param) string {
	switch t := p.carried(); {
	case p.span != nil && p.marker == "raw":
		return w.view(p)
	case p.updated:
		return fmt.Sprintf("%s(%s, args.%s_at, int(args.%[3]s_n))", w.helper("take"), p.content(), p.slot)
	case p.span != nil, p.inPlace && p.form == asSlice:
		return fmt.Sprintf("%s[%s](nil, args.%s_at, int(args.%[3]s_n))", w.helper("take"), goType(t.elem), p.slot)
	case p.inPlace:
		return w.orNil(p, "args."+p.slot+"_at != 0", "string("+w.view(p)+")")
	case p.form == asSlice:
		return fmt.Sprintf("%s[%s](&%s)", w.helper("slice"), goType(t.elem), w.from+p.slot)
	case p.isCopy():
		return w.orNil(p, "args."+p.slot+"_set", fmt.Sprintf("%s(&%s)", w.helper("text"), w.from+p.slot))
	case p.form == asStrings:
		return fmt.Sprintf("%s(%s)", w.helper("strings"), w.reinterpret("**C.char", p.slot))
	case p.length > 0, t.isAddress(), t.kind == kindNamed:
		return w.reinterpret(w.paramType(p), p.slot)
	}
	return fmt.Sprintf("%s(%s)", w.paramType(p), w.from+p.slot)
}

// view returns the expression for p as a slice of C's memory.
func (w *goWriter) view(p *param) string {
	return fmt.Sprintf("%s[%s](args.%s_at, int(args.%[3]s_n))", w.helper("view"), goType(p.carried().elem), p.slot)
}

func (w *goWriter) orNil(p *param, isSet, text string) string {
	if p.nullable {
		return fmt.Sprintf("%s(%s, %s)", w.helper("nullable"), isSet, text)
	}
	return text
}

func (w *goWriter) reinterpret(goType, slot string) string {
	return fmt.Sprintf("*(*%s)(unsafe.Pointer(&%s))", goType, w.from+slot)
}

func (w *goWriter) returnResults(f *function, withError bool) {
	for _, p := range f.params {
		if p.updated {
			w.printf("if %s != nil {\n*%[1]s = %s\n}\n", p.goName, w.toGo(p))
		}
	}
	var list []string
	for _, p := range f.results() {
		list = append(list, w.toGo(p))
	}
	if f.has((*param).needsRelease) {
		list = append(list, "release")
	}
	if f.errno {
		w.printf("if %se != 0 {\nerr = syscall.Errno(%[1]se)\n}\n", w.from)
		list = append(list, "err")
	} else if f.returnsError() {
		code := "0"
		if f.result.typ.kind == kindInteger {
			code = fmt.Sprintf("int(%s)", w.toGo(&f.result))
		}
		w.printf("if %smessage != 0 {\nerr = %s(%q, %s, %[1]smessage)\n}\n", w.from, w.helper("error"), f.cName, code)
		list = append(list, "err")
	} else if withError {
		list = append(list, "nil")
	}
	if list != nil {
		w.printf("return %s\n", strings.Join(list, ", "))
	}
}
