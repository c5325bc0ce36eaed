package doctor

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/exp/trace"
)

// The rules are tested on recorded traces, whose content does not depend on the machine
// that runs the tests. After a change to testdata/patient, record them on an idle one:
//
//	go test -run Patients -record
var record = flag.Bool("record", false, "record the traces in testdata/traces again")

// A patient is testdata/patient, built.
type patient struct{ exe, trace string }

func buildPatient(tb testing.TB, env ...string) patient {
	tb.Helper()
	if testing.Short() {
		tb.Skip("builds a program")
	}
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); string(out) != "1\n" || runtime.GOOS != "linux" {
		tb.Skip("the traced program needs the go command, cgo and Linux")
	}
	// In a module of its own, its files are named patient/*.go.
	dir := tb.TempDir()
	must(tb, os.CopyFS(dir, os.DirFS("testdata/patient")))
	must(tb, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module patient\n\ngo 1.22\n"), 0o666))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath")
	cmd.Dir = dir
	cmd.Env = slices.Concat(os.Environ(), env, []string{"GOWORK=off"})
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("go build: %v\n%s", err, out)
	}
	return patient{exe: filepath.Join(dir, "patient"), trace: filepath.Join(dir, "trace")}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// run returns the program's own account of its cost.
func (p patient) run(tb testing.TB, args ...string) (cost map[string]float64) {
	tb.Helper()
	out, err := exec.Command(p.exe, args...).CombinedOutput()
	if err != nil {
		tb.Fatalf("patient %v: %v\n%s", args, err, out)
	}
	must(tb, json.Unmarshal(out, &cost))
	return cost
}

func (p patient) traced(tb testing.TB, args ...string) []byte {
	tb.Helper()
	p.run(tb, append([]string{"-trace", p.trace}, args...)...)
	data, err := os.ReadFile(p.trace)
	must(tb, err)
	return data
}

func traceFile(name string) string { return filepath.Join("testdata", "traces", name+".gz") }

