package report

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"
)

var (
	trial = Decision{At: time.Second, Kind: "try", CPUs: "1", Count: 1, Procs: 1, Reason: "a trial"}
	move  = Decision{At: 1500 * time.Millisecond, Kind: "move", CPUs: "1", Count: 1, Procs: 1, Reason: "it won"}
	total = Sample{At: 2 * time.Second, Ops: 9, Touches: 10}
)

func write(w *Writer) error {
	w.Decision(trial)
	w.Decision(move)
	err := w.End(total, []Site{{"f", "a.go", 1, 1, 4}, {"g", "b.go", 2, 1, 3}, {"g", "b.go", 2, 2, 3}, {"h", "c.go", 3, 1, 0}})
	w.Decision(move) // too late
	return err
}

func TestText(t *testing.T) {
	const want = `treadle:    1.500s move  CPUs 1, GOMAXPROCS 1: it won
treadle: 9 channel operations in 2s
treadle:      touches  share  channels  made at
treadle:            6  60.0%         3  b.go:2 (g)
treadle:            4  40.0%         1  a.go:1 (f)
`
	var out strings.Builder
	if err := write(&Writer{Out: &out}); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}

func TestJSONReadsBack(t *testing.T) {
	var out strings.Builder
	if err := write(&Writer{Out: &out, JSON: true}); err != nil {
		t.Fatal(err)
	}
	want := &Report{[]Decision{trial, move}, []Sample{total}, []Site{{"g", "b.go", 2, 3, 6}, {"f", "a.go", 1, 1, 4}}, nil}
	if got, err := Read(strings.NewReader(out.String())); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	want.Sites = want.Sites[:1]
	if got, err := Read(strings.NewReader(out.String()[:out.Len()-5])); !errors.Is(err, io.ErrUnexpectedEOF) || !reflect.DeepEqual(got, want) {
		t.Errorf("cut off, got %+v, %v", got, err)
	}
}

func TestEndReturnsWriteError(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := write(&Writer{Out: w}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
