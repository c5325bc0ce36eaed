package doctor

import (
	"bytes"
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

var toolchain = flag.String("toolchain", "", "build the traced programs with this `GOTOOLCHAIN`, such as go1.22.12")

// A patient is testdata/patient, built.
type patient struct {
	exe, trace string
	opts       Options
}

func buildPatient(tb testing.TB) patient {
	tb.Helper()
	if testing.Short() {
		tb.Skip("builds a program")
	}
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); string(out) != "1\n" || runtime.GOOS != "linux" {
		tb.Skip("the traced program needs the go command, cgo and Linux")
	}
	// A module of its own lets older toolchains build it.
	dir := tb.TempDir()
	must(tb, os.CopyFS(dir, os.DirFS("testdata/patient")))
	must(tb, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module patient\n\ngo 1.22\n"), 0o666))
	cmd := exec.Command("go", "build", "-buildvcs=false")
	cmd.Dir = dir
	if *toolchain != "" {
		cmd.Env = append(os.Environ(), "GOTOOLCHAIN="+*toolchain)
	}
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

func (p patient) examine(tb testing.TB, args ...string) *Report {
	tb.Helper()
	p.run(tb, append([]string{"-trace", p.trace}, args...)...)
	data, err := os.ReadFile(p.trace)
	must(tb, err)
	r, err := Analyze(bytes.NewReader(data), p.opts)
	must(tb, err)
	if r.Truncated {
		tb.Fatal(r.Warning)
	}
	return r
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
	source, err := os.ReadFile(f.Site.File)
	must(tb, err)
	if line := strings.Split(string(source), "\n")[f.Site.Line-1]; !strings.HasSuffix(strings.TrimSpace(line), "// planted: "+name) {
		tb.Fatalf("the finding is at %q:\n%s", line, text(r))
	}
	return f
}

func TestPatients(t *testing.T) {
	p := buildPatient(t)
	counts := func(calls, callbacks int64) func(*Report, Finding) bool {
		return func(r *Report, _ Finding) bool { return r.CCalls == calls && r.Callbacks == callbacks }
	}
	piled := func(_ *Report, f Finding) bool { return 180 < f.Peak && f.Peak <= 200 && f.GainThreads == f.Peak-8 }
	waited := func(callbacks int64) func(*Report, Finding) bool {
		return func(_ *Report, f Finding) bool {
			return f.Callbacks == callbacks && f.P50 <= f.P99 && time.Millisecond < f.P99 && f.P99 <= f.Max && f.Max < f.Lost
		}
	}
	for _, c := range []struct {
		name  string
		kind  Kind
		right func(*Report, Finding) bool
	}{
		{"short", ShortCalls, counts(200_000, 0)},
		{"short-crowd", ShortCalls, counts(360_000, 0)},
		{"callbacks", ShortCalls, counts(100, 50_000)},
		{"nested", ShortCalls, counts(31_000, 3000)},
		{"pile", PileUp, piled},
		{"pile-syscall", PileUp, piled},
		{"wait", PWait, waited(0)},
		{"wait-callback", PWait, waited(12)},
		{"wait-c-thread", PWait, waited(12)},
		{"woken", WokenWait, func(_ *Report, f Finding) bool { return f.Count == 20 && f.P50 > time.Millisecond }},
		{"sleep", SleepingCalls, func(_ *Report, f Finding) bool { return f.Count == 16*100 && f.Inferred && f.Lost == 0 }},
		{"check", PointerCheck, func(_ *Report, f Finding) bool { return f.Count == 1000 }},
		{"locked", LockedHandoff, func(_ *Report, f Finding) bool {
			return f.Inferred && f.Count > 400 && slices.Contains(f.Stack, f.Site)
		}},
		{"ring", PassingWork, func(_ *Report, f Finding) bool { return f.Count > 90_000 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := p
			if c.kind == ShortCalls {
				// Tracing takes up to 25 times what these programs do, so on a
				// loaded machine their loss would fall under the threshold.
				p.opts.Crossing = 6 * DefaultCrossing
			}
			if c.name == "nested" && strings.HasPrefix(*toolchain, "go1.22") {
				t.Skip("Go 1.22 clips the stacks of calls inside callbacks")
			}
			r := p.examine(t, c.name)
			if c.kind == SleepingCalls { // From a trace alone, it ranks behind any noise.
				r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Lost > 0 })
			}
			if f := wantFirst(t, r, c.kind, c.name); !c.right(r, f) {
				t.Errorf("wrong figures:\n%s", text(r))
			}
		})
	}
	t.Run("wait-crowd", func(t *testing.T) {
		// The callers only wait for each other.
		if r := p.examine(t, "wait-crowd"); r.has(PWait) {
			t.Error(text(r))
		}
	})
	for _, args := range []string{
		"healthy-c", "healthy-workers", "healthy-mutex", "healthy-consumer", "healthy-frames", "healthy-jobs",
		"healthy-iterator", "healthy-idle",
		"-cured short", "-cured callbacks", "-cured locked", "-cured mutex", "-cured check",
	} {
		t.Run(args, func(t *testing.T) {
			if args == "healthy-iterator" && strings.HasPrefix(*toolchain, "go1.22") {
				t.Skip("iterators came with Go 1.23")
			}
			if r := p.examine(t, strings.Fields(args)...); len(r.Findings) > 0 {
				t.Errorf("findings in a healthy program:\n%s", text(r))
			}
		})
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
	}{
		{"short", "3", ShortCalls, "ns"},
		{"callbacks", "4", ShortCalls, "ns"},
		{"check", "1", PointerCheck, "ns"},
		{"wait", "1", PWait, "ns"},
		{"woken", "1", WokenWait, "ns"},
		{"locked", "3", LockedHandoff, "ns"},
		{"ring", "4", PassingWork, "cpu_ns"},
		{"mutex", "2", PassingWork, "cpu_ns"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var low, high, saved []float64
			for b.Loop() {
				f := wantFirst(b, p.examine(b, "-scale", c.scale, c.name), c.kind, c.name)
				if f.LostHigh == 0 {
					f.LostLow, f.LostHigh = scale(f.Lost, 1/1.5), scale(f.Lost, 1.5)
				}
				low, high = append(low, float64(f.LostLow)), append(high, float64(f.LostHigh))
				saved = append(saved, p.run(b, "-scale", c.scale, c.name)[c.cost]-p.run(b, "-scale", c.scale, "-cured", c.name)[c.cost])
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
	for _, c := range [][2]string{{"short", "3"}, {"nested", "1"}, {"ring", "4"}, {"locked", "20"}} {
		b.Run(c[0], func(b *testing.B) {
			events := p.examine(b, "-scale", c[1], c[0]).Events
			data, err := os.ReadFile(p.trace)
			must(b, err)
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
