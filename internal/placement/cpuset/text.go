package cpuset

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// maxText bounds the work that one parse can ask for. The longest list that
// String can write is shorter.
const maxText = 4 * Limit

// String returns s as a Linux CPU list, such as "0-3,8".
func (s Set) String() string {
	var b []byte
	for n := range s.All() {
		switch {
		case !s.Contains(n - 1):
			if b != nil {
				b = append(b, ',')
			}
		case !s.Contains(n + 1):
			b = append(b, '-')
		default:
			continue
		}
		b = strconv.AppendInt(b, int64(n), 10)
	}
	return string(b)
}

// Mask returns s as a Linux CPU mask: groups of 32 bits in hexadecimal,
// highest first, such as "00000001,0000000f".
func (s Set) Mask() string {
	var b []byte
	for i := max(len(s)-1, 0) | 3; i >= 0; i-- {
		var bits byte
		if i < len(s) {
			bits = s[i]
		}
		b = fmt.Appendf(b, "%02x", bits)
		if i%4 == 0 && i > 0 {
			b = append(b, ',')
		}
	}
	return string(b)
}

const (
	// maxNamed is how many CPUs a list may name, counting each repeat. With more, a short
	// text could take long to parse. With fewer, ranges that merely overlap could be refused.
	maxNamed = 16 * Limit

	// quotedBytes is how much of a user's text a message shows. More would bury the cause.
	quotedBytes = 40
)

// blank reports whether r only separates: white space, the byte order mark
// that editors add, or the NUL that ends some sysfs files.
func blank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == 0 }

// Parse reads a CPU list. See cpu.Parse for the forms.
func Parse(list string) (Set, error) {
	if len(list) > maxText {
		return Empty, fmt.Errorf("CPU list of %d bytes is longer than the limit, %d", len(list), maxText)
	}
	var b bitmap
	work := 0
	for _, item := range items(list) {
		first, last, stride, err := parseRange(item)
		if work += (last - first) / max(stride, 1); err == nil && work > maxNamed {
			err = errors.New("too many ranges overlap")
		}
		if err != nil {
			return Empty, fmt.Errorf("CPU list %s: %w", quote(list), err)
		}
		for n := first; n <= last; n += stride {
			b.add(n)
		}
	}
	return Set(b), nil
}

// items splits a list at commas, semicolons and blanks. Blanks on both sides of a
// dash or colon are dropped, so "0 - 3" is a range, and "0 -3" is an error.
func items(list string) []string {
	var all []string
	for part := range strings.SplitSeq(strings.ReplaceAll(list, ";", ","), ",") {
		words := strings.FieldsFunc(part, blank)
		for len(words) > 0 {
			n := 1
			for n+1 < len(words) && (words[n] == "-" || words[n] == ":") {
				n += 2
			}
			all = append(all, strings.Join(words[:n], ""))
			words = words[n:]
		}
	}
	return all
}

// parseRange reads "N", "N-M" or "N-M:STRIDE".
func parseRange(item string) (first, last, stride int, err error) {
	span, step, stepped := strings.Cut(item, ":")
	low, high, ranged := strings.Cut(span, "-")
	if !ranged {
		high = low
	}
	if !stepped {
		step = "1"
	}
	var n [3]int
	for i, digits := range [...]string{low, high, step} {
		if digits == "" || strings.Trim(digits, "0123456789") != "" || stepped && !ranged {
			return 0, 0, 0, fmt.Errorf("%s is not a number or a range such as 0-3", quote(item))
		}
		if n[i], err = strconv.Atoi(digits); err != nil || n[i] >= Limit {
			return 0, 0, 0, fmt.Errorf("%s is above the highest CPU number, %d", quote(digits), Limit-1)
		}
		// "00000003" is how a mask is written, and means CPUs 0 and 1.
		if len(digits) >= 8 {
			return 0, 0, 0, fmt.Errorf("%s looks like a mask, not a list", quote(digits))
		}
	}
	switch {
	case n[0] > n[1]:
		return 0, 0, 0, fmt.Errorf("range %s runs backwards", quote(item))
	case n[2] == 0:
		return 0, 0, 0, fmt.Errorf("range %s has a stride of zero", quote(item))
	}
	return n[0], n[1], n[2], nil
}

// ParseMask reads a CPU mask. See cpu.ParseMask for the forms.
func ParseMask(mask string) (Set, error) {
	if len(mask) > maxText {
		return Empty, fmt.Errorf("CPU mask of %d bytes is longer than the limit, %d", len(mask), maxText)
	}
	text := strings.TrimPrefix(strings.ToLower(strings.TrimFunc(mask, blank)), "0x")
	groups := strings.Split(text, ",")
	var b bitmap
	for g, group := range groups {
		group = strings.TrimFunc(group, blank)
		// Linux pads a short group and taskset does not, so refuse to choose.
		if group == "" || len(groups) > 1 && (len(group) > 8 || g > 0 && len(group) < 8) {
			return Empty, fmt.Errorf("CPU mask %s: group %d does not have 8 digits", quote(mask), g+1)
		}
		for i, r := range group {
			digit := strings.IndexRune("0123456789abcdef", r)
			if digit < 0 {
				return Empty, fmt.Errorf("CPU mask %s: %q is not a hexadecimal digit", quote(mask), r)
			}
			base := 32*(len(groups)-1-g) + 4*(len(group)-1-i)
			if digit != 0 && base >= Limit {
				return Empty, fmt.Errorf("CPU mask %s names a CPU above the highest, %d", quote(mask), Limit-1)
			}
			for bit := range 4 {
				if digit>>bit&1 != 0 {
					b.add(base + bit)
				}
			}
		}
	}
	return Set(b), nil
}

// quote shows the start of a user's text in a message.
func quote(text string) string {
	if len(text) > quotedBytes {
		return strconv.Quote(text[:quotedBytes]) + "..."
	}
	return strconv.Quote(text)
}
