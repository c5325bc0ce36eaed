package bind

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// readPackage describes the package in dir as it will be when its file output holds
// the input's directives, and reports whether the go command would leave that file out.
func readPackage(dir, output string, in *input) (pkg *build.Package, elsewhere bool, err error) {
	const name = "treadle.bind.go" // Neither this nor the code has a constraint.
	code := new(input).preamble("p", in.directives)
	self, err := os.Stat(dir)
	if err != nil {
		return nil, false, err
	}
	ctxt := build.Default
	ctxt.CgoEnabled = true
	ctxt.ReadDir = func(string) ([]fs.FileInfo, error) {
		entries, err := os.ReadDir(dir)
		list := []fs.FileInfo{plannedFile{self, name}}
		for _, e := range entries {
			if info, err := e.Info(); err == nil && e.Name() != name && e.Name() != output {
				list = append(list, info)
			}
		}
		return list, err
	}
	ctxt.OpenFile = func(path string) (io.ReadCloser, error) {
		switch filepath.Base(path) {
		case name:
			return io.NopCloser(strings.NewReader(code)), nil
		case output:
			return io.NopCloser(strings.NewReader(in.preamble("p", nil))), nil
		}
		return os.Open(path)
	}
	// Other files may be broken, perhaps for want of these very bindings.
	if pkg, err = ctxt.ImportDir(dir, 0); err != nil && strings.HasPrefix(err.Error(), filepath.Join(dir, name)) {
		return nil, false, fmt.Errorf("%s%s", in.name, strings.TrimPrefix(err.Error(), filepath.Join(dir, name)))
	}
	built, err := ctxt.MatchFile(dir, output)
	return pkg, !built, err
}

// pkgConfig returns what pkg-config gives the package for an option such as --cflags.
func pkgConfig(ctx context.Context, env goEnv, pkg *build.Package, option string) ([]string, error) {
	names := slices.DeleteFunc(slices.Clone(pkg.CgoPkgConfig), isOption)
	if len(names) == 0 {
		return nil, nil
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, cmp.Or(env.PkgConfig, "pkg-config"), append([]string{option, "--"}, names...)...)
	cmd.Dir, cmd.Stderr = pkg.Dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("pkg-config %s: %w\n%s", strings.Join(names, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	// It writes a backslash before a space that is part of a word.
	words, err := cmdline.Fields(strings.ReplaceAll(string(out), `\ `, "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", " ")
	}
	return words, err
}

// A plannedFile describes a file that has not been written yet.
type plannedFile struct {
	fs.FileInfo
	name string
}

func (f plannedFile) Name() string    { return f.name }
func (plannedFile) IsDir() bool       { return false }
func (plannedFile) Mode() fs.FileMode { return 0 }

func isOption(arg string) bool { return strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "@") }

// These match the flags that decide what headers mean, and those that name
// libraries. A flag whose value is the next word ends in a space.
var (
	headerFlags = regexp.MustCompile(`^(-[DUIF][^@-].*|-std=[\w+]+|--sysroot=[^@-].*|-m(32|64|arch=[\w.+-]+|avx\w*|sse[\d.]*|fma)|-pthread|` +
		`-f(blocks|ms-extensions|short-enums|(un)?signed-char)|-(x|include|isystem|iquote|idirafter|isysroot) )$`)
	libraryFlags = regexp.MustCompile(`^(-[lLF][^@-].*|-pthread|[^@-].*\.(a|o|so[.\d]*|dylib|lib|tbd)|-framework )$`)
)

// harmless keeps the flags that allowed matches. Others can make a compiler
// load plugins or write files, which a package's text must not do.
func harmless(flags []string, allowed *regexp.Regexp) (kept []string) {
	for i := 0; i < len(flags); i++ {
		if flag := flags[i]; allowed.MatchString(flag) && !strings.HasSuffix(flag, " ") {
			kept = append(kept, flag)
		} else if allowed.MatchString(flag+" ") && i+1 < len(flags) && !isOption(flags[i+1]) {
			kept, i = append(kept, flag, flags[i+1]), i+1
		}
	}
	return kept
}
