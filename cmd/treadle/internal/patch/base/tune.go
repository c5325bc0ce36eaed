// The words of TREADLE_TUNE. The command compiles this file to check a built-in value,
// and "treadle build" adds it to the runtime, so it imports nothing.

package base

// treadleMaxThreads is a tenth of the number at which the runtime gives up.
const treadleMaxThreads = 1000

type treadleSwitch struct {
	name string
	on   *bool
}

type treadleTuning struct {
	switches []treadleSwitch
	threads  int // to start ahead of need
}

// apply applies the words of a setting from left to right, and returns those that it
// does not know. Quotes are skipped, since cmd.exe and files of settings leave them in.
func (t *treadleTuning) apply(setting string) (ignored []string) {
	var word []byte
	for _, c := range []byte(setting + ",") {
		switch c {
		case ',', ';', ' ', '\t', '\r', '\n', '"', '\'':
			if len(word) > 0 && !t.applyWord(string(word)) {
				ignored = append(ignored, string(word))
			}
			word = word[:0]
		default:
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			word = append(word, c)
		}
	}
	return ignored
}

// applyWord applies a word such as off, -return, return or return=0, and reports
// whether it was one.
func (t *treadleTuning) applyWord(word string) (known bool) {
	name, value := word, "on"
	switch _, all := treadleOnOrOff(word); {
	case all:
		name, value = "", word
	case len(word) > 1 && word[0] == '-':
		name, value = word[1:], "off"
	case len(word) > 1 && word[0] == '+':
		name = word[1:]
	default:
		for i := len(word) - 1; i > 0; i-- {
			if word[i] == '=' {
				name, value = word[:i], word[i+1:]
			}
		}
	}
	if name == "threads" {
		return t.setThreads(value)
	}
	on, ok := treadleOnOrOff(value)
	for _, s := range t.switches {
		if ok && (name == "" || name == s.name) {
			*s.on, known = on, true
		}
	}
	return known
}

func (t *treadleTuning) setThreads(digits string) bool {
	n := 0
	for _, c := range []byte(digits) {
		if n = 10*n + int(c-'0'); c < '0' || c > '9' || n > treadleMaxThreads {
			return false
		}
	}
	if digits != "" {
		t.threads = n
	}
	return digits != ""
}

func treadleOnOrOff(word string) (on, ok bool) {
	switch word {
	case "on", "1", "true", "all":
		return true, true
	case "off", "0", "false", "none":
		return false, true
	}
	return false, false
}

// words says what a setting may hold.
func (t *treadleTuning) words() string {
	text := "the words are off, on, threads=N up to 1000, and these with or without a minus sign:"
	for _, s := range t.switches {
		text += " " + s.name
	}
	return text
}
