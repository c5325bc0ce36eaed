package instrument

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/patch"
)

func TestDiffIsTheWholePatch(t *testing.T) {
	dir := tree(t)
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git, to apply the patch")
	}
	tool, err := findToolchain(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	var stock []string
	want, err := patch.Files(func(name string) ([]byte, error) {
		text, err := os.ReadFile(filepath.Join(tool.env.GOROOT, "src", name))
		stock = append(stock, "src/"+name, string(text))
		return text, err
	}, patch.Options{Release: tool.release(), Adapt: true})
	if err != nil {
		t.Fatal(err)
	}
	var diff bytes.Buffer
	if err := (&Builder{Dir: dir, Stdout: &diff}).Build(t.Context(), "--diff", "--adapt"); err != nil {
		t.Fatal(err)
	}
	git := exec.Command("git", "-c", "core.autocrlf=false", "apply")
	git.Dir, git.Stdin = tree(t, stock...), &diff
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, text := range want {
		if got, err := os.ReadFile(filepath.Join(git.Dir, "src", name)); err != nil || string(got) != text {
			t.Errorf("the diff does not give %s: %v", name, err)
		}
	}
}
