//go:build unix

package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// execRelay runs its arguments, as a release tool that is started by go run or go tool does.
const execRelay = `package main

import (
	"os"
	"os/exec"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if cmd.Run() != nil {
		os.Exit(1)
	}
}
`

const execSuite = `package suite

//go:generate go build -o ../out ..
//go:generate treadle build -o ../nested ..

import (
	"os/exec"
	"testing"
)

func TestBuilds(t *testing.T) {
	if out, err := exec.Command("go", "build", "-o", "../out", "..").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
`

const execMakefile = `GO ?= go
GOFLAGS ?= -tags=own
all: a b c
a b c:
	@$(GO) build $(GOFLAGS) -ldflags '-X main.version=-$@' -o $@ .
`

var execFiles = map[string]string{
	"go.mod":              "module example.com/m\n\ngo 1.26.0\n\ntool example.com/m/relay\n",
	"main.go":             execProgram,
	"own.go":              "//go:build own\n\npackage main\n\nfunc init() { tagged = \"-own\" }\n",
	"other.txt":           "package main\n\nfunc init() { tagged = \"-overlaid\" }\n",
	"overlay.json":        `{"Replace": {"own.go": "other.txt"}}`,
	"relay/main.go":       execRelay,
	"suite/suite_test.go": execSuite,
	"Makefile":            execMakefile,
	"later/go.mod":        "module later\n\ngo 1.26.0\n\ntoolchain go1.99.0\n",
	"later/go1.99.0":      "#!/bin/sh\necho '{\"GOVERSION\": \"go1.99.0\"}'\n",
}

func TestExec(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("needs make")
	}
	bin := buildCommand(t)
	const bypassed = `(?s)would build without Treadle.*failed\n$`
	for _, c := range []struct{ name, script, want string }{
		{"parallel make, with GOFLAGS of its own", `treadle exec make -s -j3 && ./a && ./b && ./c`, `^patched-own-a\npatched-own-b\npatched-own-c\n$`},
		{"the control", `make -s a && ./a`, `^stock-own-a\n$`},
		{"GOFLAGS replaced", `treadle exec env GOFLAGS='-tags=own -overlay=overlay.json' go run .`, `^patched-overlaid\n$`},
		{"overlay and toolexec", `treadle exec go -C . build -overlay overlay.json -toolexec env -o out && ./out`, `^patched-overlaid\n$`},
		{"install", `GOBIN=$PWD treadle exec go install && ./m && go version -m m`, `(?s)^patched\n.*-tags=treadle,treadle.version=`},
		{"a tool under go run", `treadle exec go run ./relay go build -o out && ./out`, `^patched\n$`},
		{"a tool under go tool", `treadle exec go tool relay go build -o out && ./out`, `^patched\n$`},
		{"one of Go's tools", `treadle exec go tool compile -V`, `^compile version`},
		{"a test that builds", `treadle exec go test -vet=off -count=1 ./suite && ./out`, `^ok .*\npatched\n$`},
		{"a generator that builds", `treadle exec go generate ./suite && ./out && ./nested`, `^patched\npatched\n$`},
		{"nested, with options", `treadle exec -adapt treadle exec sh -c 'go build -o out; treadle build -o nested' && cmp out nested && go version -m out`, `,treadle.adapt\n`},
		{"a path that was kept", `"$(treadle exec sh -c 'command -v go')" run .`, `^patched\n$`},
		{"the process", `echo input | treadle exec sh -c 'cat; echo "$@"; exit 7' - -h --adapt; echo $?`, `^input\n-h --adapt\n7\n$`},
		{"the user's cache", `GOCACHEPROG='own -x' treadle exec treadle exec go env GOCACHEPROG`, `^own -x\n$`},

		{"by absolute path", `make -s a; treadle exec make -s -B a GO="$(command -v go)" || echo failed`, bypassed},
		{"through GOROOT", `treadle exec sh -c 'GOFLAGS= "$(go env GOROOT)/bin/go" build -toolexec env -o out' || { test -e out || echo failed; }`, bypassed},
		{"by absolute path, to list", `treadle exec "$(command -v go)" list -deps .`, `(?s)\nruntime\n.*example.com/m\n$`},
		{"an unknown toolchain", `PATH=$PWD/later:$PATH GOTOOLCHAIN=path treadle exec go -C later build || echo failed`, `cannot instrument go1.99.0.*\nfailed\n$`},
		{"an unknown target", `treadle exec env GOOS=js GOARCH=wasm go build || echo failed`, `cannot instrument for js/wasm.*\nfailed\n$`},
		{"a wrong setting", `treadle exec --tune nope true || echo failed`, `--tune: "nope".*\nfailed\n$`},
		{"no command", `treadle exec || treadle exec nope || echo failed`, `needs a command.*\n.*"nope".*not found.*\nfailed\n$`},
	} {
		t.Run(c.name, func(t *testing.T) {
			cmd := inModule(t, execFiles, "sh", "-c", c.script)
			cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(c.want).Match(out) {
				t.Errorf("%s\ngot %v and\n%s\nwant %#q", c.script, err, out, c.want)
			}
		})
	}
}
