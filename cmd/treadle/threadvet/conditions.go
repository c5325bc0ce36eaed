package threadvet

// Some rules hold only for certain arguments. These are their conditions.

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// A condition gets a call's arguments, receiver first, or nil if they cannot be seen.
type condition func(args []ssa.Value) bool

// A relay is a call to which a function passes its own parameters, so that the
// conditions of some rules are settled only where that function is called:
//
//	func prctl(option int) error { return unix.Prctl(option, 1, 0, 0, 0) }
type relay struct {
	rules []rule
	label string
	args  []ssa.Value
}

func (f *function) relay(r relay) {
	const maxRelays = 4 // A function with more is no thin helper.
	if len(r.rules) > 0 && len(f.relays) < maxRelays && !f.locks &&
		slices.ContainsFunc(r.args, func(arg ssa.Value) bool { _, ok := unwrap(arg).(*ssa.Parameter); return ok }) {
		f.relays = append(f.relays, r)
	}
}

// given returns r's arguments for a call of f with these.
func (r relay) given(f *function, args []ssa.Value) []ssa.Value {
	all := slices.Clone(r.args)
	for i, arg := range all {
		if param, ok := unwrap(arg).(*ssa.Parameter); ok && len(args) == len(f.Params) && slices.Contains(f.Params, param) {
			all[i] = args[slices.Index(f.Params, param)]
		}
	}
	return all
}

// argIs holds if an argument is one of some constants.
func argIs(i int, values ...int64) condition {
	return constantArg(i, func(n int64) bool { return slices.Contains(values, n) })
}

// argBits holds if an argument is a constant whose bits in mask are these.
func argBits(i int, mask, bits int64) condition {
	return constantArg(i, func(n int64) bool { return n&mask == bits })
}

func constantArg(i int, test func(int64) bool) condition {
	return func(args []ssa.Value) bool {
		if i >= len(args) {
			return false
		}
		n, ok := intValue(args[i])
		return ok && test(n)
	}
}

// argIsCaller holds if an argument stands for the calling thread.
func argIsCaller(i int) condition {
	return func(args []ssa.Value) bool {
		return argIs(i, 0)(args) || i < len(args) && slices.Contains([]string{"Gettid", "gettid", "pthread_self"}, resultOf(args[i]))
	}
}

func both(a, b condition) condition {
	return func(args []ssa.Value) bool { return a(args) && b(args) }
}

var hostName = regexp.MustCompile(`^[A-Za-z][\w.-]*:`)

// dialsName holds for a TCP connection to a host name. Package net tries its
// IPv4 and IPv6 addresses on new goroutines, unless FallbackDelay forbids that.
func dialsName(args []ssa.Value) bool {
	i := slices.IndexFunc(args, func(arg ssa.Value) bool { return stringValue(arg) == "tcp" })
	return i >= 0 && i+1 < len(args) && hostName.MatchString(textOf(args[i+1], 0)) && (i == 0 || leavesUnset(args[0], "FallbackDelay"))
}

// usesDefaultTransport holds for an HTTP client that cannot have a dialer of its own.
func usesDefaultTransport(args []ssa.Value) bool {
	if len(args) == 0 {
		return false
	}
	global, ok := loaded(args[0]).(*ssa.Global)
	return ok && global.Name() == "DefaultClient" || leavesUnset(args[0], "Transport")
}

// leavesUnset reports whether v is a local struct, one of whose fields is never touched.
func leavesUnset(v ssa.Value, field string) bool {
	local, ok := v.(*ssa.Alloc)
	return ok && !slices.ContainsFunc(*local.Referrers(), func(instr ssa.Instruction) bool {
		addr, _ := instr.(ssa.Value)
		_, overwritten := instr.(*ssa.Store)
		return overwritten || strings.HasSuffix(fieldName(addr), "."+field)
	})
}

// The kinds of namespace, as flags of clone(2).
const (
	mountKind, cgroupKind, utsKind, ipcKind, netKind = 0x20000, 0x2000000, 0x4000000, 0x8000000, 0x40000000

	everyKind = -1
)

// kindsIn returns the kinds of namespace that a call with these arguments concerns.
func (r rule) kindsIn(args []ssa.Value) int64 {
	if r.kinds != 0 {
		return r.kinds
	}
	for _, arg := range slices.Backward(args) {
		if flags, _ := intValue(arg); r.state == namespaces && flags >= 1<<7 { // The lowest flag is CLONE_NEWTIME.
			return flags
		}
	}
	return everyKind
}
