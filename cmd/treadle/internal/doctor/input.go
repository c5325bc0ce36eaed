package doctor

import (
	"bufio"
	"bytes"
	"cmp"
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

	// From markedFormat on, each generation marks its end, and the reader does not read beyond.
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
	raw                   tally // the bytes as they came
	plain                 tally // the bytes of the trace itself
	heapStart, heapGrowth int64 // see checkHeap
	format                int
	events                *trace.Reader
	buf                   *bufio.Reader // between plain and events
	whole                 int64         // the bytes of the generations that have been read whole, from markedFormat on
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
	in := &input{raw: tally{r: r}, heapStart: heapSize(), heapGrowth: maxMemory}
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
		return nil, fmt.Errorf("the header of this trace from Go 1.%d is damaged, or newer than this treadle reads; update treadle", in.format)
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

// each calls f for every event, and returns the error that ended the reading.
func (in *input) each(f func(*trace.Event)) (err error) {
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
	for batch := range full {
		for i := range batch {
			f(&batch[i])
		}
		clear(batch) // An event keeps its generation's tables alive.
		empty <- batch
	}
	return err
}

// explain notes in r how the trace falls short, given the error that ended the reading.
// It returns an error if there is nothing to report.
func (in *input) explain(r *Report, err error) error {
	if limit, ok := errors.AsType[limitError](errors.Join(in.plain.err, err)); ok {
		return limit
	}
	clean := err == io.EOF && (in.format < markedFormat || in.whole == in.plain.bytes) //nolint:errorlint // A wrapped EOF came too early.
	if errors.Is(in.plain.err, io.EOF) || errors.Is(in.plain.err, io.ErrUnexpectedEOF) {
		if r.Events == 0 {
			r.Truncated, r.Warning = true, unread
		} else if !clean || !errors.Is(in.plain.err, io.EOF) {
			r.Truncated, r.Warning = true, truncated
		}
		return nil
	}
	cause, _, _ := strings.Cut(cmp.Or(in.plain.err, err).Error(), "\n") // The reader appends a dump of its state.
	verdict := "damaged"
	if r.Truncated = in.plain.err != nil && errors.Is(in.plain.err, in.raw.err); r.Truncated {
		verdict = "truncated by an error"
	}
	verdict += " (" + printable(strings.TrimSuffix(cause, ":")) + ")"
	if r.Events == 0 {
		return fmt.Errorf("the trace is %s, and unreadable", verdict)
	}
	r.Damaged, r.Warning = !r.Truncated, "The trace is "+verdict+". The report covers what came before."
	return nil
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
	return n, in.checkHeap() // Goroutines and sites take memory without any reading.
}
