package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/treadle/treadle/internal/test/testutil"
)

func TestCountsReachPrometheus(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command, and then the standard library")
	}
	treadle, server := filepath.Join(t.TempDir(), "treadle.exe"), filepath.Join(t.TempDir(), "server.exe")
	for _, build := range []*exec.Cmd{
		exec.Command("go", "build", "-C", "../..", "-o", treadle, "./cmd/treadle"),
		exec.Command(treadle, "build", "-o", server, "."),
	} {
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", build, err, out)
		}
	}

	cmd := exec.CommandContext(t.Context(), server, "-listen", "127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(os.Environ(), "TREADLE_TUNE="), os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // It is killed.
	var url string
	if _, err := fmt.Fscanln(out, &url); err != nil {
		t.Fatal(err)
	}

	before := total(t, get(t, url+"/metrics"))
	// Which requests the runtime counts depends on how closely they follow each other.
	testutil.Eventually(t, "the counts to rise", func() bool {
		for range 100 {
			get(t, url)
		}
		return total(t, get(t, url+"/metrics")) > before
	})
}

// counter matches one of Treadle's counters, with its description.
var counter = regexp.MustCompile(`# HELP go_treadle_\w+ .+\n# TYPE go_treadle_\w+ counter\ngo_treadle_\w+_total (\S+)\n`)

func total(t *testing.T, page string) (sum float64) {
	t.Helper()
	for _, m := range counter.FindAllStringSubmatch(page, -1) {
		n, err := strconv.ParseFloat(m[1], 64)
		if err != nil {
			t.Fatal(err)
		}
		sum += n
	}
	return sum
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", url, response.Status, err, body)
	}
	return string(body)
}
