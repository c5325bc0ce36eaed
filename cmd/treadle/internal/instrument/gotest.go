package instrument

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/treadle/treadle/cmd/treadle/internal/cmdline"
)

// Test is "go test" with the same arguments.
func (b *Builder) Test(ctx context.Context, args ...string) error {
	fs, targets, forBinary, err := splitTestArgs(args)
	if err != nil {
		return err
	}
	j, err := b.newJob(ctx, fs, targets)
	if err != nil {
		return err
	}
	defer j.close()
	j.verb = "test"
	if err := j.prepare(ctx); err != nil {
		return err
	}
	if b.Under != nil { // The flags of this go command override what its children inherit.
		children, err := b.newInheritedJob(ctx, fs)
		if err != nil {
			return err
		}
		defer children.close()
		j.toolchain = children.toolchain
	}
	// The settings are read too early for go test to note them, so it would give
	// the cached result of a run with other settings. A count bypasses the cache.
	if slices.ContainsFunc(append(os.Environ(), b.Env...), isSetting) && j.all.get("count") == "" && j.all.get("test.count") == "" {
		j.flags = j.flags.with("count", "1")
	}
	overlayArg, err := j.overlay.save()
	if err != nil {
		return err
	}
	return j.run(ctx, b.Stdout, b.Stderr, slices.Concat([]string{"test", overlayArg}, j.flags.args(), j.targets, forBinary)...)
}

// isSetting reports whether an entry of the environment changes what an
// instrumented program does.
func isSetting(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return strings.HasPrefix(name, "TREADLE_") && value != ""
}

// These are the flags that go test knows: those of go build, its own, and those
// that it passes to the test binary, which it also takes with a prefix.
var (
	testValueFlags = slices.Concat(valueFlags, []string{"vet"}, withTestPrefix(
		"bench", "benchtime", "blockprofile", "blockprofilerate", "count", "coverprofile", "cpu", "cpuprofile", "fuzz",
		"fuzzminimizetime", "fuzztime", "list", "memprofile", "memprofilerate", "mutexprofile", "mutexprofilefraction",
		"outputdir", "parallel", "run", "shuffle", "skip", "timeout", "trace"))
	testSwitchFlags = slices.Concat(switchFlags, []string{"c"}, withTestPrefix(
		"artifacts", "benchmem", "failfast", "fullpath", "short", "v"))
)

func withTestPrefix(names ...string) []string {
	for _, name := range names {
		names = append(names, "test."+name)
	}
	return names
}

// splitTestArgs sorts arguments as go test does. Its flags may come before or
// after the packages. A flag that it does not know is the test binary's, and
// may be followed by a value. Nothing is read after -args, --, or any other word.
// Given to go test in the order of the results, the arguments mean the same.
func splitTestArgs(args []string) (fs flags, packages, forBinary []string, err error) {
	listEnded, mayBeValue := false, false
	for len(args) > 0 {
		arg := args[0]
		switch {
		case arg == "--" || arg == "-args" || arg == "--args":
			return fs, packages, append(forBinary, args...), nil
		case cmdline.HasFlag(args):
			var f cmdline.Flag
			if f, args, err = cmdline.CutFlag(args, oneOf(testValueFlags)); err != nil {
				return nil, nil, nil, err
			}
			known := slices.Contains(testValueFlags, f.Name) || slices.Contains(testSwitchFlags, f.Name)
			if known {
				fs = append(fs, f)
			} else {
				forBinary = append(forBinary, arg)
			}
			listEnded, mayBeValue = listEnded || !known || packages != nil, !known && f.Bare
		case !listEnded:
			packages, args = append(packages, arg), args[1:]
		case mayBeValue:
			forBinary, args, mayBeValue = append(forBinary, arg), args[1:], false
		default:
			return fs, packages, slices.Concat(forBinary, []string{"-args"}, args), nil
		}
	}
	return fs, packages, forBinary, nil
}
