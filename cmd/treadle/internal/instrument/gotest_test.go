package instrument

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestSplitTestArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                               "[] [] []",
		"-run X ./a ./b -count 2 --race": "[-run=X -count=2 -race] [./a ./b] []",
		"-test.run X -v a":               "[-test.run=X -v] [a] []",
		"a -own x -tags t -own=y":        "[-tags=t] [a] [-own x -own=y]",
		"-own a":                         "[] [] [-own a]",
		"-own=1 a":                       "[] [] [-own=1 -args a]",
		"a -v b -race":                   "[-v] [a] [-args b -race]",
		"a -own x y -race":               "[] [a] [-own x -args y -race]",
		"a -args -race b":                "[] [a] [-args -race b]",
		"-short -- a":                    "[-short] [] [-- a]",
		"a -run":                         "flag needs an argument: -run",
	} {
		fs, packages, rest, err := splitTestArgs(strings.Fields(args))
		got := fmt.Sprint(fs.args(), packages, rest)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestTestFlagsMatchGoHelp(t *testing.T) {
	needGo(t)
	for topic, atLeast := range map[string]int{"build": 20, "test": 4, "testflag": 20} {
		help, err := exec.Command("go", "help", topic).Output()
		if err != nil {
			t.Fatal(err)
		}
		found := regexp.MustCompile(`(?m)^\t-(\w+)( .+)?$`).FindAllStringSubmatch(string(help), -1)
		if len(found) < atLeast {
			t.Fatalf("found only %d flags in go help %s", len(found), topic)
		}
		for _, m := range found {
			list := testSwitchFlags
			if m[2] != "" {
				list = testValueFlags
			}
			if m[1] != "args" && !slices.Contains(list, m[1]) {
				t.Errorf("the lists lack %q", m[0])
			}
		}
	}
}

// suite prints whether it is instrumented, and its arguments.
const suite = `package lib

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var own = flag.String("own", "", "")

func TestState(t *testing.T) {
	fmt.Println("state:", os.Getenv("TREADLE_REPORT") == "", *own, flag.Args())
}

func TestQuiet(t *testing.T) {}

func TestFails(t *testing.T) { t.Error("as it should") }
`

func TestTakesGoTestsArguments(t *testing.T) {
	dir := tree(t, "go.mod", goMod, "lib/lib.go", "package lib\nfunc F() { println() }", "lib/lib_test.go", suite)
	test := func(setting string, args ...string) (string, error) {
		var out bytes.Buffer
		b := Builder{Env: []string{setting}, Stdout: &out, Stderr: &out}
		// Vet would first analyze the whole of the new standard library.
		err := b.Test(t.Context(), append([]string{"-C", dir, "-vet=off"}, args...)...)
		return out.String(), err
	}
	if out, err := test(patchSign, "./lib", "-own", "x", "-run", "State", "-v", "-cover", "y"); err != nil ||
		!strings.Contains(out, "state: true x [y]\n") || !strings.Contains(out, "coverage: 0.0%") {
		t.Errorf("got %v and\n%s", err, out)
	}
	if out, err := test("", "./..."); err == nil || !strings.Contains(out, "as it should") {
		t.Errorf("a failing test gave %v and\n%s", err, out)
	}

	binary := filepath.Join(t.TempDir(), "lib.exe")
	if out, err := test("", "-c", "-o", binary, "./lib"); err != nil {
		t.Fatalf("got %v and\n%s", err, out)
	}
	wantOutput(t, exec.Command(binary, "-test.run=State"), "state: true  []\nPASS\n")

	for range 2 {
		if out, err := test("TREADLE_TUNE=off", "-run=Quiet", "./lib"); err != nil || strings.Contains(out, "(cached)") {
			t.Errorf("with a setting, got %v and\n%s", err, out)
		}
	}
}
