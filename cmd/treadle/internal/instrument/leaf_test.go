package instrument

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestParseLeaves(t *testing.T) {
	for value, want := range map[string]string{
		"ts_*":             "[ts_*]",
		"b, C.a,b":         "[a b]",
		"'ts_?ode_*'":      "[ts_?ode_*]",
		"":                 "needs the name",
		"-race":            "--leaf -race: want the name",
		"./cmd/server":     "want the name",
		"ts_.*":            "want the name",
		"f\"); panic(\"\n": "want the name",
	} {
		patterns, err := parseLeaves([]string{value})
		if got := fmt.Sprint(patterns, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func needCgo(t *testing.T) {
	t.Helper()
	needGo(t)
	if tool, err := findToolchain(t.Context(), ".", nil); err != nil || tool.env.Cgo != "1" {
		t.Skip("needs cgo", err)
	}
}

func leavesBuilder(t *testing.T) *Builder {
	t.Helper()
	needCgo(t)
	return &Builder{Dir: "../patch/leaf/testdata/leaves", Env: []string{"GOWORK=off"}}
}

func TestLeafThatMatchesNothing(t *testing.T) {
	b := leavesBuilder(t)
	// None is a call to C: a type, and a function that cgo writes in Go.
	for _, pattern := range []string{"leaf", "uintptr_t", "GoString"} {
		err := b.Build(t.Context(), "-o", os.DevNull, "--leaf", "dep_*,"+pattern, "./dep")
		wantError(t, err, "--leaf "+pattern+" matches no C function")
	}
	wantError(t, b.Test(t.Context(), "./dep", "--leaf", "leaf_add"), "--leaf leaf_add matches no C function")

	b.Dir = tree(t, "go.mod", goMod, "main.go", "package main\nfunc main() { nope() }")
	wantError(t, b.Build(t.Context(), "--leaf", "f"), "undefined: nope")
}

func TestLeavesInTests(t *testing.T) {
	b := leavesBuilder(t)
	var out bytes.Buffer
	b.Dir = tree(t, "go.mod", goMod,
		"c/c.go", "package c\n// static void tick(void) {}\nimport \"C\"\nfunc init() { C.tick() }",
		"x_test.go", "package x\nimport _ \"example.com/m/c\"")
	b.Env, b.Stdout, b.Stderr = []string{"TREADLE_REPORT=text"}, &out, &out
	if err := b.Test(t.Context(), "-vet=off", "-v", ".", "--leaf", "tick"); err != nil || !strings.Contains(out.String(), " 1 functions") {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
