package threadvet

// This file looks at the values that a call is given, and follows values to their uses.

import (
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// unwrap removes conversions.
func unwrap(v ssa.Value) ssa.Value {
	for {
		switch w := v.(type) {
		case *ssa.Convert:
			v = w.X
		case *ssa.ChangeType:
			v = w.X
		case *ssa.MakeInterface:
			v = w.X
		default:
			return v
		}
	}
}

func intValue(v ssa.Value) (int64, bool) {
	if k, ok := unwrap(v).(*ssa.Const); ok && k.Value != nil && k.Value.Kind() == constant.Int {
		return constant.Int64Val(k.Value)
	}
	return 0, false
}

func stringValue(v ssa.Value) string {
	if k, ok := unwrap(v).(*ssa.Const); ok && k.Value != nil && k.Value.Kind() == constant.String {
		return constant.StringVal(k.Value)
	}
	return ""
}

// isZero reports whether v is the constant nil, 0 or false.
func isZero(v ssa.Value) bool {
	k, ok := unwrap(v).(*ssa.Const)
	return ok && (k.Value == nil || k.Value.String() == "0" || k.Value.String() == "false")
}

// resultOf returns the name of the Go or C function whose result v is, or "".
func resultOf(v ssa.Value) string {
	if call, ok := unwrap(v).(*ssa.Call); ok && calledFunc(&call.Call) != nil {
		name, _ := cgoName(calledFunc(&call.Call).Name())
		return name
	}
	return ""
}

// loaded returns the address that v is loaded from, or nil.
func loaded(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// variableAt returns the package-level variable or the field at an address.
func variableAt(addr ssa.Value) types.Object {
	switch addr := addr.(type) {
	case *ssa.Global:
		return addr.Object()
	case *ssa.Field:
		if s, ok := addr.X.Type().Underlying().(*types.Struct); ok {
			return s.Field(addr.Field)
		}
	case *ssa.FieldAddr:
		if p, ok := addr.X.Type().Underlying().(*types.Pointer); ok {
			if s, ok := p.Elem().Underlying().(*types.Struct); ok {
				return s.Field(addr.Field)
			}
		}
	}
	return nil
}

// fieldName returns the table's name for the field at an address.
func fieldName(addr ssa.Value) string {
	if field, ok := addr.(*ssa.FieldAddr); ok {
		if v := variableAt(addr); v != nil {
			return typeName(field.X.Type()) + "." + v.Name()
		}
	}
	return ""
}

func buildsText(call *ssa.CallCommon) bool {
	return slices.Contains([]string{"fmt.Sprintf", "fmt.Sprint", "strconv.Itoa", "strconv.FormatInt", "path.Join", "path/filepath.Join", "net.JoinHostPort"}, tableName(calledFunc(call)))
}

var formatVerb = regexp.MustCompile(`%[dsv]`)

// textOf returns a string that is being put together, with "self" for the
// process ID and "?" for each part that is not known.
func textOf(v ssa.Value, depth int) string {
	const maxTextDepth = 4 // Paths are short; a long chain of + would only cost time.
	if depth > maxTextDepth {
		return "?"
	}
	switch v := unwrap(v).(type) {
	case *ssa.Const:
		return stringValue(v)
	case *ssa.BinOp:
		return textOf(v.X, depth+1) + textOf(v.Y, depth+1)
	case *ssa.Call:
		if resultOf(v) == "Getpid" {
			return "self"
		}
		if !buildsText(&v.Call) {
			break
		}
		var parts []string
		for _, arg := range spread(v.Call.Args) {
			parts = append(parts, textOf(arg, depth+1))
		}
		if resultOf(v) != "Sprintf" {
			return strings.Join(parts, map[string]string{"Join": "/", "JoinHostPort": ":"}[resultOf(v)])
		}
		i := 0
		return formatVerb.ReplaceAllStringFunc(parts[0], func(string) string { i++; return at(parts, i) })
	}
	return "?"
}

// spread returns a call's arguments, with the variadic ones taken out of their slice.
func spread(args []ssa.Value) (all []ssa.Value) {
	for _, arg := range args {
		slice, ok := arg.(*ssa.Slice)
		if !ok || slice.X.Referrers() == nil {
			all = append(all, arg)
			continue
		}
		for _, instr := range *slice.X.Referrers() {
			if element, ok := instr.(*ssa.IndexAddr); ok && len(*element.Referrers()) == 1 {
				if store, ok := (*element.Referrers())[0].(*ssa.Store); ok {
					all = append(all, store.Val)
				}
			}
		}
	}
	return all
}

// inputsOf returns the values from which the arguments of some steps are made.
func inputsOf(steps []step) map[ssa.Instruction]bool {
	inputs := make(map[ssa.Instruction]bool)
	var add func(ssa.Instruction)
	add = func(instr ssa.Instruction) {
		for _, op := range instr.Operands(nil) {
			if input, ok := (*op).(ssa.Instruction); ok && !inputs[input] {
				inputs[input] = true
				add(input)
			}
		}
	}
	for _, s := range steps {
		add(s.Instruction)
	}
	return inputs
}

// A use is a call or a return, and the value that it gets.
type use struct {
	*site
	value ssa.Value
}

// A tracer follows values through variables, fields, channels and closures. It follows each only once.
type tracer struct {
	*checker
	carries func(ssa.Value) bool // whether a value that is made from one that is followed is followed too
	seen    map[ssa.Value]bool
}

func (c *checker) newTracer(carries func(ssa.Value) bool) tracer {
	return tracer{c, carries, make(map[ssa.Value]bool)}
}

// uses returns the calls and returns that get v, or something made from it.
func (t tracer) uses(v ssa.Value) (all []use) {
	if t.seen[v] || v.Referrers() == nil {
		return nil
	}
	t.seen[v] = true
	for work := []ssa.Value{v}; len(work) > 0; work = work[1:] {
		for _, instr := range *work[0].Referrers() {
			next := t.madeFrom(work[0], instr)
			if call, ok := instr.(*ssa.Call); ok && t.carries(call) {
				next = []ssa.Value{call}
			} else if f := t.bySSA[instr.Parent()]; f != nil && f.siteOf[instr] != nil && next == nil {
				all = append(all, use{f.siteOf[instr], work[0]})
			}
			for _, v := range next {
				if !t.seen[v] && v.Referrers() != nil && t.carries(v) {
					t.seen[v], work = true, append(work, v)
				}
			}
		}
	}
	return filter(all, func(u use) bool { return u.call() != nil || u.returns() })
}

// madeFrom returns the values that get v by way of an instruction.
func (t tracer) madeFrom(v ssa.Value, instr ssa.Instruction) []ssa.Value {
	switch instr := instr.(type) {
	case *ssa.Convert, *ssa.ChangeType, *ssa.MakeInterface, *ssa.TypeAssert, *ssa.Phi, *ssa.Slice, *ssa.UnOp, *ssa.Field, *ssa.FieldAddr, *ssa.IndexAddr:
		return []ssa.Value{instr.(ssa.Value)}
	case *ssa.Extract:
		if instr.Index == 0 {
			return []ssa.Value{instr}
		}
	case *ssa.BinOp:
		if instr.Type() == instr.X.Type() { // not a comparison
			return []ssa.Value{instr}
		}
	case *ssa.MakeClosure:
		return []ssa.Value{instr.Fn.(*ssa.Function).FreeVars[slices.Index(instr.Bindings, v)]}
	case *ssa.Store:
		if instr.Val == v {
			return t.holders(instr.Addr)
		}
	case *ssa.Send:
		if instr.X == v {
			return t.holders(instr.Chan)
		}
	}
	return nil
}

// holders returns the values from which what is put in a variable or a channel can be had.
func (t tracer) holders(place ssa.Value) []ssa.Value {
	if v := variableAt(place); v != nil {
		if loads := t.loads[v]; len(loads) > 0 && !t.seen[loads[0]] {
			return loads
		}
		return nil
	}
	switch place := place.(type) {
	case *ssa.IndexAddr:
		return []ssa.Value{place.X}
	case *ssa.UnOp:
		return t.holders(place.X)
	case *ssa.FreeVar:
		if local := localAt(place); local != nil {
			return []ssa.Value{local}
		}
	}
	return []ssa.Value{place}
}

// localAt returns the local variable at an address, which a closure may have captured, or nil.
func localAt(addr ssa.Value) *ssa.Alloc {
	if free, ok := addr.(*ssa.FreeVar); ok {
		for _, instr := range referrers(free.Parent()) {
			if closure, ok := instr.(*ssa.MakeClosure); ok {
				return localAt(closure.Bindings[slices.Index(free.Parent().FreeVars, free)])
			}
		}
	}
	local, _ := addr.(*ssa.Alloc)
	return local
}

func referrers(v ssa.Value) []ssa.Instruction {
	if v.Referrers() == nil {
		return nil
	}
	return *v.Referrers()
}
