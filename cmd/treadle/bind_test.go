package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestBindReportsFaultsForEditors(t *testing.T) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("needs a C compiler")
	}
	input := filepath.Join(t.TempDir(), "lib.bind")
	var stderr bytes.Buffer
	root.SetErr(&stderr)
	defer root.SetErr(nil)
	defer root.SetArgs(nil)

	for _, c := range []struct {
		src, stderr string
		code        int
	}{
		{"leaf int abs(int);\n", "", 0},
		{"leaf int abs(int);\nint labs(long);\n", input + ":2: ", 1},
	} {
		if err := os.WriteFile(input, []byte(c.src), 0o666); err != nil {
			t.Fatal(err)
		}
		if code := execute([]string{"bind", "-p", "lib", input}); code != c.code || !strings.HasPrefix(stderr.String(), c.stderr) {
			t.Errorf("%q: exit code %d and %q", c.src, code, &stderr)
		}
		if out, err := os.ReadFile(input + ".go"); err != nil || !bytes.Contains(out, []byte("func Abs(")) {
			t.Errorf("%q: no wrapper in the output (%v)", c.src, err)
		}
	}
}
