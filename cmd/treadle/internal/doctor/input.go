package doctor

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/exp/trace"
)

// Facts of the trace format, whose versions are named after Go 1.N.
const (
	headerSize   = 16
	oldestFormat = 22

	// From markedFormat on, each generation marks its end, so the reader decodes
	// it without reading ahead.
	markedFormat = 26
)

const (
	gzipMagic  = "\x1f\x8b"
	bufferSize = 64 << 10 // bytes; the limits are checked once for each

	truncated = "The trace is truncated. The report covers what could be read."
	unread    = "The trace is truncated within its first second or so, before the tables that decode it: nothing could be read."
)

var errEmpty = errors.New("the input is empty; expected an execution trace")

// An input is a trace being read.
type input struct {
	raw    tally // the bytes as they came
	plain  tally // the bytes of the trace itself
	heap   heapLimit
	format int
	events *trace.Reader
	buf    *bufio.Reader // between plain and events
	whole  int64         // the bytes of the generations that have been read whole, from markedFormat on
}

// A tally counts a stream, and remembers how it ended, which the trace reader's
// errors do not tell.
type tally struct {
	r     io.Reader
	check func() error // if set, it can refuse a read
	bytes int64
	err   error // every later read repeats it
}

func (t *tally) Read(p []byte) (n int, err error) {
	if t.err == nil && t.check != nil {
		t.err = t.check()
	}
	if t.err != nil {
		return 0, t.err
	}
	n, t.err = t.r.Read(p)
	t.bytes += int64(n)
	return n, t.err
}

// open checks that r holds a trace.
func open(r io.Reader, maxMemory int64) (*input, error) {
	in := &input{raw: tally{r: r}, heap: limitHeap(maxMemory)}
	// A bufio.Reader that is larger than the reads from it holds an error back
	// until the data before it is used up. So in.plain sees the end only when
	// the trace reader asks for more.
	buf := bufio.NewReaderSize(&in.raw, 2*bufferSize)
	if head, _ := buf.Peek(len(gzipMagic)); string(head) == gzipMagic { // The next read repeats an error.
		unzipped, err := gzip.NewReader(buf)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip data: %w", err)
		}
		buf = bufio.NewReaderSize(unzipped, 2*bufferSize)
	}
	head, err := buf.Peek(headerSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if in.format, err = formatOf(head); err != nil {
		return nil, err
	}
	in.plain = tally{r: buf, check: in.withinLimits}
	in.buf = bufio.NewReaderSize(&in.plain, bufferSize)
	if in.events, err = trace.NewReader(in.buf); err != nil {
		if in.format > markedFormat {
			return nil, fmt.Errorf("the trace is in the format of Go 1.%d, which is newer than this treadle reads; update treadle", in.format)
		}
		return nil, fmt.Errorf("the trace's header is damaged: %w", err)
	}
	return in, nil
}

// formatOf reads a trace's header.
func formatOf(head []byte) (format int, _ error) {
	switch _, err := fmt.Sscanf(string(head), "go 1.%d trace", &format); {
	case len(head) == 0:
		return 0, errEmpty
	case len(head) < headerSize && bytes.HasPrefix([]byte("go 1."), head[:min(len(head), 5)]):
		return 0, errors.New("the trace is truncated inside its header")
	case err != nil:
		return 0, errors.New("this is not a Go execution trace (a pprof profile is not one); " +
			"record one with go test -trace, runtime/trace or /debug/pprof/trace")
	case format < oldestFormat:
		return 0, fmt.Errorf("the trace is in the format of Go 1.%d; doctor needs one from Go 1.%d or later", format, oldestFormat)
	}
	return format, nil
}

func (in *input) withinLimits() error {
	if in.plain.bytes > freeExpansion+maxExpansion*in.raw.bytes {
		return errExpansion
	}
	return in.heap.check()
}

// An ending says how a trace falls short. It is zero for a whole one.
type ending struct {
	warning string
	damaged bool // and otherwise truncated
}

// each calls f for every event. An error means that there is nothing to report.
func (in *input) each(f func(*trace.Event)) (_ ending, err error) {
	// Decoding is over half of the work, so it gets a core of its own.
	const batches, size = 8, 1024
	empty, full := make(chan []trace.Event, batches), make(chan []trace.Event, batches)
	for range batches {
		empty <- make([]trace.Event, size)
	}
	go func() {
		defer close(full)
		for err == nil {
			batch := (<-empty)[:size]
			var n int
			n, err = in.read(batch)
			full <- batch[:n]
		}
	}()
	var usable bool
	for batch := range full {
		for i := range batch {
			usable = usable || batch[i].Kind() != trace.EventSync
			f(&batch[i])
		}
		clear(batch) // An event keeps its generation's tables alive.
		empty <- batch
	}
	return in.explain(err, usable)
}

// explain interprets the error that ended the reading. The trace is usable if
// any event came before it.
func (in *input) explain(err error, usable bool) (ending, error) {
	if limit, ok := errors.AsType[limitError](errors.Join(in.plain.err, err)); ok {
		return ending{}, limit
	}
	var (
		clean  = err == io.EOF //nolint:errorlint // A wrapped EOF is one that came too early.
		ended  = errors.Is(in.plain.err, io.EOF)
		marked = in.format >= markedFormat
	)
	if in.plain.err != nil && !ended {
		err = in.plain.err
	}
	cause, _, _ := strings.Cut(err.Error(), "\n") // The reader appends a dump of its state.
	cause = printable(strings.TrimSuffix(cause, ":"))

	verdict, damaged := "damaged", true
	switch {
	case ended && clean && usable && (!marked || in.whole == in.plain.bytes):
		return ending{}, nil
	case ended && (clean || marked), errors.Is(in.plain.err, io.ErrUnexpectedEOF):
		if !usable {
			return ending{warning: unread}, nil
		}
		return ending{warning: truncated}, nil
	case ended && !marked:
		// The last generation is decoded after the end has been seen, and a
		// missing part of it fails in the same ways as a wrong one.
		verdict, damaged = "damaged or truncated", false
	case in.plain.err != nil && !ended && errors.Is(in.plain.err, in.raw.err):
		verdict, damaged = "truncated by an error", false
	}
	switch {
	case usable:
		return ending{fmt.Sprintf("The trace is %s (%s). The report covers what came before.", verdict, cause), damaged}, nil
	case ended && !marked:
		return ending{warning: fmt.Sprintf("The trace is %s (%s): nothing could be read.", verdict, cause)}, nil
	}
	return ending{}, fmt.Errorf("the trace is %s, and unreadable: %s", verdict, cause)
}

// read fills batch with events. The reader panics on some damaged traces.
func (in *input) read(batch []trace.Event) (n int, err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("%v", v)
		}
	}()
	for ; n < len(batch); n++ {
		if batch[n], err = in.events.ReadEvent(); err != nil {
			return n, err
		}
		if batch[n].Kind() == trace.EventSync && in.plain.err == nil {
			in.whole = in.plain.bytes - int64(in.buf.Buffered())
		}
	}
	return n, in.heap.check() // Goroutines and sites take memory without any reading.
}
