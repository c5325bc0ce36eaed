package main

import (
	"encoding/json"
	"go/build"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/treadle/treadle/cmd/treadle/internal/doctor"
)

func doctorReport(tb testing.TB, args ...string) (r doctor.Report) {
	tb.Helper()
	var out, errs strings.Builder
	cmd := doctorCommand()
	cmd.SetOut(&out)
	cmd.SetErr(&errs)
	cmd.SetArgs(append([]string{"run", "--json"}, args...))
	if err := cmd.ExecuteContext(tb.Context()); err != nil {
		tb.Fatalf("%v\n%s", err, &errs)
	}
	if err := json.Unmarshal([]byte(out.String()), &r); err != nil {
		tb.Fatal(err)
	}
	return r
}

func TestDoctorNamesCallbacksAndTriesItsAdvice(t *testing.T) {
	if testing.Short() || !build.Default.CgoEnabled {
		t.Skip("builds a program with cgo")
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module rows\ngo 1.26.0\n",
		"scan.c": "#include \"_cgo_export.h\"\nvoid scan(int n) { while (n--) onRow(); onEnd(); }\n",
		"main.go": `package main
			// void scan(int n);
			import "C"
			import "os"
//export onRow
			func onRow() {}
//export onEnd
			func onEnd() {}
			func main() {
				if len(os.Args) < 2 { os.Exit(1) }
				C.scan(100000)
				f, _ := os.OpenFile(os.Args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
				f.WriteString(".")
			}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	// At this cost, crossings take all of the time on a machine of any speed.
	r := doctorReport(t, "--try", "--rounds", "2", "--crossing", "1ms", ".", "runs")
	if len(r.Exported) != 2 || r.Exported["onRow"] != 100_000 || r.Exported["onEnd"] != 1 {
		t.Errorf("callbacks by name: %v", r.Exported)
	}
	if r.CCalls != 1 || !slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool {
		return strings.Contains(f.Evidence[0], "100,001 callbacks to onRow, onEnd")
	}) {
		t.Errorf("findings: %+v", r.Findings)
	}
	runs, _ := os.ReadFile("runs")
	if a := r.Advice; !strings.HasPrefix(a.Command, "treadle build ") || !strings.HasSuffix(a.Command, " .") || a.Trial.Rounds != 2 || len(runs) != 1+2*3 ||
		r.Untraced != a.Trial.Stock {
		t.Errorf("advice %+v, after %d runs", a, len(runs))
	}
	if _, _, err := doctorSays(t, "run", "--try", "."); err == nil || !strings.Contains(err.Error(), "ends by itself, and succeeds") {
		t.Errorf("a program that fails: %v", err)
	}
}

func TestDoctorRunSeesMoreThanTheTrace(t *testing.T) {
	if testing.Short() || !build.Default.CgoEnabled || runtime.GOOS != "linux" {
		t.Skip("builds a program with cgo, for Linux")
	}
	for name, kind := range map[string]doctor.Kind{"teams": doctor.CThreads, "exhaust": doctor.PileUp, "queue": doctor.Queue} {
		// The program cannot tell when doctor has looked at it, so it holds on for longer each time.
		for hold := 50 * time.Millisecond; ; hold *= 4 {
			r := doctorReport(t, "./internal/doctor/testdata/outside", name, hold.String())
			if slices.ContainsFunc(r.Findings, func(f doctor.Finding) bool { return f.Kind == kind && strings.HasPrefix(f.Site.Function, "main."+name) }) {
				break
			}
			if hold > 30*time.Second {
				t.Fatalf("%s: %+v", name, r.Findings)
			}
		}
	}
}

// BenchmarkAdvice examines programs that are built on other people's modules. It
// fails unless the first finding is the expected one, and a trial bears the advice
// out. It needs the headers of SQLite, zstd, LevelDB, SDL2, GEOS, Brotli,
// ZeroMQ, libseccomp, PROJ and libwebp, and a quiet machine:
//
//	go test -run '^$' -bench Advice -benchtime 1x
func BenchmarkAdvice(b *testing.B) {
	b.Setenv("GOWORK", "off")
	b.Chdir("internal/doctor/testdata/real")
	for _, c := range []struct {
		args   string
		first  doctor.Kind
		little bool
	}{
		{"draws", doctor.LockedHandoff, false},
		{"symbols sleep", doctor.SleepingCalls, false},
		{"symbols", doctor.ShortCalls, false},
		{"keys", doctor.ShortCalls, false},
		{"names", doctor.ShortCalls, false},
		{"shapes", doctor.Queue, false},
		{"replies", doctor.SleepingCalls, false},
		{"ledgers", doctor.SleepingCalls, false},
		{"tracks", doctor.ShortCalls, false},
		{"photos", doctor.PileUp, true},
		{"labels", "", true},
		{"packs", "", true},
		{"rows", doctor.ShortCalls, true},
		{"blocks", doctor.ShortCalls, true},
		{"cells", "", true},
	} {
		b.Run(c.args, func(b *testing.B) {
			for b.Loop() {
				r := doctorReport(b, strings.Fields("--try --rounds 15 -- -tags libsqlite3,external_libzstd ./"+c.args)...)
				var first doctor.Finding
				if len(r.Findings) > 0 {
					first = r.Findings[0]
				}
				t := r.Advice.Trial
				b.Logf("%s: %v (%v-%v) of %v; %s: %.2fx (%.2f-%.2f)", first.Kind, first.Lost, first.LostLow, first.LostHigh, t.Stock, r.Advice.Command, t.Ratio, t.Low, t.High)
				if first.Kind != c.first || c.little && t.Low > 1.1 || !c.little && r.Advice.Little {
					b.Errorf("want %q first: %+v", c.first, r)
				}
			}
		})
	}
}
