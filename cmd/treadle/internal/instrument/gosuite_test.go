package instrument

import (
	goflag "flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var goSuite = goflag.Bool("go-suite", false, "run Go's own tests: the arguments after -- are those of go test")

// TestGoSuite is run by .ci/checks/runtime. Unlike treadle test, it puts the overlay
// in GOFLAGS, so that the programs which those tests build have it too.
func TestGoSuite(t *testing.T) {
	if !*goSuite {
		t.Skip("takes minutes, so it needs -go-suite")
	}
	j, err := (&Builder{Dir: t.TempDir()}).newJob(t.Context(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer j.close()
	if err := j.patchRuntime(); err != nil {
		t.Fatal(err)
	}
	overlayArg, err := j.overlay.save()
	if err != nil {
		t.Fatal(err)
	}
	j.environ = append(j.environ, "GOFLAGS="+overlayArg)
	files, err := j.output(t.Context(), "list", "-f", "{{.GoFiles}}", "runtime")
	if err != nil || !strings.Contains(string(files), "treadle_options.go") {
		t.Fatalf("the go command ignores the overlay: %v", err)
	}
	if err := j.run(t.Context(), os.Stdout, os.Stderr, slices.Concat([]string{"test", "-vet=off", "-count=1"}, goflag.Args())...); err != nil {
		t.Errorf("%s: %v", j.env.GOVERSION, err)
	}
}
