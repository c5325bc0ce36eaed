package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"
)

// A benchUser runs the built command, in a directory outside the checkout.
type benchUser struct{ exe, dir string }

// command returns "treadle bench args", and checks at the end of the test that
// it has left no temporary file.
func (u benchUser) command(t *testing.T, args string) (cmd *exec.Cmd, stdout, stderr *strings.Builder) {
	temp := t.TempDir()
	t.Cleanup(func() {
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("bench %s left %v behind", args, left)
		}
	})
	cmd = exec.CommandContext(t.Context(), u.exe, strings.Fields("bench "+args)...)
	stdout, stderr = new(strings.Builder), new(strings.Builder)
	cmd.Dir, cmd.Stdout, cmd.Stderr = u.dir, stdout, stderr
	cmd.Env = append(cmd.Environ(), "TMPDIR="+temp, "TMP="+temp)
	return cmd, stdout, stderr
}

// run returns the output of a command that must succeed.
func (u benchUser) run(t *testing.T, args string, env ...string) string {
	t.Helper()
	cmd, stdout, stderr := u.command(t, args)
	cmd.Env = append(cmd.Env, env...)
	if err := cmd.Run(); err != nil || strings.Contains(stdout.String()+stderr.String(), "\x1b") {
		t.Fatalf("bench %s: %v\n%s%s", args, err, stdout, stderr)
	}
	return stdout.String()
}

func wantPatterns(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("no %q in:\n%.3000s", pattern, text)
		}
	}
}

func TestBench(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the command")
	}
	dir := t.TempDir()
	u := benchUser{filepath.Join(dir, "treadle.exe"), dir}
	if out, err := exec.Command("go", "build", "-o", u.exe, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Run("table", u.testTable)
	t.Run("list", u.testList)
	t.Run("json", u.testJSON)
	t.Run("benchstat", u.testBenchstat)
	t.Run("refusals", u.testRefusals)
	t.Run("input", u.testInput)
	t.Run("interrupt", u.testInterrupt)
}

const rowAndStudy = "--quick handle/table --time 50ms spawn --workers 2 --size 10 --rounds 2"

func (u benchUser) testTable(t *testing.T) {
	out := u.run(t, rowAndStudy+" --html page.html")
	wantPatterns(t, out, `\Ago\S+ \w+/\w+, \d+ CPUs`, `^NAME +OPERATION +BASELINE +TREADLE +RATIO`, `^handle/table .* [\d.]+x `,
		`^WORKERS +HASHES +VARIANT +MEDIAN +INTERVAL +CPU +SPEED +PUBLISHED$`, `^2 +10 +goroutines .* 1.00x$`, `^ +threads .* 0.87-0.91x$`,
		`^Conclusion: within noise: .*a verdict takes 6 rounds, and this had 2\.$`)
	page, err := os.ReadFile(filepath.Join(u.dir, "page.html"))
	if err != nil {
		t.Fatal(err)
	}
	wantPatterns(t, string(page), `GOMAXPROCS \d+`, `<text [^>]*>handle/table`, `<h2>spawn`, `<text [^>]*>hashes<`)
}

func (u benchUser) testList(t *testing.T) {
	wantPatterns(t, u.run(t, "--list"), `^thread/do +by default `, `^handle/parallel +when named `, `^regex +when named +Does`)
	if out := u.run(t, "--list http"); strings.Count(out, "\n") != 2 {
		t.Errorf("--list http:\n%s", out)
	}
}

// fieldPaths lists the leaves of a JSON value, as in ".results.name".
func fieldPaths(prefix string, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, v := range value {
			paths = append(paths, fieldPaths(prefix+"."+key, v)...)
		}
	case []any:
		for _, v := range value {
			paths = append(paths, fieldPaths(prefix, v)...)
		}
	default:
		paths = []string{prefix}
	}
	return paths
}

