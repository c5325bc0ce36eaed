package instrument

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestSplitRunArguments(t *testing.T) {
	for args, want := range map[string]string{
		".":                                "[] [.] []",
		"-race --tags a,b ./x -v y.go":     "[-race -tags=a,b] [./x] [-v y.go]",
		"-ldflags -s -v=false a.go b.go c": "[-ldflags=-s -v=false] [a.go b.go] [c]",
		"-tags= -- x -- y":                 "[-tags=] [x] [-- y]",
		"-race":                            "no package or .go files given",
		"-tags":                            "flag needs an argument: -tags",
		"a.go a_test.go":                   "cannot run *_test.go files (a_test.go)",
	} {
		var target []string
		fs, rest, err := splitFlags(strings.Fields(args))
		if err == nil {
			target, rest, err = splitTarget(rest)
		}
		got := fmt.Sprint(fs.args(), target, rest)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestValueFlagsMatchGoHelp(t *testing.T) {
	needGo(t)
	help, err := exec.Command("go", "help", "build").Output()
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(`(?m)^\t-(\w+)( .+)?$`).FindAllStringSubmatch(string(help), -1)
	if len(found) < 20 {
		t.Fatalf("found only %d flags in go help build", len(found))
	}
	for _, m := range found {
		if takesValue := m[2] != ""; takesValue != slices.Contains(valueFlags, m[1]) {
			t.Errorf("valueFlags disagrees with %q", m[0])
		}
	}
}
