//go:build cgo

package main

import (
	"fmt"
	"io"
	"runtime"
)

//go:generate go -C ../.. run ./cmd/treadle bind examples/zlib/zlib.bind

const (
	gzipWindow  = 16 + MAX_WBITS // asks for a gzip header and checksum
	memoryLevel = 8              // zlib's default
	chunkSize   = 32 << 10       // bytes in or out for each call of deflate
)

// A writer compresses what it is given into the gzip format.
type writer struct {
	to      io.Writer
	stream  *Stream
	release func()

	// The stream points into these, so cgo's rules ask that they be pinned. Each
	// has a spare byte, because zlib leaves its pointer just past what it used.
	in, out *[chunkSize + 1]byte
	pins    runtime.Pinner
}

func newWriter(to io.Writer, level int32) (*writer, error) {
	s := new(Stream)
	status, release := DeflateInit2(s, level, Z_DEFLATED, gzipWindow, memoryLevel, Z_DEFAULT_STRATEGY)
	if status != Z_OK {
		release()
		return nil, fmt.Errorf("zlib at level %d: %s", level, ErrorText(status))
	}
	w := &writer{to: to, stream: s, release: release, in: new([chunkSize + 1]byte), out: new([chunkSize + 1]byte)}
	w.pins.Pin(w.in)
	w.pins.Pin(w.out)
	return w, nil
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		size := copy(w.in[:chunkSize], p[n:])
		if err = w.deflate(size, Z_NO_FLUSH); err == nil {
			n += size
		}
	}
	return n, err
}

// Close ends the stream, and frees zlib's state.
func (w *writer) Close() error {
	err := w.deflate(0, Z_FINISH)
	DeflateEnd(w.stream)
	w.pins.Unpin()
	w.release()
	return err
}

// deflate gives zlib the first bytes of w.in, and passes on what comes out.
func (w *writer) deflate(size int, flush int32) error {
	s := w.stream
	s.NextIn, s.AvailIn = &w.in[0], uint32(size)
	for {
		s.NextOut, s.AvailOut = &w.out[0], chunkSize
		if status := Deflate(s, flush); status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR {
			return fmt.Errorf("zlib: %s", ErrorText(status))
		}
		if _, err := w.to.Write(w.out[:chunkSize-s.AvailOut]); err != nil || s.AvailOut > 0 {
			return err
		}
	}
}
