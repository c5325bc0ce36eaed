package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// execProgram says whether its runtime has the patch, whatever its build tags claim.
const execProgram = `package main

import "runtime/metrics"

var tagged, version string

func main() {
	runtime := "stock"
	for _, d := range metrics.All() {
		if d.Name[:4] == "/tre" {
			runtime = "patched"
		}
	}
	println(runtime + tagged + version)
}
`

// buildCommand builds treadle, and returns its directory, whose name needs quoting.
func buildCommand(t *testing.T) string {
	if testing.Short() {
		t.Skip("builds the command, and then the standard library")
	}
	bin := filepath.Join(t.TempDir(), "it's here")
	if out, err := exec.Command("go", "build", "-o", bin+"/", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return bin
}

// inModule returns a command that runs in a new directory with these files.
func inModule(t *testing.T, files map[string]string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = t.TempDir()
	for name, text := range files {
		name = filepath.Join(cmd.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o777)); err != nil {
			t.Fatal(err)
		}
	}
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "GOFLAGS=") })
	cmd.Env = append(cmd.Env, "GOWORK=off")
	return cmd
}

// Unlike TestExec, this needs no shell, and so runs on every system.
func TestBuildCommands(t *testing.T) {
	treadle := filepath.Join(buildCommand(t), "treadle")
	files := map[string]string{"go.mod": "module example.com/m\n\ngo 1.26.0\n", "main.go": execProgram}
	for _, args := range []string{"build", "install", "run .", "exec go build", "exec go run ."} {
		t.Run(args, func(t *testing.T) {
			cmd := inModule(t, files, treadle, strings.Fields(args)...)
			cmd.Env = append(cmd.Env, "GOBIN="+cmd.Dir)
			out, err := cmd.CombinedOutput()
			if err == nil && !strings.Contains(args, "run") {
				out, err = exec.Command(filepath.Join(cmd.Dir, "m")).CombinedOutput()
			}
			if err != nil || string(out) != "patched\n" {
				t.Errorf("got %v and\n%s", err, out)
			}
		})
	}
}
