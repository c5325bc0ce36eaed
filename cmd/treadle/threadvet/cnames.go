package threadvet

// This file finds rules for a C function from its name, and from what it is given.

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

var (
	words         = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)
	anyErrorName  = regexp.MustCompile(`(^|_)(\w*error|errno|err|err(msg|str|code)|errors|last_exception)(_|$)`)
	lastErrorName = regexp.MustCompile(`(?i)(last|thread|current|tls)_?(err|exception)|err(or)?_?last`)
	notALastError = regexp.MustCompile(`(^|_)(set|clear|reset|new|init|load|free|handlers?|callback|cb|type|quark|domain|push|pop|disable|enable|silence)(_|$)`)
	namesThread   = regexp.MustCompile(`(^|_)(threads?|mutex|gil|lock)$`)
	namesData     = regexp.MustCompile(`(file|surface|buffer|window|global|local|virtual|mem|memory|page|sem|semaphore)$`)
)

// An argumentKind says where a C function could keep its state, given its arguments.
type argumentKind uint8

const (
	nothing  argumentKind = iota
	onlyData              // numbers, text and room for results
	anObject
)

// argumentKind classifies the arguments of a call of C.
func (s *site) argumentKind() argumentKind {
	args := filter(spread(arguments(s.call())), func(arg ssa.Value) bool { _, isList := arg.Type().(*types.Slice); return !isList })
	if len(args) == 0 {
		return nothing
	}
	for _, arg := range args {
		switch unwrap(arg).(type) {
		case *ssa.Alloc, *ssa.IndexAddr, *ssa.Const: // a variable, a buffer or a number
		default:
			if !plainCType.MatchString(arg.Type().String()) && !plainCType.MatchString(unwrap(arg).Type().String()) {
				return anObject
			}
		}
	}
	return onlyData
}

var plainCType = regexp.MustCompile(`(^|\*|_Ctype_)(u?(char|byte|int\d*|long)|size_t|string)(_t)?$`)

// usualNames are matched against a name's words, in lower case and joined by underscores.
var usualNames = []struct {
	name  *regexp.Regexp
	given argumentKind // the most that the function may be given
	rule  rule
}{
	{regexp.MustCompile(`make_(context_)?current(_context)?$`), anObject, rule{role: opens, state: glContext}},
	{regexp.MustCompile(`(cuda|gpu|hip)\w*_set_device$|set_(cuda|gpu)_device$`), onlyData, rule{role: opens, state: gpuDevice}},
	{regexp.MustCompile(`grad_(mode_)?set_enabled$|set_grad_enabled$|set_thread_local|thread_local_set`), onlyData, rule{role: opens, state: librarySettings}},
	{regexp.MustCompile(`(create|open|new)_(\w+_)?window$|(window|application)_(create|new)$`), anObject, rule{role: opens, state: toolkit, guessed: true}},
	{regexp.MustCompile(`(main|event|message|msg|run|native)_?loop(_run|_begin|_iterate)?$|(poll|pump|process)_events$|app(lication)?_(run|exec)$`), anObject, rule{role: expects, state: toolkit}},
}

// rulesFromName knows the usual names of a last error, and of the halves of a pair.
// A call that is given no object to keep its state in keeps it in the thread.
func rulesFromName(name string, given argumentKind) []rule {
	all := words.FindAllString(name, -1)
	noArgs := given == nothing
	plain := strings.ToLower(strings.Join(all, "_"))
	if anyErrorName.MatchString(plain) && !notALastError.MatchString(plain) && (noArgs || given == onlyData && lastErrorName.MatchString(name)) {
		return []rule{{role: readsError, state: lastError}}
	}
	for _, r := range usualNames {
		if r.name.MatchString(plain) && given <= r.given {
			return []rule{r.rule}
		}
	}
	for i, verb := range all {
		rest := strings.ToLower(strings.Join(slices.Concat(all[:i], all[i+1:]), "_"))
		for _, pair := range []struct {
			opens, closes, state string
			holds                bool
		}{
			{"lock trylock", "unlock", "lock on ", namesThread.MatchString(rest) || i == len(all)-1 && !namesData.MatchString(rest)},
			{"acquire enter attach", "release leave exit detach", "hold on ", noArgs || namesThread.MatchString(rest)},
			{"init register begin", "end cleanup fini deinit done term unregister", "setup of ", strings.HasSuffix(rest, "_thread")},
		} {
			for role, verbs := range map[role]string{opens: pair.opens, closes: pair.closes} {
				if pair.holds && rest != "" && slices.Contains(strings.Fields(verbs), strings.ToLower(verb)) {
					return []rule{{role: role, state: pair.state + rest, guessed: true}}
				}
			}
		}
	}
	return nil
}
