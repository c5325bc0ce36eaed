package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
)

// doctorSays runs "treadle doctor" with fresh flags.
func doctorSays(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errs strings.Builder
	cmd := doctorCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetErr(&errs)
	cmd.SetArgs(append([]string{}, args...))
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errs.String(), err
}

// lockedTrace returns a recorded trace of hand-offs to a locked goroutine, and a file that holds it.
func lockedTrace(t *testing.T) (data []byte, file string) {
	t.Helper()
	packed, err := os.Open("internal/doctor/testdata/traces/locked.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	r, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	data, err = io.ReadAll(r)
	file = filepath.Join(t.TempDir(), "trace.out")
	if err := errors.Join(err, os.WriteFile(file, data, 0o666)); err != nil {
		t.Fatal(err)
	}
	return data, file
}

func doctorJSON(t *testing.T, args ...string) (r doctor.Report, stderr string) {
	t.Helper()
	stdout, stderr, err := doctorSays(t, args...)
	if err == nil {
		err = json.Unmarshal([]byte(stdout), &r)
	}
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", args, err, stdout, stderr)
	}
	return r, stderr
}

func TestDoctorInputs(t *testing.T) {
	data, file := lockedTrace(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cut" {
			w.Header().Set("Content-Length", "99999999")
		}
		_, _ = w.Write(data) // The report shows whether it came.
	}))
	defer server.Close()
	stdin, err := os.Open(file)
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	defer func(f *os.File) { os.Stdin = f }(os.Stdin)
	os.Stdin = stdin

	saved := file + ".saved"
	for _, args := range [][]string{{file}, {"-"}, {"--save", saved, server.URL}, {saved}, {server.URL + "/cut"}} {
		r, _ := doctorJSON(t, append(args, "--json")...)
		if len(r.Findings) == 0 || r.Findings[0].Kind != doctor.LockedHandoff || r.Truncated != strings.HasSuffix(args[0], "/cut") {
			t.Errorf("%v: %+v", args, r)
		}
	}
}

func TestDoctorOutputs(t *testing.T) {
	_, file := lockedTrace(t)
	out, _, err := doctorSays(t, "--html", file+".html", "--fail-over", "1h", file)
	if err != nil || !strings.Contains(out, "1. Hand-offs") || !strings.Contains(out, "patient/goroutines.go:") || strings.Contains(out, "\x1b") {
		t.Errorf("%v\n%s", err, out)
	}
	if html, err := os.ReadFile(file + ".html"); !bytes.Contains(html, []byte("<svg")) {
		t.Errorf("the page has no plot: %v", err)
	}
	if _, why, err := doctorSays(t, "--fail-over", "1ns", file); !errors.Is(err, overThreshold) || !strings.Contains(why, "over 1ns") {
		t.Errorf("over the threshold: %v, %q", err, why)
	}
}

func TestDoctorDamaged(t *testing.T) {
	data, file := lockedTrace(t)
	if err := os.WriteFile(file, append(data, "a line of a log"...), 0o666); err != nil {
		t.Fatal(err)
	}
	out, _, err := doctorSays(t, file)
	if err == nil || !strings.HasPrefix(out, "The trace is damaged") || !strings.Contains(out, "1. Hand-offs") {
		t.Errorf("got %v after\n%s", err, out)
	}
}

func TestDoctorPageOutlivesOutput(t *testing.T) {
	_, file := lockedTrace(t)
	r, w := io.Pipe()
	r.Close()
	cmd := doctorCommand()
	cmd.SetOut(w)
	cmd.SetErr(io.Discard)
	cmd.SetArgs([]string{"--html", file + ".html", file})
	if err := cmd.Execute(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v from a closed pipe", err)
	}
	if _, err := os.Stat(file + ".html"); err != nil {
		t.Error(err)
	}
}

func TestDoctorRefusals(t *testing.T) {
	_, file := lockedTrace(t)
	for want, args := range map[string][]string{
		"takes one trace":          nil,
		"name a package":           {"run"},
		"is a directory":           {t.TempDir()},
		"missing":                  {file + ".missing"},
		"write http://":            {"localhost:6060"},
		"would overwrite":          {"--html", file, file},
		"recorded already":         {"--save", file + "2", file},
		"cannot be negative":       {"--top", "-1", file},
		"must be positive":         {"--max-memory", "0", file},
		"such as 20ms":             {"--fail-over", "5", file},
		"not a Go execution trace": {"doctor_test.go"},
	} {
		if _, _, err := doctorSays(t, args...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%v: got %v, want one line with %q", args, err, want)
		}
	}
}

func TestDoctorRun(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("builds a program with the go command")
	}
	file := filepath.Join(t.TempDir(), "main.go")
	const program = `package main

import "os"

func main() {
	for range 1000 {
		go func() {}()
	}
	os.Exit(len(os.Args[1]))
}
`
	if err := os.WriteFile(file, []byte(program), 0o666); err != nil {
		t.Fatal(err)
	}
	r, stderr := doctorJSON(t, "run", "--json", file, "--top")
	if r.Truncated || r.Goroutines < 1000 {
		t.Errorf("%+v", r)
	}
	if !strings.Contains(stderr, "exit status 5") {
		t.Errorf("the program's failure is not mentioned: %q", stderr)
	}
}
