package measure

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	Serve()
	m.Run()
}

func send(t *testing.T, traffic Traffic, handler http.HandlerFunc) (Served, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	traffic.Addr = server.Listener.Addr().String()
	return traffic.Send(t.Context())
}

func TestTrafficCountsWhatWasServed(t *testing.T) {
	const delay = time.Millisecond
	for name, traffic := range map[string]Traffic{
		"steady": {}, "bursts": {Burst: 5 * delay}, "mixed": {LongEvery: 7}, "arrivals": {PeakRate: 500},
	} {
		var all, long atomic.Int64
		traffic.Conns, traffic.Length = 4, 100*delay
		s, err := send(t, traffic, func(w http.ResponseWriter, r *http.Request) {
			if all.Add(1); r.URL.Path == "/long" {
				long.Add(1)
			}
			time.Sleep(delay)
			fmt.Fprint(w, Body)
		})
		if errors.Is(err, errors.ErrUnsupported) { // The machine stalled for the whole length.
			continue
		}
		if err != nil || s.All != int(all.Load()) || s.P50 < float64(delay) || s.P99 < s.P50 || s.Each <= 0 {
			t.Errorf("%s: served %d, and the clients say %+v, %v", name, all.Load(), s, err)
		}
		if (long.Load() > 0) != (traffic.LongEvery > 0) {
			t.Errorf("%s: %d long requests", name, long.Load())
		}
	}
}

func TestTrafficRefusesWrongAnswers(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"500": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "done", http.StatusInternalServerError) },
		"oop": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "oops\n") },
	} {
		if _, err := send(t, Traffic{Conns: 1, Length: time.Minute}, handler); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

var refuser = NewRole("refuser", func(why string) (int, error) { return 0, Unsupported(why) })

func TestRoleKeepsTheKindOfItsError(t *testing.T) {
	if _, err := refuser.Run(t.Context(), "no cgo"); !errors.Is(err, errors.ErrUnsupported) || err.Error() != "no cgo" {
		t.Errorf("got %v", err)
	}
}
