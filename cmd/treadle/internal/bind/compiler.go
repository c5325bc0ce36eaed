package bind

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// goEnv holds the settings with which the go command compiles C.
type goEnv struct {
	CC        words
	CPPFlags  words  `json:"CGO_CPPFLAGS"`
	CFlags    words  `json:"CGO_CFLAGS"`
	LDFlags   words  `json:"CGO_LDFLAGS"`
	PkgConfig string `json:"PKG_CONFIG"`
}

// words are the value of a setting that holds several.
type words []string

func (w *words) UnmarshalText(text []byte) (err error) {
	if *w, err = cmdline.Fields(string(text)); err != nil {
		return fmt.Errorf("%s: %w", text, err)
	}
	return nil
}

// A compiler runs the C compiler on the input's directives and further lines,
// with the flags that the go command will give it.
type compiler struct {
	input      string
	directives []source
	command    []string // with its flags
	scratch    string   // the path of a temporary file
	env        goEnv
	pkg        *build.Package
	elsewhere  bool // the output is not built on this platform, or not with these tags
	isClang    bool // known once the headers are listed
}

// findCompiler returns the compiler for the package, as it will be with output in it.
func findCompiler(ctx context.Context, in *input, input, output string) (*compiler, error) {
	c := &compiler{input: input, directives: in.directives}
	out, err := exec.CommandContext(ctx, "go", "env", "-json", "CC", "CGO_CPPFLAGS", "CGO_CFLAGS", "CGO_LDFLAGS", "PKG_CONFIG").Output()
	if err == nil {
		err = json.Unmarshal(out, &c.env)
	}
	if err != nil || len(c.env.CC) == 0 {
		return nil, errors.Join(errors.New("bind needs a C compiler to read the headers, and go env names none"), err)
	}
	if _, err := exec.LookPath(c.env.CC[0]); err != nil {
		return nil, fmt.Errorf("bind needs a C compiler to read the headers, and there is no %s", c.env.CC[0])
	}
	dir, err := filepath.Abs(filepath.Dir(output))
	if err != nil {
		return nil, err
	}
	if c.pkg, c.elsewhere, err = readPackage(dir, filepath.Base(output), in); err != nil {
		return nil, err
	}
	more, err := pkgConfig(ctx, c.env, c.pkg, "--cflags")
	if err != nil {
		return nil, err
	}
	c.command = slices.Concat[[]string](c.env.CC, c.env.CPPFlags, c.env.CFlags, []string{"-I", dir, "-x", "c"},
		harmless(slices.Concat(c.pkg.CgoCPPFLAGS, c.pkg.CgoCFLAGS, more), headerFlags))
	if build.Default.GOARCH == "386" {
		c.command = append(c.command, "-m32")
	}
	return c, nil
}

// compiledName stands for the input in the compiler's messages.
const compiledName = "<bind>"

// A compileError is the compiler's refusal of its input.
type compileError struct {
	refused  []source // the lines at fault, each with the first message about it as its text
	messages string
	cause    error
}

func (e *compileError) Error() string { return fmt.Sprintf("%v\n%s", e.cause, e.messages) }

// run compiles the directives and then lines, and returns the standard output.
func (c *compiler) run(ctx context.Context, lines []source, args ...string) (string, error) {
	lines = slices.Concat(c.directives, ownIncludes, lines)
	var text, out, messages bytes.Buffer
	text.WriteString("#include <stddef.h>\n") // as cgo does
	for i, line := range lines {
		if !strings.HasPrefix(line.text, "#cgo ") {
			fmt.Fprintf(&text, "#line %d %q\n%s\n", i+1, compiledName, line.text)
		}
	}
	if c.isClang {
		args = append(args, "-ferror-limit=0")
	}
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], []string{"-"}, args)...)
	cmd.Dir, cmd.Env = c.pkg.Dir, append(os.Environ(), "LC_ALL=C")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &text, &out, &messages
	if err := cmd.Run(); err != nil {
		said := strings.TrimSpace(messages.String())
		return "", &compileError{refusedLines(said, lines), said, fmt.Errorf("%s: %s: %w", c.input, c.command[0], err)}
	}
	return out.String(), nil
}

// byLine reports a refused line as a fault in the input.
func (c *compiler) byLine(err error) error {
	e, ok := errors.AsType[*compileError](err)
	if !ok || e.refused == nil {
		return err
	}
	var found faults
	seen := make(map[int]bool) // The first error on a line causes the rest.
	for _, s := range e.refused {
		if line := max(1, s.line); !seen[line] {
			seen[line] = true
			found.add(line, "%s", s.text)
		}
	}
	return found.in(c.input)
}

// runWithoutRefused is like run, but leaves out the items that the compiler refuses, and notes why.
func (c *compiler) runWithoutRefused(ctx context.Context, lines []source, refused map[string]string, args ...string) (string, error) {
	for {
		out, err := c.run(ctx, lines, args...)
		if !noteRefused(err, refused) {
			return out, c.byLine(err)
		}
		lines = slices.DeleteFunc(slices.Clone(lines), func(s source) bool { return refused[s.item] != "" })
	}
}

// noteRefused adds the items that err is about, and reports whether any was new.
func noteRefused(err error, refused map[string]string) (more bool) {
	if e, ok := errors.AsType[*compileError](err); ok {
		for _, s := range e.refused {
			if s.item != "" && refused[s.item] == "" {
				refused[s.item], more = s.text, true
			}
		}
	}
	return more
}

var (
	diagnostic = regexp.MustCompile(`^(.*?):(\d+):(?:\d+:)? (?:fatal )?(error|warning|note): (.*)`)
	ourMessage = regexp.MustCompile(`^static.*? "[\w.-]+: (.*)"$|^static assertion failed.*?: [\w.-]+: (.*)$`)
)

// refusedLines finds the lines that the compiler's messages are about.
func refusedLines(messages string, lines []source) (refused []source) {
	var pending string // an error in a macro's definition, whose use a note will give
	for message := range strings.Lines(messages) {
		match := diagnostic.FindStringSubmatch(strings.TrimSpace(message))
		if match == nil {
			continue
		}
		switch match[3] {
		case "error":
			pending = match[4]
		case "warning":
			pending = ""
		}
		n, _ := strconv.Atoi(match[2]) // The pattern allows only digits.
		if pending == "" || match[1] != compiledName || n < 1 || n > len(lines) {
			continue
		}
		if ours := ourMessage.FindStringSubmatch(pending); ours != nil {
			pending = strings.ReplaceAll(ours[1]+ours[2], `\'`, "'")
		} else if strings.Contains(pending, "missing-field-initializers") {
			pending = "the header gives this struct more fields than are declared here"
		}
		line := lines[n-1]
		refused = append(refused, source{line.line, pending, line.item})
		if !strings.HasPrefix(line.text, "#define") {
			pending = ""
		}
	}
	return refused
}
