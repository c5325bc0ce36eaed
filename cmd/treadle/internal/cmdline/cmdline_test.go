package cmdline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCutFlag(t *testing.T) {
	for args, want := range map[string]string{
		"-v x":      "-v [x] <nil>",
		"--o x y":   "-o=x [y] <nil>",
		"-o=a=b x":  "-o=a=b [x] <nil>",
		"-o= x":     "-o= [x] <nil>",
		"-o -v":     "-o=-v [] <nil>",
		"-v=false":  "-v=false [] <nil>",
		"-o":        "-o= [] flag needs an argument: -o",
		"":          "no flag",
		"- -v":      "no flag",
		"-- -v":     "no flag",
		"target -v": "no flag",
	} {
		got := "no flag"
		if args := strings.Fields(args); HasFlag(args) {
			got = fmt.Sprint(CutFlag(args, func(name string) bool { return name == "o" }))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestCutChdir(t *testing.T) {
	for args, want := range map[string]string{"-C a b": "a[b]", "--C=a b": "a[b]", "-v -C a": "[-v -C a]", "-C": "[-C]", "": "[]"} {
		if got := fmt.Sprint(CutChdir(strings.Fields(args))); got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}

func TestFields(t *testing.T) {
	got, err := Fields(` a "b 'c'"	'' d'e C:\f\ ` + Quote("it's g") + " " + Quote(`"h"`))
	if want := []string{"a", "b 'c'", "", "d'e", `C:\f\`, "it's g", `"h"`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := Fields(`a "b`); err == nil {
		t.Error("an open quote was accepted")
	}
}