func (u benchUser) testJSON(t *testing.T) {
	var doc any
	out := u.run(t, rowAndStudy+" hotpotato --json", "PATH=")
	if err := json.Unmarshal([]byte(out), &doc); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	got := fieldPaths("", doc)
	for prefix, fields := range map[string]string{
		"":         "version",
		".machine": "os arch cpus gomaxprocs go",
		".noise":   "lost drift scatter",
		".skipped": "name reason",
		".results": "name operation baseline rounds ratio ratio_low ratio_high must aim baseline_ns treadle_ns " +
			"baseline_cpu_ns treadle_cpu_ns baseline_allocs treadle_allocs",
		".experiments":          "name source operation unit verdict conclusion",
		".experiments.findings": "verdict text median low high",
		".experiments.cells":    "variant workers size load median low high cpu_ns published samples",
	} {
		for field := range strings.FieldsSeq(fields) {
			if !slices.Contains(got, prefix+"."+field) {
				t.Errorf("no field %s.%s", prefix, field)
			}
		}
	}
	if runtime.GOOS == "linux" {
		wantPatterns(t, out, `"name": "hotpotato",\s+"reason": "it needs the go command`)
	}
}

func (u benchUser) testBenchstat(t *testing.T) {
	out, lines := u.run(t, rowAndStudy+" --benchstat"), map[string]int{}
	for r := benchfmt.NewReader(strings.NewReader(out), ""); r.Scan(); {
		line, ok := r.Result().(*benchfmt.Result)
		if !ok || line.GetConfig("goos") != runtime.GOOS {
			t.Fatalf("%v in:\n%s", r.Result(), out)
		}
		if seconds, _ := line.Value("sec/op"); seconds > 0 {
			name := line.Name.String()
			lines[name[:strings.LastIndex(name, "-")]]++
		}
	}
	if lines["Cases/handle/table/goroutines=2/side=treadle"] < 2 || lines["Study/spawn/workers=2/hashes=10/variant=threads"] != 2 {
		t.Errorf("lines by name: %v", lines)
	}
}

func (u benchUser) testRefusals(t *testing.T) {
	kept := filepath.Join(u.dir, "kept.txt")
	if err := os.WriteFile(kept, []byte("text"), 0o666); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"spawn nonesuch":                         `unknown benchmark "nonesuch".*--list`,
		"spawn --quick --full":                   "one of --quick and --full",
		"--json --benchstat":                     "one of --json and --benchstat",
		"--time -1s":                             "is negative",
		"spawn --time 1s":                        "--time applies to rows",
		"thread --full":                          "applies to published experiments",
		"alloc-steps --workers 2":                "--workers applies to none",
		"thread/do --size 2000000":               "thread/do takes from 1 to 500000",
		"spawn --workers 0":                      "spawn takes from 1 to 4096",
		"http --workers 4,100000":                "http takes from 1 to 4096",
		"spawn --load -1":                        "from 0 to",
		"handle-designs --size 2000000000":       "from 1 to 20000000",
		"spawn --rounds -1":                      "--rounds -1",
		"spawn --seed 3":                         "only to regex",
		"regex --pattern (":                      "--pattern: .*missing closing",
		"regex --input missing":                  "--input: .*missing",
		"regex --input .":                        "not a regular file",
		"regex --input kept.txt --size 5":        "cannot go with --input",
		"regex --input kept.txt --html kept.txt": "would overwrite",
		"spawn --html missing/page.html":         "--html: ",
	} {
		cmd, stdout, stderr := u.command(t, args)
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 || stdout.Len() > 0 || strings.Contains(stderr.String(), "[1/") {
			t.Errorf("bench %s: %v\n%s%s", args, err, stdout, stderr)
		}
		wantPatterns(t, stderr.String(), want)
	}
	if text, _ := os.ReadFile(kept); string(text) != "text" {
		t.Errorf("the input now holds %q", text)
	}
}

// The file has a line longer than any buffer, and no newline at its end.
func (u benchUser) testInput(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("regex needs Linux")
	}
	text := "-x1\n" + strings.Repeat(".", 200_000) + "-x2 -x3\n\n-x4"
	if err := os.WriteFile(filepath.Join(u.dir, "my.log"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	out := u.run(t, `regex --input my.log --pattern=-x\d --workers 7 --rounds 1`)
	wantPatterns(t, out, `0\.2 MB and 4 matches`, `^streamed +7 +stock `, `^ +vote `, `^ +treadle `, `^ +best-fixed `)
}
