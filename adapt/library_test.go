//go:build linux && amd64 && cgo && !race

package adapt_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRefusesToMoveACProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a C archive")
	}
	run := func(name string, args ...string) string {
		out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		return string(out)
	}
	archive, host := filepath.Join(t.TempDir(), "library.a"), filepath.Join(t.TempDir(), "host")
	run("go", "build", "-buildmode=c-archive", "-o", archive, "./testdata/library")
	run("cc", "-pthread", "-o", host, "testdata/host.c", archive)
	if out := run(host); !strings.HasPrefix(out, "true ") || !strings.Contains(out, "C library") {
		t.Error(out)
	}
}