// recorded returns a trace of the patient, unpacked.
func recorded(tb testing.TB, name string) []byte {
	tb.Helper()
	packed, err := os.ReadFile(traceFile(name))
	must(tb, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	must(tb, err)
	data, err := io.ReadAll(r)
	must(tb, err)
	return data
}

func gzipped(tb testing.TB, data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write(data)
	must(tb, errors.Join(err, w.Close()))
	return b.Bytes()
}

func analyze(tb testing.TB, data []byte) *Report {
	tb.Helper()
	r, err := Analyze(bytes.NewReader(data), Options{})
	must(tb, err)
	return r
}

func text(r *Report) string {
	var b strings.Builder
	_ = r.WriteText(&b, Style{}) // A Builder takes every write.
	return b.String()
}

// wantFirst checks the kind of the first finding, and that its line ends with
// the comment "planted: NAME".
func wantFirst(tb testing.TB, r *Report, kind Kind, name string) Finding {
	tb.Helper()
	if len(r.Findings) == 0 || r.Findings[0].Kind != kind {
		tb.Fatalf("%s is not first:\n%s", kind, text(r))
	}
	f := r.Findings[0]
	source, err := os.ReadFile(filepath.Join("testdata", f.Site.File))
	must(tb, err)
	if line := strings.Split(string(source), "\n")[f.Site.Line-1]; !strings.HasSuffix(strings.TrimSpace(line), "// planted: "+name) {
		tb.Fatalf("the finding is at %q:\n%s", line, text(r))
	}
	return f
}

func TestPatients(t *testing.T) {
	examine := func(t *testing.T, name string) *Report { return analyze(t, recorded(t, name)) }
	if *record {
		p := buildPatient(t)
		examine = func(t *testing.T, name string) *Report {
			p, args := p, strings.Replace(name, "cured-", "-cured ", 1)
			if rest, ok := strings.CutPrefix(args, "go1.22-"); ok {
				p, args = buildPatient(t, "GOTOOLCHAIN=go1.22.12"), rest
			}
			data := p.traced(t, strings.Fields(args)...)
			must(t, os.WriteFile(traceFile(name), gzipped(t, data), 0o666))
			return analyze(t, data)
		}
	}
	counts := func(calls, callbacks int64) func(*Report, Finding) bool {
		return func(r *Report, _ Finding) bool { return r.CCalls == calls && r.Callbacks == callbacks }
	}
	piled := func(_ *Report, f Finding) bool { return f.Peak == 200 && f.GainThreads == 192 }
	waited := func(callbacks int64) func(*Report, Finding) bool {
		return func(_ *Report, f Finding) bool {
			return f.Callbacks == callbacks && f.P50 <= f.P99 && time.Millisecond < f.P99 && f.P99 <= f.Max && f.Max < f.Lost
		}
	}
	handed := func(helped bool) func(*Report, Finding) bool {
		return func(r *Report, f Finding) bool {
			return f.Inferred && f.Count >= fewestHandoffs && f.Lost < 2*r.Duration && f.LostHigh > 2*f.Lost && slices.Contains(f.Stack, f.Site) && (f.help == faster) == helped
		}
	}
	for _, c := range []struct {
		name, planted string
		kind          Kind
		right         func(*Report, Finding) bool
	}{
		{"short", "", ShortCalls, counts(30_000, 0)},
		{"short-crowd", "", ShortCalls, counts(30_000, 0)},
		{"callbacks", "", ShortCalls, counts(30, 15_000)},
		{"nested", "", ShortCalls, counts(31_000, 3000)},
		{"pile", "", PileUp, piled},
		{"pile-syscall", "", PileUp, piled},
		{"generations", "pile", PileUp, piled},
		{"wait", "", PWait, waited(0)},
		{"wait-callback", "", PWait, waited(12)},
		{"go1.22-wait-callback", "wait-callback", PWait, waited(12)},
		{"wait-c-thread", "", PWait, waited(12)},
		{"woken", "", WokenWait, func(_ *Report, f Finding) bool { return f.Count == 20 && f.P50 > time.Millisecond }},
		{"sleep", "", SleepingCalls, func(r *Report, f Finding) bool {
			return len(r.Findings) == 1 && f.Count == 16*50 && f.Inferred && f.Lost == 0 && f.LostHigh > r.Duration
		}},
		{"context", "", Queue, func(r *Report, f Finding) bool {
			return r.Duration/2 < f.Lost && f.Lost < r.Duration && f.LostLow == f.Lost/2
		}},
		{"check", "", PointerCheck, func(_ *Report, f Finding) bool { return f.Count == 1000 }},
		{"locked", "", LockedHandoff, handed(true)},
		{"locked-crowd", "callers", LockedHandoff, handed(true)},
		{"locked-few", "callers", LockedHandoff, handed(false)},
		{"ring", "", PassingWork, func(_ *Report, f Finding) bool { return f.Count > 7000 && f.LostHigh >= f.spread.sum }},
		{"mutex", "", PassingWork, func(_ *Report, f Finding) bool { return strings.Contains(f.Remedy, "lock") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := examine(t, c.name)
			if f := wantFirst(t, r, c.kind, cmp.Or(c.planted, c.name)); !c.right(r, f) {
				t.Errorf("wrong figures:\n%s", text(r))
			}
		})
	}
	t.Run("wait-crowd", func(t *testing.T) {
		// The callers only wait for each other.
		if r := examine(t, "wait-crowd"); r.has(PWait) {
			t.Error(text(r))
		}
	})
	for _, name := range []string{
		"healthy-c", "healthy-sleepers", "healthy-workers", "healthy-mutex", "healthy-consumer", "healthy-frames", "healthy-jobs",
		"healthy-pairs", "healthy-turns", "healthy-iterator", "healthy-idle", "cured-short", "cured-callbacks", "cured-locked", "cured-mutex", "cured-check",
	} {
		t.Run(name, func(t *testing.T) {
			if r := examine(t, name); len(r.Findings) > 0 || r.Events == 0 {
				t.Errorf("findings in a healthy program:\n%s", text(r))
			}
		})
	}
}

// The installed Go may trace otherwise than the one that made the recordings. Only
// counts are checked here, since they are the same on a machine of any speed.
func TestCrossingsWithTheInstalledGo(t *testing.T) {
	p := buildPatient(t)
	for name, want := range map[string]int64{"short-crowd": 30_000, "callbacks": 15_030, "nested": 34_000} {
		if r := analyze(t, p.traced(t, name)); r.Truncated || r.CCalls+r.Callbacks != want {
			t.Errorf("%s: want %d crossings:\n%s", name, want, text(r))
		}
	}
}

// BenchmarkLoss applies each remedy, and fails unless what that saves is in
// doctor's range, or within 1.5 times its figure. Give it a quiet machine, and a count:
//
//	go test -run '^$' -bench Loss -benchtime 5x
func BenchmarkLoss(b *testing.B) {
	p := buildPatient(b)
	for _, c := range []struct {
		name, scale string
		kind        Kind
		cost        string
		procs       float64 // that the time saved is spread over
	}{
		{"short", "20", ShortCalls, "ns", 1},
		{"callbacks", "13", ShortCalls, "ns", 1},
		{"check", "1", PointerCheck, "ns", 1},
		{"context", "4", Queue, "ns", 2},
		{"wait", "1", PWait, "ns", 1},
		{"woken", "1", WokenWait, "ns", 1},
		{"locked", "10", LockedHandoff, "ns", 1},
		{"ring", "50", PassingWork, "cpu_ns", 1},
		{"mutex", "1", PassingWork, "cpu_ns", 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			var low, high, saved []float64
			for b.Loop() {
				f := wantFirst(b, analyze(b, p.traced(b, "-scale", c.scale, c.name)), c.kind, c.name)
				if f.LostHigh == 0 {
					f.LostLow, f.LostHigh = scale(f.Lost, 1/1.5), scale(f.Lost, 1.5)
				}
				low, high = append(low, float64(f.LostLow)), append(high, float64(f.LostHigh))
				saved = append(saved, c.procs*(p.run(b, "-scale", c.scale, c.name)[c.cost]-p.run(b, "-scale", c.scale, "-cured", c.name)[c.cost]))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(low)/1e6, "low-ms")
			b.ReportMetric(median(saved)/1e6, "saved-ms")
			b.ReportMetric(median(high)/1e6, "high-ms")
			if median(saved) < median(low) || median(saved) > median(high) {
				b.Errorf("the remedy saved %.0f ns, and doctor said %.0f to %.0f", saved, low, high)
			}
		})
	}
}

