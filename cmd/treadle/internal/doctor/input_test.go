package doctor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	httppprof "net/http/pprof"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

// piledUp reports whether r has the finding of the trace "generations".
func piledUp(r *Report) bool { return len(r.Findings) > 0 && r.Findings[0].Peak == 200 }

func TestGzip(t *testing.T) {
	whole := recorded(t, "generations")
	if got, want := text(analyze(t, gzipped(t, whole))), text(analyze(t, whole)); got != want {
		t.Errorf("gzipped:\n%s\nplain:\n%s", got, want)
	}
}

func TestFlightRecording(t *testing.T) {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Hour})
	must(t, recorder.Start())
	defer recorder.Stop()
	var wg sync.WaitGroup
	for range 500 {
		wg.Go(func() {})
	}
	wg.Wait()
	var snapshot bytes.Buffer
	_, err := recorder.WriteTo(&snapshot)
	must(t, err)
	if r := analyze(t, snapshot.Bytes()); r.Warning != "" || r.Goroutines < 500 {
		t.Error(text(r))
	}
}

func TestTruncated(t *testing.T) {
	whole := recorded(t, "generations")
	full := analyze(t, whole)
	for name, data := range map[string][]byte{"plain": whole, "gzipped": gzipped(t, whole)} {
		var partial bool
		for i := 1; i <= 12; i++ {
			cut := data[:len(data)*i/12-1]
			r := analyze(t, cut)
			if !r.Truncated {
				r = analyze(t, cut[:len(cut)-1]) // A trace that ends as a generation does is whole.
			}
			if !r.Truncated || r.Damaged || !strings.Contains(text(r), "truncated") || r.Events > full.Events {
				t.Errorf("%s, cut at %d of %d:\n%s", name, len(cut), len(data), text(r))
			}
			if r.Events == 0 && strings.Contains(text(r), "No findings") {
				t.Errorf("%s: a trace that was not read passes as healthy", name)
			}
			partial = partial || r.Events < full.Events && piledUp(r)
		}
		if !partial {
			t.Errorf("%s: no cut trace had findings", name)
		}
	}
	if r := analyze(t, append(bytes.Clone(whole), whole[headerSize])); !r.Truncated {
		t.Errorf("one byte of a further generation:\n%s", text(r))
	}
	if r := analyze(t, whole[:headerSize]); !r.Truncated {
		t.Errorf("a bare header:\n%s", text(r))
	}
	r, err := Analyze(io.MultiReader(bytes.NewReader(whole[:len(whole)-1]), iotest.ErrReader(errors.New("disk fault"))), Options{})
	if err != nil || !r.Truncated || !strings.Contains(r.Warning, "disk fault") {
		t.Errorf("after a failed read: %+v, %v", r, err)
	}
}

func TestDamaged(t *testing.T) {
	whole := recorded(t, "generations")
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 60
	if testing.Short() {
		rounds = 5
	}
	for range rounds {
		data := bytes.Clone(whole)
		data[headerSize+random.IntN(len(data)-headerSize)] = byte(random.Uint32())
		r, err := Analyze(bytes.NewReader(data), Options{})
		if err == nil {
			err = errors.New(r.Warning)
			must(t, r.Page("").Write(io.Discard))
		}
		if strings.Contains(err.Error(), "\n") {
			t.Errorf("more than a line: %v", err)
		}
	}
}

