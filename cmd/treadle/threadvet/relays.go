package threadvet

// A function may pass its own parameters to a call whose rules have conditions. Those are
// then settled only where the function is called, which may be in another package:
//
//	func Prctl(option int) error { return unix.Prctl(option, 1, 0, 0, 0) }

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A relay is such a call.
type relay struct {
	rules []rule
	label string
	args  []ssa.Value
}

func (f *function) relay(r relay) {
	const maxRelays = 4 // A function with more is no thin helper.
	if len(r.rules) > 0 && len(f.relays) < maxRelays && !f.locks && slices.ContainsFunc(r.args, isParameter) {
		f.relays = append(f.relays, r)
	}
}

// given returns r's arguments for a call of f with these.
func (r relay) given(f *function, args []ssa.Value) []ssa.Value {
	all := slices.Clone(r.args)
	for i, arg := range all {
		if p := slices.Index(f.Params, parameterOf(arg)); p >= 0 && len(args) == len(f.Params) {
			all[i] = args[p]
		}
	}
	return all
}

// An exportedRelay is a relay in the form that a fact can hold.
type exportedRelay struct {
	Rules []int // indexes into known, which alone has rules with conditions
	Label string
	Args  []exportedArg
}

// An exportedArg is a parameter, counted from 1 and with the receiver, or else a constant if it is Known.
type exportedArg struct {
	Param int
	Known bool
	Value int64
}

func (r relay) export(f *function) exportedRelay {
	x := exportedRelay{Label: r.label}
	for _, rule := range r.rules {
		x.Rules = append(x.Rules, rule.index)
	}
	for _, arg := range r.args {
		value, known := intValue(arg)
		x.Args = append(x.Args, exportedArg{slices.Index(f.Params, parameterOf(arg)) + 1, known, value})
	}
	return x
}

// given returns the relay for a call with these arguments.
func (x exportedRelay) given(args []ssa.Value) relay {
	r := relay{label: x.Label}
	for _, i := range x.Rules {
		r.rules = append(r.rules, ruleAt(i))
	}
	for _, arg := range x.Args {
		var v ssa.Value = ssa.NewConst(constant.MakeString("unknown"), types.Typ[types.String])
		if arg.Known {
			v = ssa.NewConst(constant.MakeInt64(arg.Value), types.Typ[types.Int64])
		} else if 0 < arg.Param && arg.Param <= len(args) {
			v = args[arg.Param-1]
		}
		r.args = append(r.args, v)
	}
	return r
}

// parameterOf returns the parameter that v is, of its own function or of one around that, or nil.
func parameterOf(v ssa.Value) *ssa.Parameter {
	if v = unwrap(v); loaded(v) != nil {
		v = loaded(v)
	}
	for f := v.Parent(); f != nil; f = f.Parent() {
		if i := slices.IndexFunc(f.Params, func(p *ssa.Parameter) bool { return p.Pos() == v.Pos() }); i >= 0 {
			return f.Params[i]
		}
	}
	return nil
}

func isParameter(v ssa.Value) bool { return parameterOf(v) != nil }
