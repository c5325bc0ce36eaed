package bind

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Words of C and of GNU C, by the part that they play in a declaration.
var (
	typeWords      = strings.Fields("void char short int long signed unsigned float double")
	otherTypeWords = strings.Fields("_Bool _Complex __complex__ __int128 __signed__ __signed")
	tagWords       = strings.Fields("struct union enum")
	// These make no difference to a caller.
	idleWords = strings.Fields("extern static inline register restrict _Noreturn __inline __inline__ __extension__ " +
		"__restrict __restrict__ _Nullable _Nonnull _Null_unspecified")
	otherIdleWords = strings.Fields("_Atomic _Thread_local __thread __const __const__ __volatile __volatile__ __cdecl __stdcall")
	attributeWords = strings.Fields("__attribute__ __attribute __declspec __asm__ __asm asm _Alignas _Static_assert")
	typeofWords    = strings.Fields("__typeof__ __typeof typeof")
	cKeywords      = slices.Concat(typeWords, tagWords, idleWords, strings.Fields(
		"const volatile typedef auto break case continue default do else for goto if return sizeof switch while"))
)

func isKeyword(token string) bool { return slices.Contains(cKeywords, token) }

func isIdentifier(token string) bool { return isName(token) && !isKeyword(token) }

// declaredName finds the name in a declaration or a parameter, or returns -1.
func declaredName(tokens []string, hasType bool) int {
	for i := 0; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token == "[" || token == "=" || token == ")":
			return -1
		case token == "{":
			i += len(inside(tokens[i:])) + 1
		case slices.Contains(typeofWords, token):
			hasType, i = true, i+len(inside(tokens[i+1:]))+2
		case slices.Contains(tagWords, token):
			if hasType = true; i+1 < len(tokens) && isName(tokens[i+1]) {
				i++
			}
		case slices.Contains(typeWords, token) || slices.Contains(otherTypeWords, token):
			hasType = true
		case !isIdentifier(token) || slices.Contains(otherIdleWords, token):
		case hasType:
			return i
		default:
			hasType = true
		}
	}
	return -1
}

func typedefNames(tokens []string) (names []string) {
	for i, part := range splitList(tokens) {
		if at := declaredName(part, i > 0); at >= 0 {
			names = append(names, part[at])
		}
	}
	return names
}

// arrayLength returns the number in the brackets of a parameter, or 0.
func arrayLength(param []string) int {
	start := slices.Index(param, "[")
	if start < 0 || param[len(param)-1] != "]" {
		return 0
	}
	n, _ := strconv.ParseInt(strings.Trim(strings.TrimPrefix(strings.Join(param[start:], ""), "[static"), "[()uUlL]"), 0, 32) // Anything else is 0.
	return int(n)
}

func withoutAttributes(tokens []string) (kept []string) {
	for i := 0; i < len(tokens); i++ {
		if slices.Contains(attributeWords, tokens[i]) && i+1 < len(tokens) && tokens[i+1] == "(" {
			i += len(inside(tokens[i+1:])) + 2
		} else {
			kept = append(kept, tokens[i])
		}
	}
	return kept
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// inside returns what lies between the bracket that starts tokens and its partner.
func inside(tokens []string) []string {
	depth := 0
	for i, token := range tokens {
		if depth += nesting(token); depth <= 0 {
			return tokens[min(1, i):i]
		}
	}
	return nil
}

// splitList splits tokens at the commas outside brackets. No part is empty.
func splitList(tokens []string) (parts [][]string) {
	depth, start := 0, 0
	for i := 0; i <= len(tokens); i++ {
		if i < len(tokens) {
			depth += nesting(tokens[i])
		}
		if i == len(tokens) || depth == 0 && tokens[i] == "," {
			if start < i {
				parts = append(parts, tokens[start:i])
			}
			start = i + 1
		}
	}
	return parts
}

var cToken = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|[\w$\pL]+|\.\.\.|\S`)

// cTokens splits preprocessed C.
func cTokens(text string) []string { return cToken.FindAllString(text, -1) }