func TestDamagedIsNotTruncated(t *testing.T) {
	whole := recorded(t, "generations")
	spoil := func(data []byte, at int) []byte {
		data = bytes.Clone(data)
		copy(data[at:], bytes.Repeat([]byte{0xff}, 64))
		return data
	}
	zipped := gzipped(t, whole)
	wrongSum := bytes.Clone(zipped)
	wrongSum[len(wrongSum)-8]++
	for name, data := range map[string][]byte{
		"bytes after the end":      append(bytes.Clone(whole), "a line of a log\n"...),
		"the same, then gzipped":   gzipped(t, append(bytes.Clone(whole), "a line of a log\n"...)),
		"the first batch's header": spoil(whole, headerSize),
		"gzip's checksum":          wrongSum,
	} {
		r, err := Analyze(bytes.NewReader(data), Options{})
		if err == nil {
			if err = errors.New(r.Warning); !r.Damaged || r.Truncated || !piledUp(r) {
				t.Errorf("%s: %+v", name, r)
			}
		}
		if !strings.Contains(err.Error(), "damaged") || strings.Contains(err.Error(), "truncated") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// endless repeats its bytes.
type endless struct {
	data []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.data[e.at:])
	e.at = (e.at + n) % len(e.data)
	return n, nil
}

func TestLimits(t *testing.T) {
	const header = "go 1.26 trace\x00\x00\x00"
	// batches returns 1 MiB of the first generation, in batches of a given size.
	batches := func(size int) []byte {
		one := append(binary.AppendUvarint([]byte{1, 1, 1, 1}, uint64(size)), make([]byte, size)...)
		return bytes.Repeat(one, 1<<20/len(one))
	}
	for name, c := range map[string]struct {
		head, repeated []byte
		memory         int64
		want           string
	}{
		"large batches": {[]byte(header), batches(32 << 10), 16 << 20, "over 16 MiB of memory"},
		"tiny batches":  {[]byte(header), batches(1), 16 << 20, "over 16 MiB of memory"},
		"gzip":          {gzipped(t, []byte(header)), gzipped(t, batches(32<<10)), 0, "over 200 times its size"},
	} {
		runtime.GC()
		source := &tally{r: io.MultiReader(bytes.NewReader(c.head), io.LimitReader(&endless{data: c.repeated}, 64<<20))}
		_, err := Analyze(source, Options{MaxMemory: c.memory})
		if err == nil || !strings.Contains(err.Error(), c.want) || source.bytes > 32<<20 {
			t.Errorf("%s: got %v after %d bytes, want %q", name, err, source.bytes, c.want)
		}
	}
}

func TestNotATrace(t *testing.T) {
	var heap bytes.Buffer
	must(t, pprof.WriteHeapProfile(&heap))
	for _, c := range []struct{ data, want string }{
		{"", "empty"},
		{string(gzipped(t, nil)), "empty"},
		{"\x1f\x8b", "damaged gzip"},
		{heap.String(), "pprof profile"},
		{"hello, this is some text", "not a Go execution trace"},
		{"go 1.2", "truncated"},
		{"go 1.21 trace\x00\x00\x00", "Go 1.22 or later"},
		{"go 1.99 trace\x00\x00\x00", "Go 1.99 is damaged, or newer"},
		{"go 1.26 trace\x00\x00\x00\xff" + strings.Repeat("x", 1<<20), "unreadable"},
	} {
		_, err := Analyze(strings.NewReader(c.data), Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.20q: got %v, want one line with %q", c.data, err, c.want)
		}
	}
}

func TestEndpoint(t *testing.T) {
	for address, want := range map[string]string{
		"http://h:1":                             "http://h:1/debug/pprof/trace?seconds=1.5",
		"http://h/app/debug/pprof/":              "http://h/app/debug/pprof/trace?seconds=1.5",
		"https://h/mine?key=1":                   "https://h/mine?key=1&seconds=1.5",
		"http://h/debug/pprof/trace?seconds=0.1": "http://h/debug/pprof/trace?seconds=0.1",
	} {
		if u, err := Endpoint(address, 1500*time.Millisecond); err != nil || u.String() != want {
			t.Errorf("%s: got %v, %v; want %s", address, u, err, want)
		}
	}
	for _, address := range []string{"http://", "http://me:secret@h:port"} {
		if _, err := Endpoint(address, time.Second); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestFetch(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/trace", httppprof.Trace)
	mux.HandleFunc("/busy", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "tracing is \x1b[2Jalready enabled\nand more", http.StatusInternalServerError)
	})
	mux.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/broken", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "go 1.") // The client checks that it came.
	})
	// These end when the client leaves.
	stream := func(head string, each []byte, pause time.Duration) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_, err := io.WriteString(w, head)
			for err == nil {
				time.Sleep(pause)
				if _, err = w.Write(each); err == nil {
					err = http.NewResponseController(w).Flush()
				}
			}
		}
	}
	const header = "go 1.26 trace\x00\x00\x00"
	mux.Handle("/log", stream("", []byte("a line of a log\n"), time.Millisecond))
	mux.Handle("/flood", stream(header, make([]byte, 64<<10), 0))
	mux.Handle("/trickle", stream(header, []byte{0}, 5*time.Millisecond))
	server := httptest.NewServer(mux)
	defer server.Close()
	fetch := func(path string) ([]byte, error) {
		u, err := Endpoint(server.URL+path, 20*time.Millisecond)
		must(t, err)
		var b bytes.Buffer
		_, err = Fetch(t.Context(), &b, u, Options{MaxMemory: 8 << 20})
		return b.Bytes(), err
	}
	wantError := func(path, want string) {
		t.Helper()
		if _, err := fetch(path); err == nil || !strings.Contains(err.Error(), want) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%s: got %q, want one line with %q", path, err, want)
		}
	}

	data, err := fetch("")
	must(t, err)
	if r := analyze(t, data); r.Truncated || r.Events == 0 {
		t.Errorf("the live trace:\n%s", text(r))
	}
	wantError("/missing", "import net/http/pprof")
	wantError("/busy", "already enabled")
	if data, err := fetch("/broken"); string(data) != "go 1." || err == nil {
		t.Errorf("a broken transfer: %q, %v", data, err)
	}
	wantError("/log", "not a Go execution trace")
	wantError("/flood", "sent over 4 MiB")
	defer func(d time.Duration) { patience = d }(patience)
	patience = 200 * time.Millisecond
	if _, err := fetch("/trickle"); err == nil {
		t.Error("a transfer without an end succeeded")
	}
	patience = 0
	wantError("/silent", "no answer")
}