func median(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }

func reportRatios(b *testing.B, ratios []float64) {
	b.ReportMetric(median(ratios), "ratio")
	b.ReportMetric(slices.Min(ratios), "ratio-min")
	b.ReportMetric(slices.Max(ratios), "ratio-max")
}

// BenchmarkPace compares an analysis with merely reading the events, in turns.
func BenchmarkPace(b *testing.B) {
	p := buildPatient(b)
	for _, c := range [][2]string{{"short", "20"}, {"nested", "1"}, {"ring", "50"}, {"locked", "60"}} {
		b.Run(c[0], func(b *testing.B) {
			data := p.traced(b, "-scale", c[1], c[0])
			events := analyze(b, data).Events
			var ratios, each []float64
			for b.Loop() {
				start := time.Now()
				merelyRead(b, data)
				middle := time.Now()
				analyze(b, data)
				took := float64(time.Since(middle))
				ratios, each = append(ratios, took/float64(middle.Sub(start))), append(each, took/float64(events))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(each), "ns/event")
			reportRatios(b, ratios)
		})
	}
}

func merelyRead(tb testing.TB, data []byte) {
	r, err := trace.NewReader(bytes.NewReader(data))
	for err == nil {
		_, err = r.ReadEvent()
	}
	if !errors.Is(err, io.EOF) {
		tb.Fatal(err)
	}
}
